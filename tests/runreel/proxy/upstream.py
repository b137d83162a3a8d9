"""A local server that keeps each request as it came, and sends the very bytes it is handed."""

import json
import threading
from http.server import ThreadingHTTPServer
from types import SimpleNamespace

import httpx

from tests.interop.loopback import Handler

CLIENT = httpx.Client(trust_env=False, verify=False, timeout=60)
QUESTION = {"role": "user", "content": "What is to do?"}


def event(chunk):
    return f"data: {json.dumps(chunk)}\n\n".encode()


def words(text, **choice):
    return event({"id": "c", "choices": [{"index": 0, "delta": {"content": text}, **choice}]})


class RawHandler(Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.body() if {"Content-Length", "Transfer-Encoding"} & set(map(str.title, self.headers)) else b""
        self.server.requests.append(
            SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        )
        status, headers, pieces = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in [*headers, ("Transfer-Encoding", "chunked")]:
            self.send_header(name, value)
        self.end_headers()
        for piece in [*pieces, b""]:
            if piece is None:
                self.close_connection = True
                return
            piece(self) if callable(piece) else self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    do_GET = do_PUT = do_DELETE = do_POST


class Upstream(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), RawHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reply(self, *pieces, status=200, headers=()):
        """A piece is bytes, an object for JSON, a function to call with the handler, or None to break off."""
        pieces = [json.dumps(piece).encode() if isinstance(piece, dict | list) else piece for piece in pieces]
        self.replies.append((status, headers, pieces))

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
