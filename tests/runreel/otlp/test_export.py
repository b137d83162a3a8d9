import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from runreel.errors import InvalidInput, RunreelError, Unavailable
from runreel.otlp.sending import langfuse_preset, send
from tests.people import chat, chunk, tool
from tests.runreel.otlp.spans import chats, document, figures, span, trace_id


def exported(response):
    return b"".join(response.streaming_content)


@pytest.fixture
def recorded(creator):
    call = {"type": "llmCall", "status": "success", "model": "m", "usage": {"inputTokens": 9, "outputTokens": 2}}
    events = [
        chat("Go"),
        call | {"callId": "1", "messages": [{"role": "user", "content": "Go"}]},
        chat("Listing", "assistant"),
        tool("start", arguments={"command": "ls"}),
        chunk("private.txt"),
        tool("error"),
        tool("start", "b", "Task"),
        call | {"callId": "2", "parentActionId": "b", "agentId": "x"},
        tool("success", "a", "Task", parentActionId="b", agentId="x"),
        tool("success", "b", "Task"),
        chat("Go"),
        call | {"callId": "3", "output": "Done"},
    ]
    creator.record(*(event | {"timestamp": 1_750_000_000_000 + at} for at, event in enumerate(events)))


@pytest.mark.parametrize("route", ["/api/import", "/v1/traces"])
def test_an_export_comes_back_with_the_same_figures(creator, recorded, route):
    data = exported(creator.get("/api/session/run/export?format=otlp"))
    assert creator.send("POST", route, data).status_code == 200
    assert figures(creator, "run.otlp") == figures(creator, "run") == (3, 3, 1, 27, 6)
    assert [text for _, text in chats(creator, "run.otlp")] == ["Go", "Listing", "Go", "Done"]
    assert b"private.txt" in data


def test_an_export_leaves_out_what_a_link_hides(creator, recorded):
    data = exported(creator.share(hideTerminal=True).get("export", format="otlp"))
    assert b"Listing" in data
    assert b"private.txt" not in data


@pytest.fixture
def receiver():
    """Answers with its `replies` in turn, then with success, and keeps the spans of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers, request.resource_spans[0].scope_spans[0].spans))
            status, body = server.replies.pop(0) if server.replies else (200, b"")
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def spans(count):
    return json.dumps(document(*(span(number + 1, 0, 0, 1) for number in range(count)))).encode()


def test_spans_are_sent_in_batches_and_retried(receiver):
    receiver.replies = [(503, b"")]
    assert send(spans(501), receiver.url, {"x-team": "a"}) == 501
    assert [len(batch) for _, _, batch in receiver.seen] == [500, 500, 1]
    path, headers, [last] = receiver.seen[-1]
    assert (path, headers["x-team"], last.trace_id.hex()) == ("/v1/traces", "a", trace_id())


def test_refusals_are_errors(receiver):
    partial = ExportTraceServiceResponse(partial_success={"rejected_spans": 1, "error_message": "too old"})
    receiver.replies = [(200, partial.SerializeToString()), (401, b"wrong key"), *[(429, b"")] * 6]
    for error, words in [(RunreelError, "1 spans: too old"), (RunreelError, "401: wrong key"), (Unavailable, "429")]:
        with pytest.raises(error, match=words):
            send(spans(2), receiver.url, {})


def test_the_langfuse_preset(receiver, monkeypatch):
    for name in ("BASE_URL", "HOST"):
        monkeypatch.delenv(f"LANGFUSE_{name}", raising=False)
    monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk")
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", "sk")
    with pytest.raises(InvalidInput, match="LANGFUSE_BASE_URL"):
        langfuse_preset()
    monkeypatch.setenv("LANGFUSE_HOST", f"{receiver.url}/")
    send(spans(1), *langfuse_preset())
    [(path, headers, _)] = receiver.seen
    assert (path, headers["Authorization"]) == ("/api/public/otel/v1/traces", "Basic cGs6c2s=")
