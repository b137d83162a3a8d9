"""Stands in for a provider, so that recording needs no key either: `python toy_model.py [PORT]`."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


def reply_to(messages: list[Any]) -> dict[str, Any]:
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not results:
        return call("find_order", order="1042")
    order = json.loads(results[0])
    if "damaged" not in results[0]:
        return {"content": "Our records show no damage, so I cannot refund this order."}
    if len(results) == 1:
        return call("refund", order="1042", amount=order["paid"])
    return {"content": f"I am sorry about the {order['item']}. You will get ${order['paid']} back."}


def call(name: str, **arguments: object) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": f"call_{name}", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(sent := self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", **reply_to(request["messages"])}
        choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
        usage = {"prompt_tokens": len(sent) // 4, "completion_tokens": len(json.dumps(message)) // 4}
        body = {
            "id": "toy",
            "object": "chat.completion",
            "model": request["model"],
            "choices": [choice],
            "usage": usage,
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8099), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
