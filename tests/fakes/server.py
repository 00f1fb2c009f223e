"""A threaded HTTP server on loopback, the base of every fake service."""

import json
import selectors
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    """Names match in any letter case."""
    body: bytes

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Response:
    status: int = 200
    body: dict | list | str | bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)


class HangUp(Exception):
    """Raised by `handle` to close the connection without an answer."""


class FakeServer:
    """Serves inside a `with` block. `handle` runs on many threads; if it crashes, leaving the block raises."""

    def __init__(self):
        self.requests = []
        self._crashes = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def handle(self, request):
        raise NotImplementedError

    def use_tls(self, context):
        """Before the `with` block."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *exception):
        self._server.stop()
        if self._crashes:
            raise self._crashes[0]

    def _answer(self, request):
        self.requests.append(request)
        try:
            return self.handle(request)
        except HangUp:
            return None
        except Exception as crash:
            self._crashes.append(crash)
            return Response(500, f"The fake crashed: {crash!r}")


class _Server(ThreadingHTTPServer):
    """Stops at once, where `serve_forever` would notice only at its next poll."""

    request_queue_size = 256

    def start(self):
        self._stop_signal, self._stop_button = socket.socketpair()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def stop(self):
        self._stop_button.close()
        self._thread.join()
        self.server_close()

    def _accept(self):
        with self._stop_signal, selectors.DefaultSelector() as selector:
            for source in (self, self._stop_signal):
                selector.register(source, selectors.EVENT_READ)
            while all(key.fileobj is self for key, _ in selector.select()):
                self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Tests kill their clients.
            super().handle()

    def log_message(self, *arguments):
        pass

    def _serve(self):
        request = self._read()
        response = request and self.server.fake._answer(request)
        if response:
            self._write(response)
        else:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return None
        target = urlsplit(self.path)
        query = dict(parse_qsl(target.query, keep_blank_values=True))
        return Request(self.command, target.path, query, self.headers, body)

    def _write(self, response):
        content_type, content = _encode(response.body)
        headers = {"Date": formatdate(usegmt=True), "Content-Type": content_type, "Content-Length": len(content)}
        headers |= {name.title(): value for name, value in response.headers.items()}
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def _encode(body):
    if isinstance(body, dict | list):
        return "application/json; charset=utf-8", json.dumps(body).encode()
    if isinstance(body, str):
        return "text/html; charset=utf-8", body.encode()
    return "application/octet-stream", body or b""
