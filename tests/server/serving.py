"""Real servers on loopback, and what the tests ask of their answers."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

from sketchsmith.server.hosting import Server

PATIENCE = 60
MARKUP = '<img src=x> & "Co" $5 é'


@contextmanager
def client_of(app, **options):
    server = Server(app, "127.0.0.1", 0, **options)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as client:
            yield client
    finally:
        server.stop()
        thread.join()


@contextmanager
def started(*arguments):
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())
            assert address, process.stderr.read()
            with httpx.Client(base_url=address[0], timeout=PATIENCE, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def reason(response, status=422):
    assert response.status_code == status, response.text
    return response.json()["detail"]
