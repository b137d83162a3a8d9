"""No input gives a 500 or an error in the log, on the way in or on any way out."""

import json
import logging
import random

import pytest

from events_app.search import index
from sharing_app import gallery
from tests.people import digest_of
from tests.running import seeds

TYPES = """chat explanation toolUsed toolUsed toolUsed toolUsed terminalUpdate statusUpdate liveStatus llmCall
    newPlanStep chatDelta canvasImage canvas file attachment speechGenerationUpdate videoGenerationUpdate deploy novel
    planUpdate tool_call tool_result llm_response run_started"""
TOOLS = "browser terminal Edit MultiEdit Write Read apply_patch search media_viewer need_accept Task TodoWrite slides x"
FIELDS = """id seq sender content contents attachments status toolName actionId callId agentId parentActionId shellId
    targetEventId arguments description result errorMsg durationMs exitCode url screenshot consoleMessages agentStatus
    model messages output usage inputTokens outputTokens cacheReadTokens tasks title delta thought uid fileName
    src shapes x y w h path contentType longValues messageRanges blob diff searchResults command file_path old_string
    new_string edits todos questions options role type folded hidden cut detail args ok step cols rows
    text width height"""
ATOMS = [
    *(None, True, False, 0, 1, -1, 2**31, 2**70, 10**400, 1.5, 1e308, float("nan"), float("inf")),
    *(
        "",
        " ",
        "a",
        "12",
        "²",
        "\0",
        "\ud83d",
        "北京",
        "\x1b[31m",
        "{",
        '{"a": [1]}',
        "[]",
        "<script>",
        "%s {0}",
        "x" * 300,
    ),
    *("start", "success", "error", "fallback", "user", "gpt-4o", "claude-sonnet-4-5", "a.py", "@@ -1 +1 @@\n-a\n+b"),
    *("data:image/png;base64,AAAA", "data:;base64,é", "http://[", "javascript:x", "blob:image/png;sha256," + "0" * 64),
]
QUERIES = {
    "/api/session/run/replay": "limit cursor type startEventId afterSeq",
    "/api/session/run/steps": "tool minMs context offset",
    "/api/session/run/player/pieces": "rows panels",
    "/api/session/run/player/panel": "at",
    "/api/session/run/player/terminal": "row",
    "/api/session/run/player/find": "q",
    "/api/sessions": "q since tag offset project",
    "/explore": "q page",
    "/session/run": "transcript",
    "/share/{}": "key preview",
}


@pytest.fixture(autouse=True)
def no_error_is_logged(caplog):
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert [caplog.handler.format(record) for record in errors] == []


def anything(rng, depth=2):
    roll = rng.random() if depth else 0
    if roll < 0.55:
        return rng.choice(ATOMS)
    if roll < 0.75:
        return [anything(rng, depth - 1) for _ in range(rng.randrange(3))]
    return fields(rng, rng.randrange(12), depth - 1)


def fields(rng, count, depth=2):
    return {name: anything(rng, depth) for name in rng.sample(FIELDS.split(), count)}


def read_everything(get, seqs):
    assert get("player/pieces", rows=",".join(map(str, seqs))).status_code == 200
    for seq in seqs:
        assert get("player/panel", at=seq).status_code == 200
    for row in get("player/index").json()["index"]["row"][:5]:
        assert get("player/terminal", row=row).status_code == 200
    for route in ("replay", "steps", "canvas", "player/find", "player/raw", "export"):
        response = get(route, whole=1, q="a", at=1, format="html")
        assert response.status_code == 200
        assert response.getvalue()


