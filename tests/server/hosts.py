"""A static host on loopback, which may also stand in for a model hub."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def hosting(folder, **special):
    """`special` has a function of the handler for each path that is not a file. `log` has each answer."""
    log = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            special.get(self.path.strip("/"), SimpleHTTPRequestHandler.do_GET)(self)

        def log_request(self, code="-", size="-"):
            log.append((self.command, self.path, int(code), self.headers["Authorization"]))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield SimpleNamespace(base_url=f"http://127.0.0.1:{server.server_port}/", log=log)
        finally:
            server.shutdown()
