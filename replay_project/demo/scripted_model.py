"""Stands in for the help desk's model. It speaks Anthropic's Messages on loopback, and makes up no token counts."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

from runreel.schema.values import Record


@contextmanager
def serving() -> Iterator[str]:
    """Gives its address."""
    # HTTPServer would look this machine's name up.
    with TCPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _reply_to(messages: list[Record]) -> Record:
    ride = messages[0]["content"].split()[-1].rstrip(".")
    results = [message["content"][0] for message in messages[2::2]]
    if results and results[-1].get("is_error"):
        return {"type": "text", "text": f"I am sorry, I could not check ride {ride}. A colleague will write to you."}
    match [json.loads(result["content"]) for result in results]:
        case []:
            return _call("find_ride", ride=ride)
        case [_]:
            return _call("work_out_fare", ride=ride)
        case [found, due]:
            return _call("refund", ride=ride, pence=found["charged"] - due["fare"])
        case [_, due, paid, *_]:
            text = f"You are right: {due['minutes']} minutes cost {due['fare']}p. I have refunded {paid['refunded']}p."
    return {"type": "text", "text": text}


def _call(name: str, **arguments: object) -> Record:
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        block = _reply_to(request["messages"])
        reply = {
            "id": f"msg_{len(request['messages'])}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        """The terminal is the tour's."""
