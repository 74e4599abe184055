import gc
import subprocess
import sys

import pytest

from sketchsmith.utils.memory import collection_paused


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("status", [0, 3])
def test_the_quick_exit_keeps_the_status_and_waits_for_threads_handlers_and_output(status):
    ended = python(f"""
import atexit, threading
from sketchsmith import __main__, cli

def command():
    atexit.register(print, "handler", end="")
    threading.Timer(0.2, print, ["thread"]).start()
    return {status}

cli.main = command
__main__.run()
""")
    assert (ended.returncode, ended.stdout, ended.stderr) == (status, "thread\nhandler", "")


def test_a_mistyped_command_fails():
    ended = python("from sketchsmith.__main__ import run; run()", "trian")
    assert ended.returncode != 0 and "trian" in ended.stderr


def test_training_does_not_load_torchs_compiler(pairs, tmp_path):
    script = "import sys, sketchsmith; sketchsmith.train(*sys.argv[1:], steps=1, backbone='none')\n"
    ended = python(script + "print('torch._dynamo' in sys.modules)", pairs, tmp_path)
    assert ended.stdout == "False\n", ended.stderr


def test_collection_goes_on_after_an_import_that_fails():
    with pytest.raises(ImportError), collection_paused():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
