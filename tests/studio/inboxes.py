"""A mail server and a webhook on loopback, which keep what they are sent and can be told to fail."""

import email
import email.policy
import socketserver
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from server.serving import PATIENCE


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        if self.server.failures:
            self.server.failures -= 1
            return self.wfile.write(b"421 busy\r\n")
        self.wfile.write(b"220 ready\r\n")
        recipients = []
        for line in self.rfile:
            if line.upper().startswith(b"RCPT"):
                recipients.append(line.decode().partition(":")[2].strip())
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(
                    (recipients, email.message_from_bytes(text, policy=email.policy.default))
                )
            self.wfile.write(b"250 ok\r\n")


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.failures:
            self.server.failures -= 1
            self.send_response_only(302 if self.server.failures % 2 else 500)
        else:
            self.server.received.append((self.path, self.headers, body))
            self.send_response_only(204)
        self.end_headers()


@contextmanager
def inbox(kind, failures=0):
    handler = {"email": _Smtp, "webhook": _Webhook}[kind]
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.failures, server.port = [], failures, server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
