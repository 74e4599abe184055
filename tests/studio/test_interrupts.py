import signal
import sys

import pytest
from server.serving import PATIENCE
from studio.test_commands import started

from sketchsmith.rings import Ring

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")

ENDLESS = """
import asyncio, os, signal
from fastapi import FastAPI
from sketchsmith.server.hosting import run
app = FastAPI()
@app.get("/")
async def endless():
    os.kill(os.getpid(), signal.SIGINT)
    await asyncio.Event().wait()
try:
    run(app, "127.0.0.1", 0, ())
except KeyboardInterrupt:
    pass
"""


def test_ctrl_c_during_a_trace_stops_the_studio_quietly():
    pytest.importorskip("mitsuba")
    with started("-m", "sketchsmith", "studio", "--port", 0) as (process, client):
        with client.stream(
            "POST", "api/ring/trace?pixels=1024", content=Ring.random(1).to_json()
        ) as response:
            lines = response.iter_lines()
            next(line for line in lines if line != '{"progress": 0.0}')
            process.send_signal(signal.SIGINT)
            assert all("progress" in line or "picture" in line for line in lines)
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 130)


def test_a_request_that_outlasts_the_server_is_told_so():
    with started("-c", ENDLESS) as (process, client):
        assert client.get("").status_code == 503
        assert process.communicate(timeout=PATIENCE)[1] == ""
