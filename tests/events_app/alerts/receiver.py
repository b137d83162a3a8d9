"""A real receiver of webhooks on loopback, and the server's alerting done by hand."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from events_app.alerts import figures
from events_app.alerts.sender import Sender
from events_app.insight import review


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers with `statuses` in turn, and then with 200. A request for /slow trickles until `release` is set."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url, self.got, self.statuses = f"http://127.0.0.1:{self.server_port}", [], []
        self.release = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def server_bind(self):
        """Without looking up its own name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, address):
        """Senders hang up on purpose."""

    def __exit__(self, *error):
        self.release.set()
        self.shutdown()
        self.server_close()

    def at(self, path):
        return [each for each in self.got if each.path == path]

    def items(self, path):
        return [item for each in self.at(path) for item in each.json["data"]["items"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.got.append(Received(self.path, dict(self.headers), body))
        self.wfile.write(b"HTTP/1.1 ")
        while self.path == "/slow" and not self.server.release.wait(0.02):
            self.wfile.write(b" ")
        # It repeats the message, as some receivers do.
        self.wfile.write(b"%d \r\nLocation: /elsewhere\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))

    do_GET = do_POST


def notice():
    while review.catch_up(everything=True):
        pass
    figures.catch_up()


def deliver(sender=None):
    notice()
    sender = sender or Sender()
    sender.step()
    while sender.under_way:
        time.sleep(0.002)
        sender.step()


def make_alert(person, on="run_failed", **fields):
    response = person.send("POST", "/api/alerts", {"on": on, **fields})
    assert response.status_code == 201, response.content
    return response.json()


def status(word, **fields):
    return {"type": "statusUpdate", "agentStatus": word, **fields}
