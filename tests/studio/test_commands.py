import signal
import socket
import sys

import psutil
import pytest
from server.serving import PATIENCE, started

from sketchsmith.rings import Ring

# A base install has none of these.
WITHOUT_EXTRAS = "import sys; sys.modules.update(dict.fromkeys(['torch', 'mitsuba', 'transformers']))"


def test_a_plain_script_runs_the_studio_without_extras_and_leaves_nothing_behind(tmp_path):
    script = tmp_path / "shop.py"
    script.write_text(f"{WITHOUT_EXTRAS}\nimport sketchsmith\nsketchsmith.serve_studio(port=0)\n")
    with started(script) as (process, client):
        for action in ("render", "export"):
            assert client.post(f"api/ring/{action}", content=Ring.random(1).to_json()).status_code == 200
        assert psutil.Process(process.pid).children()
        process.kill()
        # The pipe closes only when the side process, which shares it, has ended too.
        assert process.communicate(timeout=PATIENCE)[1] == ""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")
def test_serve_stops_quietly_on_an_interrupt(tiny_run):
    with started("-m", "sketchsmith", "serve", tiny_run, "--port", 0) as (process, client):
        assert "<title>Gold &amp; Co $5</title>" in client.get("").text
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1] == ""


def test_what_stops_a_start_is_named(command, tiny_run, tmp_path):
    (tmp_path / "shop.toml").write_text("labuor = 3")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in (
            (("serve", tiny_run, "--port", taken.getsockname()[1]), "Choose another --port"),
            (("serve", tiny_run, "--port", 70_000), "from 0 to 65535"),
            (("serve", tmp_path / "nothing"), "There is no model"),
            (("studio", "--shop", tmp_path / "shop.toml"), "Did you mean 'labour'"),
        ):
            status, _, errors = command(*arguments)
            assert status == 1
            assert words in errors
