"""Made-up logs of Gemini CLI, opencode, pi, Copilot CLI, Cursor and Cline, each of a run that mends a fare."""

import json
from datetime import UTC, datetime

START = 1750000000000


def ms(second):
    return START + second * 1000


def iso(second):
    return datetime.fromtimestamp(ms(second) / 1000, UTC).isoformat()


def words(text):
    return {"type": "text", "text": text}


def gemini_header(name="ferry-run", second=0, **fields):
    return {"sessionId": name, "projectHash": "ab", "startTime": iso(second), **fields}


def gemini_user(second, text):
    return {"id": f"u{second}", "timestamp": iso(second), "type": "user", "content": [{"text": text}]}


def gemini_reply(second, text, *calls):
    tokens = {"input": 100, "cached": 40, "output": 7, "thoughts": 3, "total": 110}
    reply = {"id": f"g{second}", "timestamp": iso(second), "type": "gemini", "content": text, "tokens": tokens}
    return reply | {"model": "gemini-2.5-pro"} | ({"toolCalls": list(calls)} if calls else {})


def gemini_call(call_id, name, args, output=None, **fields):
    result = [{"functionResponse": {"id": call_id, "name": name, "response": {"output": output}}}]
    outcome = {"status": "scheduled"} if output is None else {"status": "success", "result": result}
    return {"id": call_id, "name": name, "args": args, **outcome, **fields}


_CHECK = ("a", "run_shell_command", {"command": "make check"})
_REPLACE = ("b", "replace", {"file_path": "fares", "old_string": "3", "new_string": "5"})
GEMINI = (
    gemini_header(),
    gemini_user(1, "Mend the fare"),
    {"$set": {"lastUpdated": iso(1)}},
    gemini_reply(2, "Looking"),
    gemini_reply(2, "Looking", gemini_call(*_CHECK), gemini_call(*_REPLACE)),
    gemini_reply(
        2,
        "Looking",
        gemini_call(*_CHECK, "Output: wrong\nExit Code: 2\nProcess Group PGID: 7", timestamp=iso(3)),
        gemini_call(*_REPLACE, "Done", timestamp=iso(4)),
    ),
    gemini_reply(5, "Mended"),
)
GEMINI_DOCUMENT = GEMINI[0] | {"messages": [GEMINI[1], *GEMINI[-2:]]}
_STATS = {"total_tokens": 220, "input_tokens": 200, "output_tokens": 14, "cached": 80}
GEMINI_STREAM = tuple(
    {"timestamp": iso(second), **line}
    for second, line in enumerate(
        (
            {"type": "init", "session_id": "ferry-run", "model": "auto"},
            {"type": "message", "role": "user", "content": "Mend the fare"},
            {"type": "tool_use", "tool_id": "a", "tool_name": _CHECK[1], "parameters": _CHECK[2]},
            {"type": "tool_result", "tool_id": "a", "status": "error", "error": {"message": "wrong"}},
            {"type": "message", "role": "assistant", "content": "Men", "delta": True},
            {"type": "message", "role": "assistant", "content": "ded", "delta": True},
            {"type": "result", "status": "success", "stats": _STATS | {"models": {"gemini-2.5-pro": _STATS}}},
        )
    )
)
GEMINI_ANSWER = {
    "session_id": "ferry-run",
    "response": "Mended",
    "stats": {"models": {"gemini-2.5-pro": {"tokens": {"input": 120, "prompt": 200, "cached": 80, "total": 220}}}},
}


def opencode_tool(call_id, tool, given, start, end, **metadata):
    state = {"status": "completed", "input": given, "output": "out", "metadata": metadata}
    return {
        "type": "tool",
        "tool": tool,
        "callID": call_id,
        "state": state | {"time": {"start": ms(start), "end": ms(end)}},
    }


def opencode_message(second, role, *parts, until=None, **info):
    name, time = f"msg_{second:02}", {"created": ms(second)}
    if role == "assistant":
        tokens = {"input": 60, "output": 7, "reasoning": 3, "cache": {"read": 40, "write": 0}}
        parts = ({"type": "step-start"}, *parts, {"type": "step-finish", "tokens": tokens, "cost": 0})
        time["completed"] = ms(until or second)
        info = {"modelID": "gpt-4o", "tokens": tokens, "finish": "stop"} | info
    parts = [{"id": f"prt_{second:02}{number}", **part} for number, part in enumerate(parts)]
    return {"info": {"id": name, "role": role, "time": time, **info}, "parts": parts}


