"""The made-up runs and links that a release is given to store."""

import base64
import io
import random
from typing import Any

from PIL import Image

Record = dict[str, Any]

START = 1_750_000_000_000
# Each is in one kind of content only, so finding it in a reply shows what a link gave away.
MARKERS = {
    "prompt": "quillwort",
    "thinking": "marzipan",
    "command": "larkspur",
    "output": "tamarind",
    "long output": "zeppelin",
    "file": "obsidian",
    "model input": "juniper",
    "subagent": "pangolin",
    "answer": "sundial",
    "comment": "bergamot",
    "tag": "foxglove",
    "listed string": "Nightjar",
    "email": "ada@example.com",
}
SCRUBBED = "swordfish"
# In two halves, so that no scanner takes this file for a leak.
TOKEN_START, TOKEN_END = "ghp_" + "Zx81Qw", "7Lm2Vb9Tk4Rn6Yp3Hs5Jd0Fg8Ca1Ue"
PROJECT_PATTERN, PROJECT_SECRET = "ACME-[0-9]{6}", "ACME-314159"

MAIN_LINKS = {
    "shared": (
        "v1-orchard",
        {"mode": "shared", "hideTerminal": True, "hideThinking": True, "hiddenStrings": ["Nightjar"]},
    ),
    "public": ("v1-meadow", {"mode": "public", "hideFiles": True, "hideImages": True, "hiddenStrings": ["sundial"]}),
}
# A new link takes from the main one whatever it does not set.
_OPEN = {"hideTerminal": False, "hideThinking": False, "includeComments": True}
EXTRA_LINKS = {
    "extra": _OPEN | {"hideSecrets": False, "hiddenStrings": ["quillwort"], "expiresAt": "2999-01-01T00:00:00Z"},
    # Step 3 runs beside step 2, and step 4 is the subagent.
    "clip": _OPEN | {"firstStep": 3, "lastStep": 4},
}


def picture(seed: int) -> bytes:
    output = io.BytesIO()
    Image.frombytes("RGB", (8, 8), random.Random(seed).randbytes(192)).save(output, "PNG")
    return output.getvalue()


def _long(last_word: str) -> str:
    return "".join(f"row {number % 50} of the orchard is in order 果园\n" for number in range(1000)) + last_word


def _numbered(session: str, events: list[Record], first: int = 1) -> list[Record]:
    return [
        {"sessionId": session, "id": f"e{number}", "timestamp": START + number * 1000, **event}
        for number, event in enumerate(events, first)
    ]


def _chat(sender: str, content: str, **fields: Any) -> Record:
    return {"type": "chat", "sender": sender, "content": content, **fields}


def _tool(name: str, action: str, status: str, **fields: Any) -> Record:
    return {"type": "toolUsed", "tool": name, "actionId": action, "status": status, **fields}


def _chunk(action: str, content: str) -> Record:
    return {"type": "terminalUpdate", "actionId": action, "content": content}


def _model_call(call: str, messages: list[Record]) -> list[Record]:
    common = {"type": "llmCall", "callId": call, "model": "gpt-4o"}
    usage = {"inputTokens": 1000 * len(messages), "outputTokens": 40, "cacheReadTokens": 200}
    return [common | {"status": "start", "messages": messages}, common | {"status": "success", "usage": usage}]


