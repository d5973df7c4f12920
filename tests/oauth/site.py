"""A client's own web site, on this machine."""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "127.0.0.1"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.command, self.path, self.headers, body))
        with suppress(OSError):
            for piece in self.server.answer():
                self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, certificate):
        super().__init__((HOST, 0), Handler)
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self.server_port}"
        self.received = []
        self.says(b"Hello")
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def says(self, body, status="200 OK"):
        self.answer = lambda: [f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body]

    def never_ends(self, piece, pause=0):
        def answer():
            yield b"HTTP/1.0 200 OK\r\n\r\n"
            while not threading.Event().wait(pause):
                yield piece

        self.answer = answer

    def describes(self, **metadata):
        """Returns the client's id."""
        url = f"{self.url}/client.json"
        self.says(json.dumps({"client_id": url} | metadata).encode())
        return url


@contextmanager
def serving(certificate=None):
    with Site(certificate) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