def opencode_session(name, *messages, second=0, **info):
    known = {"id": name, "title": "New session - 2025-06-15T15:06:40.000Z", "version": "1.2.3", "directory": "/ferry"}
    return {"info": known | {"time": {"created": ms(second)}} | info, "messages": list(messages)}


OPENCODE = opencode_session(
    "ses_ferry",
    opencode_message(1, "user", words("Mend the fare"), words("A file was read") | {"synthetic": True}),
    opencode_message(
        2,
        "assistant",
        words("Looking"),
        opencode_tool("a", "bash", {"command": "make check"}, 2, 4, exit=2),
        opencode_tool("b", "edit", {"filePath": "fares", "oldString": "3", "newString": "5"}, 2, 3),
        until=4,
    ),
    opencode_message(5, "assistant", words("Mended")),
)
OPENCODE_RUN = tuple(
    {"type": part["type"], "timestamp": message["info"]["time"]["created"], "sessionID": "ses_ferry", "part": part}
    for message in OPENCODE["messages"][1:]
    for part in message["parts"]
)


def pi_header(name="ferry-run", second=0, **fields):
    return {"type": "session", "version": 3, "id": name, "timestamp": iso(second), "cwd": "/ferry", **fields}


def pi_entry(second, parent, kind="message", **fields):
    return {"type": kind, "id": f"e{second}", "parentId": parent and f"e{parent}", "timestamp": iso(second), **fields}


def pi_message(second, parent, role, *content, **fields):
    usage = {"input": 60, "output": 10, "cacheRead": 40, "cacheWrite": 0}
    fields = ({"usage": usage, "model": "gpt-4o", "stopReason": "stop"} if role == "assistant" else {}) | fields
    return pi_entry(second, parent, message={"role": role, "content": list(content), "timestamp": ms(second), **fields})


PI = (
    pi_header(),
    pi_message(1, None, "user", words("Mend the fare")),
    pi_message(
        2,
        1,
        "assistant",
        words("Looking"),
        {"type": "toolCall", "id": "a", "name": "bash", "arguments": {"command": "make check"}},
        {"type": "toolCall", "id": "b", "name": "edit", "arguments": {"path": "fares", "oldText": "3", "newText": "5"}},
    ),
    pi_message(3, 2, "toolResult", words("wrong\n\nCommand exited with code 2"), toolCallId="a", isError=True),
    pi_message(4, 3, "toolResult", words("Done"), toolCallId="b", isError=False),
    pi_message(5, 4, "assistant", words("Mended")),
)
PI_OUTPUT = (
    PI[0],
    {"type": "agent_start"},
    *({"type": kind, "message": entry["message"]} for entry in PI[1:] for kind in ("message_start", "message_end")),
)


def copilot(second, kind, **data):
    return {"type": kind, "data": data, "id": f"e{second}", "timestamp": iso(second), "parentId": None}


def copilot_reply(second, text, *requests, **data):
    asked = [dict(zip(("toolCallId", "name", "arguments"), request, strict=True)) for request in requests]
    return copilot(
        second, "assistant.message", content=text, toolRequests=asked, model="gpt-4o", outputTokens=10, **data
    )


def copilot_shutdown(second, replies):
    usage = {"inputTokens": 100 * replies, "outputTokens": 10 * replies, "cacheReadTokens": 40 * replies}
    return copilot(
        second, "session.shutdown", modelMetrics={"gpt-4o": {"requests": {"count": replies}, "usage": usage}}
    )


COPILOT = (
    copilot(
        0, "session.start", sessionId="ferry-run", copilotVersion="1.2.3", context={"cwd": "/ferry", "branch": "fares"}
    ),
    copilot(1, "user.message", content="Mend the fare", transformedContent="<now/>Mend the fare"),
    copilot_reply(
        2,
        "Looking",
        ("a", "bash", {"command": "make check"}),
        ("b", "edit", {"path": "fares", "old_str": "3", "new_str": "5"}),
    ),
    copilot(3, "tool.execution_start", toolCallId="a", toolName="bash"),
    copilot(
        4,
        "tool.execution_complete",
        toolCallId="a",
        success=True,
        result={"content": "wrong\n<exited with exit code 2>"},
    ),
    copilot(5, "tool.execution_complete", toolCallId="b", success=True, result={"content": "Done"}),
    copilot_reply(6, "Mended"),
    copilot_shutdown(7, 2),
)


def use(name, given, call_id=None):
    return {"type": "tool_use", "name": name, "input": given} | ({"id": call_id} if call_id else {})


def cursor(role, *content):
    return {"role": role, "message": {"content": list(content)}}


