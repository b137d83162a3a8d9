"""What `runreel run` adds to a streamed reply's first byte. Run it with `python -m benchmarks.proxy`.

The model, the proxy and the client are three processes. The client asks directly and through the proxy in turn.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_CALLS = 100
# The request's size in KB, and the model's time to its first byte in seconds.
_CASES = ((2, 0), (100, 0), (100, 0.05), (1000, 0), (1000, 0.05))
_KILOBYTE = ("def average(rides): return sum(map(duration, rides)) / len(rides)\n" * 16)[:1000]
_CHUNK = {"choices": [{"index": 0, "delta": {"content": "word "}}]}
_LAST = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(float(self.headers["X-Wait"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in [*(f"data: {json.dumps(chunk)}\n\n".encode() for chunk in [_CHUNK] * 20 + [_LAST]), b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def log_message(self, *_: object) -> None:
        pass


def first_byte_ms(connection: HTTPConnection, path: str, body: bytes, wait: float) -> float:
    began = time.perf_counter()
    connection.request("POST", f"{path}/chat/completions", body, {"X-Wait": str(wait)})
    (reply := connection.getresponse()).read(1)
    took = time.perf_counter() - began
    reply.read()
    # As an agent would, to run a tool.
    time.sleep(0.02)
    return took * 1000


def ask(model_url: str) -> None:
    urls = urlsplit(f"{model_url}/v1"), urlsplit(os.environ["OPENAI_BASE_URL"])
    ways = [(HTTPConnection(url.netloc), url.path) for url in urls]
    for kilobytes, wait in _CASES:
        history = [{"role": ("user", "assistant")[at % 2], "content": f"{at} {_KILOBYTE}"} for at in range(kilobytes)]
        added = []
        for call in range(_CALLS):
            messages = [*history, {"role": "user", "content": f"Question {call}"}]
            body = json.dumps({"model": "m", "stream": True, "messages": messages}).encode()
            direct, proxied = (first_byte_ms(*way, body, wait) for way in ways)
            added.append(proxied - direct)
        print(
            f"{kilobytes} KB, the model taking {wait * 1000:.0f} ms: median {statistics.median(added):.1f} ms more, "
            f"95th percentile {statistics.quantiles(added, n=20)[-1]:.1f}, first call {added[0]:.1f}"
        )


def main() -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}"
        run = [sys.executable, "-m", "runreel", "run", "--folder", folder, "--upstream", url]
        subprocess.run([*run, "--", sys.executable, "-m", "benchmarks.proxy", url], env={}, check=True)


if __name__ == "__main__":
    ask(sys.argv[1]) if sys.argv[1:] else main()
