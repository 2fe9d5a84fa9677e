"""A web server on loopback that can misbehave, and a proxy that leads to nothing but that server."""

import select
import socket
import ssl
import threading
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Request = namedtuple("Request", ["target", "headers"])


class _Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        # A client hangs up on an answer that it does not want.
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def log_request(self, *_):
        self.server.requests.append(Request(self.path, self.headers))

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class _Files(_Handler):
    def do_GET(self):
        server = self.server
        content = server.files.get(self.path.partition("?")[0])
        mishap = server.mishaps.pop(0) if server.mishaps else None
        if isinstance(mishap, int) or content is None:
            self.answer(mishap or 404, b"an error page")
        elif isinstance(content, str):
            self.answer(302, b"moved", {"Location": content})
        else:
            self.send_content(content, mishap)

    def send_content(self, content, mishap):
        ranged = "Range" in self.headers and mishap != "no range"
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-")) if ranged else 0
        if ranged and start >= len(content):
            self.answer(416, headers={"Content-Range": f"bytes */{len(content)}"})
            return
        body = content[start:]
        headers = {
            "Content-Length": None if mishap == "no length" else len(body),
            "Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}" if ranged else None,
        }
        self.answer(206 if ranged else 200, body[: len(body) // 2] if mishap == "cut" else body, headers)


class WebServer(_Server):
    """Each request uses up one of `mishaps`: a status, "cut" (after half of the body), "no range" or "no length"."""

    def __init__(self, key_pair=None):
        super().__init__(_Files)
        self.files = {}
        self.mishaps = []
        self.url = f"{'https' if key_pair else 'http'}://{self.address}"
        if key_pair:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key_pair.certificate, key_pair.key)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def serve(self, path, content):
        """Returns the URL. Bytes are a file, and a text is where to redirect to."""
        self.files[path] = content
        return self.url + path

    def ranges(self):
        return [request.headers["Range"] for request in self.requests]


class _Relay(_Handler):
    def do_GET(self):
        lines = [f"GET {self.path.removeprefix(self.server.behind.url)} HTTP/1.0"]
        lines += [f"{name}: {value}" for name, value in self.headers.items()]
        self.relay("\r\n".join([*lines, "", ""]).encode())

    def do_CONNECT(self):
        self.relay(b"")

    def relay(self, request):
        if self.server.refusal:
            self.answer(self.server.refusal)
            return
        with socket.create_connection(self.server.behind.server_address) as far:
            if request:
                self.log_request()
                far.sendall(request)
            else:
                self.answer(200)
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(_Server):
    """With a status as `refusal`, it answers every request with that."""

    def __init__(self, behind):
        super().__init__(_Relay)
        self.behind = behind
        self.refusal = None
        self.url = f"http://{self.address}"