def _inline(data: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


_OPENING = [{"role": "system", "content": "You tend juniper trees."}, {"role": "user", "content": "Count them."}]
_STOPPED = {"type": "statusUpdate", "agentStatus": "stopped"}


def orchard(uploaded: str) -> list[Record]:
    """A run with some of everything. `uploaded` is a blob's reference."""
    helper = {"agentId": "Surveyor", "parentActionId": "survey"}
    events = [
        _chat("user", "Count the quillwort for Nightjar, and tell ada@example.com. 查询北京天气"),
        {"type": "planUpdate", "tasks": [{"title": "Count", "status": "doing"}]},
        *_model_call("m1", _OPENING),
        {"type": "explanation", "content": "First the marzipan, then the rest."},
        _tool("terminal", "count", "start", arguments={"command": "count --larkspur"}),
        _chunk("count", "\x1b[32mtamarind\x1b[0m 12\r\n"),
        _chunk("count", f"pushing with {TOKEN_START}"),
        _chunk("count", f"{TOKEN_END}\r\ndone\r\n"),
        _tool("terminal", "count", "error", errorMsg="One row is missing", exitCode=1),
        _tool("text_editor", "edit", "start", arguments={"command": "create", "path": "rows.txt"}),
        _tool("browser", "look", "start", arguments={"url": "https://example.com/map"}),
        _tool("text_editor", "edit", "success", result="obsidian", diff="@@ -0,0 +1 @@\n+obsidian\n"),
        _tool("browser", "look", "success", screenshot=_inline(picture(1))),
        _tool("subagent", "survey", "start", arguments={"description": "Surveyor", "prompt": "Walk the rows"}),
        _tool("search", "find", "start", arguments={"query": "rows"}, **helper),
        _tool("search", "find", "success", result=[{"title": "pangolin", "url": "https://example.com/"}], **helper),
        _tool("subagent", "survey", "success", result="Fifty rows"),
        _tool("Bash", "list", "start", arguments={"command": "list"}),
        _tool("Bash", "list", "success", result=_long("zeppelin")),
        *_model_call("m2", [*_OPENING, {"role": "user", "content": _long("juniper")}]),
        {"type": "canvasImage", "uid": "map", "fileName": "map.png", "status": "LOADED", "src": uploaded},
        {"type": "canvas", "shapes": {"one": {"x": 0, "y": 0, "w": 8, "h": 8, "artifactId": "map"}}},
        {"type": "file", "fileName": "rows.txt", "contentType": "text/plain", "content": "obsidian\n"},
        {"type": "weather", "wind": {"knots": 4.5, "gusts": [None, True, 2**53]}},
        _chat("user", f"The gate opens to {SCRUBBED}, or to {PROJECT_SECRET}."),
        {"type": "chatDelta", "sender": "assistant", "targetEventId": "answer", "delta": {"content": "By the "}},
        _chat("assistant", "By the sundial there are 49.", id="answer"),
        _chat("assistant", "By the sundial there are 50.", id="answer"),
        _STOPPED,
    ]
    return _numbered("v1-orchard", events)


def late_step() -> list[Record]:
    """Sent once the clip is cut. It renumbers the steps, and the clip must stay where it was."""
    event = _tool("clock", "late", "success", result="noon", timestamp=START + 2500)
    return _numbered("v1-orchard", [event], first=100)


def other_runs() -> list[Record]:
    meadow = [
        _chat("user", "Mow the meadow for ada@example.com"),
        _tool("terminal", "count", "success", arguments={"command": "count --larkspur"}, result="tamarind"),
        _tool("text_editor", "edit", "success", arguments={"path": "rows.txt"}, result="obsidian"),
        _tool("browser", "look", "success", screenshot=_inline(picture(3))),
        _chat("assistant", "Mown as far as the sundial, past the clover."),
        {"type": "statusUpdate", "agentStatus": "error"},
    ]
    # It holds a file of the orchard's too, which deleting it must leave.
    spare = [_chat("user", "Clear the thistle"), _tool("browser", "look", "success", screenshot=_inline(picture(1)))]
    # Waiting, since a running session would go stale. It stops inside a step, and inside a secret.
    paused = [
        _chat("user", "Prune the hedge"),
        *_model_call("m1", _OPENING),
        _tool("terminal", "push", "start", arguments={"command": "push"}),
        _chunk("push", f"pushing with {TOKEN_START}"),
        {"type": "statusUpdate", "agentStatus": "waiting"},
    ]
    return [
        *_numbered("v1-meadow", meadow),
        *_numbered("v1-spare", [*spare, *_model_call("m1", _OPENING), _STOPPED]),
        *_numbered("v1-paused", paused),
    ]


def rest_of_paused_run() -> list[Record]:
    """For a later release to receive."""
    events = [
        _chunk("push", f"{TOKEN_END}\r\ndone\r\n"),
        _tool("terminal", "push", "success"),
        *_model_call("m2", [*_OPENING, {"role": "user", "content": "Go on."}]),
        _chat("assistant", f"The hedge is pruned, under {PROJECT_SECRET}."),
        _STOPPED,
    ]
    return _numbered("v1-paused", events, first=7)


def pinned_run() -> list[Record]:
    return _numbered("v1-pinned", [_chat("user", "Keep the acorns"), _STOPPED])


def trace() -> Record:
    def span(number: int, name: str, attributes: Record) -> Record:
        return {
            "traceId": "ab" * 16,
            "spanId": f"{number:016x}",
            "parentSpanId": f"{1:016x}" if number > 1 else "",
            "name": name,
            "startTimeUnixNano": str((START + number * 1000) * 10**6),
            "endTimeUnixNano": str((START + (number * 1000 + 500 if number > 1 else 9000)) * 10**6),
            "attributes": [
                {"key": f"gen_ai.{key}", "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
                for key, value in {"conversation.id": "v1-trace", "operation.name": name, **attributes}.items()
            ],
        }

    asked = '[{"role": "user", "parts": [{"type": "text", "content": "Weigh the walnuts"}]}]'
    usage = {"usage.input_tokens": 90, "usage.output_tokens": 9}
    spans = [
        span(2, "chat", {"request.model": "gpt-4o", "input.messages": asked, **usage}),
        span(3, "execute_tool", {"tool.name": "weigh", "tool.call.id": "w", "tool.call.result": "3 kg"}),
        span(1, "invoke_agent", {"agent.name": "Grocer"}),
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
