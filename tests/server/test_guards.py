import asyncio
import http.client
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from fastapi import HTTPException
from server.serving import PATIENCE, client_of, reason

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import parse_size
from sketchsmith.server.model_app import model_app
from sketchsmith.server.translate_routes import Limits
from sketchsmith.server.work_queue import WorkQueue
from sketchsmith.studio.worker_process import WorkerDied, WorkerProcess


def answer_to_unfinished(client, path, headers, sent=b""):
    """The status and body that come back while the request's own body is still open."""
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=PATIENCE)
    with closing(connection):
        connection.putrequest("POST", path)
        for header in headers.items():
            connection.putheader(*header)
        connection.endheaders(sent)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_only_known_host_names_are_answered(tiny_run):
    with client_of(model_app(tiny_run), allow_hosts=["Rings.example"]) as client:
        for host in ("localhost:8000", "127.0.0.1", "rings.example:443"):
            assert client.get("health", headers={"Host": host}).status_code == 200
        for host in ("other.example", "localhost.other.example", "127.0.0.1:80@other.example"):
            assert "--allow-host" in reason(client.get("health", headers={"Host": host}), 403)


def test_other_sites_can_link_to_the_page_but_not_post(studio):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    assert studio.get("", headers=foreign).status_code == 200
    assert "other sites" in reason(studio.post("api/ring/new", headers=foreign), 403)


@pytest.mark.parametrize("path", ["", "docs", "static/studio.js", "api/model", "missing"])
def test_every_answer_carries_the_security_policy(studio, path):
    policy = studio.get(path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["..%2Fguard.py", "%2E%2E", "..%5Cguard.py", "%00", "missing.js"])
def test_only_the_pages_own_files_are_served(studio, name):
    assert "Not Found" in reason(studio.get(f"static/{name}"), 404)


def test_a_declared_length_past_the_limit_is_refused_unread(served):
    status, text = answer_to_unfinished(served, "/api/translate", {"Content-Length": "20000001"})
    assert status == 413
    assert "20,000,000 bytes" in text


def test_a_stream_is_refused_as_it_passes_the_limit(studio):
    chunk = b"%x\r\n%s\r\n" % (100_001, b" " * 100_001)
    status, text = answer_to_unfinished(studio, "/api/ring/render", {"Transfer-Encoding": "chunked"}, chunk)
    assert status == 413
    assert "100,000 bytes" in text


def test_a_stalled_upload_times_out(tiny_run):
    with client_of(model_app(tiny_run, Limits(upload_seconds=1))) as client:
        assert answer_to_unfinished(client, "/api/translate", {"Content-Length": "10"}, b"12345")[0] == 408


def test_a_full_lane_turns_work_away_and_recovers():
    queue, finish = WorkQueue("jobs", threads=1, places=2), threading.Event()

    async def fill_and_drain():
        running = queue.run(partial(finish.wait, PATIENCE))
        with queue.place_held(), pytest.raises(HTTPException) as refused:
            queue.run(int)
        assert refused.value.status_code == 429
        failing = queue.run(partial(int, "x"))
        finish.set()
        await asyncio.gather(running, failing, return_exceptions=True)
        return await asyncio.gather(queue.run(int), queue.run(int))

    # In a thread of its own, because Playwright may hold this one's event loop.
    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, fill_and_drain()).result() == [0, 0]


def test_the_side_process_passes_on_errors_and_starts_again_after_a_crash():
    with closing(WorkerProcess()) as side:
        call = partial(side.call, seconds=PATIENCE)
        first = call(os.getpid)
        with pytest.raises(SketchsmithError, match="Cannot read the size"):
            call(partial(parse_size, "large"))
        assert call(os.getpid) == first != os.getpid()
        with pytest.raises(WorkerDied):
            call(partial(os._exit, 1))
        assert call(os.getpid) != first