@pytest.mark.parametrize("seed", seeds(2, 6))
def test_events_of_any_shape_can_be_stored_and_shown(creator, seed):
    rng = random.Random(seed)
    for _ in range(3):
        known = ({"type": rng.choice(TYPES.split()), "tool": rng.choice(TOOLS.split())} for _ in range(15))
        creator.record(*(fields(rng, rng.randrange(40)) | each for each in known))
    session = creator.read("/api/session/run")
    seqs = range(1, session["stats"]["events"] + 1)
    link = creator.share(mode="public", **{rng.choice(["hideImages", "hideThinking", "hideSecrets"]): True})
    index.catch_up()
    gallery.catch_up()

    read_everything(lambda route, **query: creator.get(f"/api/session/run/{route}", query), seqs)
    read_everything(link.get, seqs)
    assert link.page(transcript="").status_code == 200
    for page in ("/session/run", "/session/run?transcript", "/explore?q=a", "/admin/sessions_app/session/run/events/"):
        assert creator.browser.get(page).status_code == 200
    text = rng.choice(["content", "type", "message", "gpt-4o", "xxxx"])
    assert creator.send("POST", "/api/session/run/scrub", {"text": text}).status_code == 200
    assert len(creator.events(whole=1)) == len(seqs)
    assert creator.delete("/api/session/run").status_code == 204


def test_any_body_is_answered(creator):
    rng = random.Random(0)
    creator.record({"type": "toolUsed"})
    names = (
        "sessionId run timestamp ts title tags metadata pinned mode expiresAt hiddenStrings firstStep label text events"
    )
    deep = b'{"run": "r", "type": "chat", "a": ' + b"[" * 990 + b"]" * 990 + b"}"
    bodies = [b"", b"\xff\xfe\0", b"[", b"9" * 5000, deep, deep + b"\n" + deep, {"expiresAt": "0001-01-01T00:00+14:00"}]
    bodies += [
        {name: rng.choice(ATOMS)} | {"type": "chat"} if n % 2 else {name: anything(rng)}
        for name in names.split()
        for n in range(4)
    ]
    routes = [
        "POST events",
        "POST import",
        "POST sessions",
        "PATCH session/run",
        "PUT session/run/share",
        "POST session/run/links",
    ]
    for body in bodies:
        for method, route in map(str.split, routes):
            response = creator.send(method, f"/api/{route}", body)
            assert response.status_code < 300 or response.json()["error"]["message"]


def test_any_transcript_is_answered(creator):
    rng = random.Random(0)
    for _ in range(40):
        lines = []
        for _ in range(6):
            kind = rng.choice(["text", "tool_use", "tool_result", "image", "thinking"])
            block = {name: anything(rng) for name in ("id", "input", "content", "text", "source", "tool_use_id")}
            block |= {"type": kind, "name": rng.choice(["TodoWrite", "TaskUpdate", "Task", None])}
            line = {
                name: anything(rng)
                for name in ("uuid", "parentUuid", "timestamp", "isSidechain", "agentId", "cwd", "data")
            }
            message = {"content": rng.choice([[block], anything(rng)]), "usage": anything(rng), "id": anything(rng)}
            lines.append(
                line
                | {"sessionId": "run", "type": rng.choice(["user", "assistant", "system", "x"]), "message": message}
            )
        assert creator.send("POST", "/api/import", "\n".join(map(json.dumps, lines))).status_code in (200, 400)


@pytest.mark.parametrize(
    "value",
    ["\0", "-1", "nan", "²", "9" * 5000, "9" * 30, "0001-01-01T00:00+14:00", "%_\\\"'("],
    ids=lambda v: repr(v[:9]),
)
def test_any_query_is_answered(creator, value):
    session = creator.record({"type": "toolUsed"})
    for url, names in QUERIES.items():
        for name in names.split():
            assert creator.browser.get(url.format(session), {name: value}).status_code < 500


@pytest.mark.parametrize("content", [b'{"messageRanges": [[1, 9]]}', b'{"messageRanges": 5}', b"[]", b"\xff"])
def test_a_long_value_of_the_clients_own_making_does_no_harm(creator, content):
    creator.record({"type": "chat"})
    ref = creator.upload(content, "application/json")
    creator.record({"type": "llmCall", "longValues": [{"path": [], "blob": ref}, {"path": ["x", 1], "blob": ref}]})
    assert creator.read("/api/session/run/events/2")["type"] == "llmCall"
    assert creator.get(f"/api/session/run/blobs/{digest_of(ref)}").getvalue() == content