CURSOR = (
    cursor("user", words("<open_files>fares</open_files>\n<user_query>\nMend the fare\n</user_query>")),
    cursor(
        "assistant",
        words("Looking\n\n[REDACTED]"),
        use("Shell", {"command": "make check"}),
        use("StrReplace", {"path": "fares", "old_string": "3", "new_string": "5"}),
    ),
    cursor("assistant", words("[REDACTED]"), words("Mended")),
)


def _cline(second, role, *content):
    metrics = {"inputTokens": 100, "outputTokens": 10, "cacheReadTokens": 40, "cost": 0}
    fields = {"metrics": metrics, "modelInfo": {"id": "gpt-4o"}} if role == "assistant" else {}
    return {"id": f"m{second}", "role": role, "content": list(content), "ts": ms(second), **fields}


_RAN = [
    {"query": "ls", "result": "fares", "success": True},
    {"query": "make check", "error": "Command exited with code 2", "success": False},
]
CLINE = {
    "version": 1,
    "updated_at": iso(5),
    "agent": "lead",
    "sessionId": "ferry-run",
    "messages": [
        _cline(1, "user", words('<user_input mode="act">Mend the fare</user_input>')),
        _cline(
            2,
            "assistant",
            words("Looking"),
            use("run_commands", {"commands": ["ls", "make check"]}, "a"),
            use("editor", {"path": "fares", "old_text": "3", "new_text": "5"}, "b"),
        ),
        _cline(3, "user", {"type": "tool_result", "tool_use_id": "a", "content": _RAN}),
        _cline(
            4, "user", {"type": "tool_result", "tool_use_id": "b", "content": '{"result": "Done", "success": true}'}
        ),
        _cline(5, "assistant", words("Mended")),
    ],
}

_DETAILS = words("<environment_details>\n# Current Working Directory (/ferry) Files\n</environment_details>")
_BLOCK = "------- SEARCH\n3\n=======\n5\n+++++++ REPLACE"
CLINE_HISTORY = [
    {"role": role, "content": list(content)}
    for role, *content in (
        ("user", words("<task>\nMend the fare\n</task>"), _DETAILS),
        ("assistant", words("Looking\n<execute_command>\n<command>make check</command>\n</execute_command>")),
        ("user", words("[execute_command for 'make check'] Result:"), words("Exit code: 2\nOutput:\nwrong"), _DETAILS),
        ("assistant", words(f"<replace_in_file><path>fares</path><diff>\n{_BLOCK}\n</diff></replace_in_file>")),
        ("user", words("[replace_in_file for 'fares'] Result:"), words("Done"), _DETAILS),
        ("assistant", words("<attempt_completion><result>Mended</result></attempt_completion>")),
    )
]


def cline_request(second, index=None, **figures):
    text = json.dumps({"tokensIn": 60, "tokensOut": 10, "cacheReads": 40} | figures)
    place = {} if index is None else {"conversationHistoryIndex": index}
    return {"ts": ms(second), "type": "say", "say": "api_req_started", "text": text, **place}


CLINE_SCREEN = [
    {"ts": ms(0), "type": "say", "say": "task", "text": "Mend the fare"},
    *(cline_request(index + 2, index) for index in (-1, 1, 3)),
]

_AIDER = """
# aider chat started at 2025-06-15 15:00:00

> Aider v0.86.0

# aider chat started at 2025-06-15 15:06:40

> Aider v0.86.0
> Main model: gpt-4o with diff edit format

#### /add fares

#### Mend the fare
#### for adults

Looking

timetable
```
{start}
noon
{divider}
one
{end}
```

ferry/fares
```
{start}
3
{divider}
5
{end}
```

> Tokens: 1.2k sent, 1.0k cache hit, 66 received. Cost: $0.01 message, $0.01 session.
> Applied edit to ferry/fares
> Running make check
"""
AIDER = "\n".join(
    f"{line}  " if line.startswith((">", "####")) and "REPLACE" not in line else line
    for line in _AIDER.format(start="<<<<<<< SEARCH", divider="=======", end=">>>>>>> REPLACE").split("\n")
)

AGENT_LOGS = {
    "gemini": GEMINI,
    "gemini-document": GEMINI_DOCUMENT,
    "gemini-stream": GEMINI_STREAM,
    "gemini-answer": GEMINI_ANSWER,
    "opencode": OPENCODE,
    "opencode-run": OPENCODE_RUN,
    "pi": PI,
    "pi-output": PI_OUTPUT,
    "copilot": COPILOT,
    "cursor": CURSOR,
    "cline": CLINE,
    "cline-history": CLINE_HISTORY,
    "cline-screen": CLINE_SCREEN,
}
