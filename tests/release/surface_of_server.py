"""What the schema leaves out, found by using a server: untyped replies, pages, sockets and metrics."""

import gzip
import json
import re
import time
from collections.abc import Iterator
from typing import Any

import httpx
from websockets.exceptions import WebSocketException

from tests.release.answers import first_frame, log_in
from tests.running import PASSWORD, Server, eventually

METRICS_TOKEN = "made-up-token"
SESSION = "tour"
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def items(server: Server, key: str) -> Iterator[str]:
    with server.client(key) as api:
        yield from _recording(api)
        yield from _reading(api)
        link = api.put(f"/api/session/{SESSION}/share", json={"mode": "shared"}).json()["url"].removeprefix(server.url)
    yield from _pages(server, link)
    yield from _sockets(server, key, link)
    yield from _metrics(server)


def _fields(where: str, value: Any) -> Iterator[str]:
    # Null says nothing of a field's type.
    yield where if value is None else f"{where}: {_TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, item in value.items():
            yield f"{where}.{name}"
            yield from _fields(f"{where}.{name}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{where}[]", item)


def _reply(label: str, response: httpx.Response) -> Iterator[str]:
    yield f"seen {label} {response.status_code}"
    if response.headers.get("Content-Type", "").startswith("application/json"):
        yield from _fields(f"seen {label} {response.status_code} reply", response.json())


def _run(session: str, command: str) -> list[dict[str, Any]]:
    step = {"type": "toolUsed", "tool": "terminal", "actionId": "a"}
    usage = {"inputTokens": 9, "outputTokens": 1, "cacheReadTokens": 2, "cacheWriteTokens": 3}
    events = [
        {"type": "llmCall", "callId": "m", "model": "gpt-4o", "status": "success", "usage": usage, "durationMs": 5},
        step | {"status": "start", "arguments": {"command": command}},
        step | {"status": "error", "errorMsg": "No"},
        {"type": "statusUpdate", "agentStatus": "stopped"},
    ]
    # An hour ago, so that it counts in the dashboard's figures.
    start = int(time.time() - 3600) * 1000
    return [{"sessionId": session, "timestamp": start + at, **event} for at, event in enumerate(events)]


def _recording(api: httpx.Client) -> Iterator[str]:
    events = [*_run(SESSION, "make"), *_run("other", "test"), {"type": "chat"}]
    yield from _reply("POST /api/events?direct=true", api.post("/api/events?direct=true", json=events))
    event = {"sessionId": "forms", "type": "chat", "content": "Hello"}
    line = json.dumps(event).encode()
    yield from _reply("POST /api/events", api.post("/api/events", json=event))
    for form, options in {
        "an object of events": {"json": {"events": [event]}},
        "NDJSON": {"content": line + b"\n" + line},
        "gzip": {"content": gzip.compress(line), "headers": {"Content-Encoding": "gzip"}},
    }.items():
        if api.post("/api/events", **options).json().get("accepted"):
            yield f"seen POST /api/events takes {form}"
    unusable_span = {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "no id"}]}]}]}
    yield from _reply("POST /v1/traces", api.post("/v1/traces", json=unusable_span))
    log = b'{"run": "imported", "seq": 1, "ts": "2025-01-01T00:00:00Z", "type": "run_started", "task": "Hello"}\n'
    yield from _reply("POST /api/import", api.post("/api/import", content=log))
    yield from _reply("POST /api/session/{}/scrub", api.post("/api/session/imported/scrub", json={"text": "Hello"}))


def _reading(api: httpx.Client) -> Iterator[str]:
    session = f"/api/session/{SESSION}"
    eventually(lambda: api.get("/api/stats").json().get("tools", True))
    for path in ("/api/stats", f"/api/compare?a={SESSION}&b=other", f"{session}/model-calls", "/healthz", "/readyz"):
        yield from _reply(f"GET {path.replace(session, '/api/session/{}').partition('?')[0]}", api.get(path))
    missing = api.get("/api/session/unknown")
    yield from _reply("GET /api/session/unknown", missing)
    yield f"seen error code {missing.json().get('error', {}).get('code')}"

    uploaded = api.post(f"{session}/blobs", content=b"0123456789")
    yield from _reply("POST /api/session/{}/blobs", uploaded)
    ref = uploaded.json().get("ref", "")
    api.post("/api/events?direct=true", json={"sessionId": SESSION, "type": "file", "url": ref})
    part = api.get(f"{session}/blobs/{ref[-64:]}", headers={"Range": "bytes=2-3"})
    yield f"seen GET /api/session/{{}}/blobs/{{}} with Range {part.status_code}"
    tag = api.get(f"{session}/canvas").headers.get("ETag", "")
    unchanged = api.get(f"{session}/canvas", headers={"If-None-Match": tag})
    yield f"seen GET /api/session/{{}}/canvas with If-None-Match {unchanged.status_code}"


def _pages(server: Server, link: str) -> Iterator[str]:
    pages = {path: path for path in ("/", "/admin/", "/api/docs", "/api/schema", "/explore")}
    pages |= {
        "/session/{}": f"/session/{SESSION}",
        "/session/{}?seq=": f"/session/{SESSION}?seq=2",
        "/share/{}?key=": link,
        "/share/{}?key=&replay=1": f"{link}&replay=1",
    }
    with httpx.Client(base_url=server.url) as browser:
        if log_in(browser, "admin", PASSWORD):
            yield "setting RUNREEL_ADMIN_PASSWORD"
        for label, path in pages.items():
            response = browser.get(path, follow_redirects=True)
            if response.status_code == 200 and "login" not in response.url.path:
                yield f"page {label}"


def _sockets(server: Server, key: str, link: str) -> Iterator[str]:
    for label, path, credentials in (
        ("/ws/session/{}?after=", f"/ws/session/{SESSION}?after=3", key),
        ("/ws/share/{}?key=&after=", f"/ws{link}&after=3", ""),
    ):
        try:
            frame = json.loads(first_frame(server, path, credentials))
        except WebSocketException:
            continue
        yield from _fields(f"socket {label} frame", frame)
        if [event.get("seq") for event in frame.get("events", ())] == [4, 5]:
            yield f"socket {label} starts after the cursor"


def _metrics(server: Server) -> Iterator[str]:
    with server.client(METRICS_TOKEN) as scraper:
        text = scraper.get("/metrics").text
    for name, labels in re.findall(r"^(runreel_\w+)(\{.*\})? ", text, re.MULTILINE):
        # The client library adds a `_created` series by itself.
        if not name.endswith("_created"):
            yield f"metric {name}"
            for label, value in re.findall(r'(\w+)="([^"]*)"', labels):
                yield f"metric {name} by {label}" + (f"={value}" if label == "outcome" else "")
