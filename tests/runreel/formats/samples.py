"""A small made-up log of each format, and a way to import one."""

import json

from tests.people import data_uri, png
from tests.runreel.formats.agent_logs import AGENT_LOGS
from tests.runreel.formats.trace_samples import TRACES

IMAGE = data_uri(png())
BASE64 = IMAGE.partition(",")[2]
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** End Patch"


def encoded(log):
    """A tuple is a file of JSON lines; anything else is one document."""
    if isinstance(log, tuple):
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in log).encode()
    return json.dumps(log, indent=1, ensure_ascii=False).encode()


class Replayed:
    def __init__(self, person, session_id):
        self.session = person.read(f"/api/session/{session_id}")
        self.events = person.events(session_id)
        self.steps = [(step["toolName"], step["status"]) for step in person.steps(session_id)]
        self.tokens = [self.session["stats"][name] for name in ("modelCalls", "inputTokens", "outputTokens")]
        chats = [event for event in self.of("chat") if not event.get("folded")]
        self.said = [(event["sender"], event["content"]) for event in chats]
        self.calls = [event for event in self.of("toolUsed") if event["status"] == "start"]
        self.results = [event for event in self.of("toolUsed") if event["status"] != "start"]

    def of(self, event_type):
        return [event for event in self.events if event["type"] == event_type]


def upload(person, log):
    response = person.send("POST", "/api/import", encoded(log))
    assert response.status_code == 200, response.content
    return response.json()


def imported(person, log):
    return [Replayed(person, session["id"]) for session in upload(person, log)["sessions"]]


def time(second):
    return f"2025-03-04T10:00:{second:02}"


def message(role, content, **fields):
    return {"role": role, "content": content, **fields}


def function(call_id, name, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def response(name, prompt_tokens, text, *calls):
    choices = [{"message": message("assistant", text, tool_calls=list(calls))}]
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 2}
    return {"id": name, "model": "gpt-4o", "choices": choices, "usage": usage}


def rollout(*lines):
    return tuple(
        {"timestamp": time(second), "type": stream, "payload": payload}
        for second, (stream, payload) in enumerate(lines)
    )


def item(kind, **fields):
    return "response_item", {"type": kind, **fields}


def screen(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def token_count(prompt, output):
    return screen("token_count", info={"total_token_usage": {"input_tokens": prompt, "output_tokens": output}})


CODEX = rollout(
    ("session_meta", {"id": "rollout-1", "cli_version": "0.118.0", "base_instructions": {"text": "Be brief"}}),
    item(
        "message", role="user", content=[{"type": "input_text", "text": "<environment_context></environment_context>"}]
    ),
    ("turn_context", {"model": "gpt-5"}),
    item(
        "message", role="user", content=["<image>", {"type": "input_image", "image_url": IMAGE}, "</image>", "Fix it"]
    ),
    screen("user_message", message="Fix it"),
    screen("agent_reasoning", text="Test first"),
    item("reasoning", summary=[{"type": "summary_text", "text": "Test first"}]),
    item("function_call", name="exec_command", call_id="a", arguments='{"cmd": "pytest"}'),
    item("custom_tool_call", name="apply_patch", call_id="b", input=PATCH),
    token_count(100, 10),
    item("function_call_output", call_id="a", output="Wall time: 1 seconds\nProcess exited with code 2\nOutput:\nno"),
    item("custom_tool_call_output", call_id="b", output='{"output":"Done","metadata":{"exit_code":0}}'),
    token_count(100, 10),
    item("web_search_call", status="completed", action={"type": "search", "query": "pytest"}),
    item("message", role="assistant", content=[{"type": "output_text", "text": "Fixed"}]),
    screen("agent_message", message="Fixed"),
    token_count(250, 15),
    screen("task_complete"),
)


def v0(number, source, **fields):
    return {"id": number, "timestamp": time(number), "source": source, **fields}


_REPLY = response(
    "r1", 100, "Looking", function("a", "execute_bash", command="ls"), function("b", "browser", code="go")
)
_FIRST = {"function_name": "execute_bash", "tool_call_id": "a", "model_response": _REPLY}
_SECOND = {"function_name": "browser", "tool_call_id": "b", "model_response": _REPLY}
OPENHANDS_V0 = [
    v0(0, "user", action="message", args={"content": "Fix it"}),
    v0(1, "user", action="recall", args={"query": "Fix it"}),
    v0(2, "agent", action="run", args={"command": "ls", "hidden": False}, tool_call_metadata=_FIRST),
    v0(3, "agent", observation="run", cause=2, content="no", extras={"metadata": {"exit_code": 2}}),
    v0(4, "agent", action="browse_interactive", args={}, tool_call_metadata=_SECOND),
    v0(5, "agent", observation="browse", cause=4, content="A page", extras={"screenshot": BASE64}),
    v0(6, "agent", action="delegate", args={"agent": "Browser", "inputs": {"task": "Look"}}),
    v0(7, "agent", action="read", args={"path": "a.py"}),
    v0(8, "agent", observation="read", cause=7, content="ERROR: no such file", extras={}),
    v0(9, "agent", observation="delegate", content="Nothing", extras={}),
]


def v1(number, kind, source="agent", **fields):
    return {"id": f"e{number}", "timestamp": time(number), "source": source, "kind": kind, **fields}


def v1_action(number, call_id, reply):
    call = {"id": call_id, "name": "terminal", "arguments": '{"command": "ls"}'}
    return v1(number, "ActionEvent", action={}, tool_call_id=call_id, tool_call=call, llm_response_id=reply)


_USAGE = {"prompt_tokens": 100, "completion_tokens": 5, "cache_read_tokens": 40, "response_id": "r1"}
V1_STATS = {"usage_to_metrics": {"agent": {"accumulated_token_usage": _USAGE, "token_usages": [_USAGE]}}}
OPENHANDS_V1 = [
    v1(0, "SystemPromptEvent", system_prompt={"type": "text", "text": "Be brief"}),
    v1(1, "MessageEvent", "user", llm_message=message("user", [{"type": "text", "text": "Fix it"}])),
    v1_action(2, "a", "r1"),
    v1_action(3, "b", "r1"),
    v1(4, "ObservationEvent", tool_call_id="a", observation={"content": "no", "is_error": False, "exit_code": 1}),
    v1(5, "UserRejectObservation", tool_call_id="b", rejection_reason="Not now"),
    v1(6, "ConversationStateUpdateEvent", key="stats", value=V1_STATS),
]

SWE_AGENT = {
    "trajectory": [
        {"thought": "Look", "action": "open a.py\n", "observation": "[File: a.py]\n1:keep\n2:old\n", "state": "{}"},
        {"thought": "", "action": "edit 2:2\nnew\nend_of_edit\n", "observation": "", "state": {"open_file": "a.py"}},
        {"thought": "", "action": "find_file b.py", "observation": "None", "execution_time": 0.25},
    ],
    "history": [
        message("system", "Be brief"),
        message("user", "An example", is_demo=True),
        message("user", "Solve this.\nISSUE:\nFix it\n\nINSTRUCTIONS:\nRun the tests."),
        message("assistant", "", action="find_file b.py", tool_calls=[function("c", "find_file", file_name="b.py")]),
    ],
    "info": {
        "exit_status": "submitted",
        "submission": "diff --git a/a.py b/a.py\n",
        "model_stats": {"tokens_sent": 300, "tokens_received": 9},
    },
}


def mini(version, *messages):
    prompt = message("user", "<pr_description>\nFix it\n</pr_description>\nRun the tests.")
    info = {"exit_status": "Submitted", "submission": "diff --git a/a.py b/a.py\n"}
    return {"trajectory_format": f"mini-swe-agent-{version}", "info": info, "messages": [prompt, *messages]}


MINI_V1 = mini(
    "1",
    message("assistant", "```bash\nls\n```\n```bash\npwd\n```", extra={"response": response("r1", 10, "")}),
    message("user", "Give exactly one action."),
    message("assistant", "Look\n```bash\nls\n```", extra={"response": response("r2", 20, "")}),
    message("user", "<returncode>2</returncode>\n<output>\nno\n</output>"),
)
MINI_V2 = mini(
    "1.1",
    message("assistant", None, tool_calls=[function("a", "bash", command="ls")], extra={"timestamp": 1750000000.5}),
    message(
        "tool", "<returncode>0</returncode>\n<output>\n</output>", tool_call_id="a", extra={"timestamp": 1750000002}
    ),
    message("assistant", None, tool_calls=[function("b", "bash", command="submit")]),
    message("exit", "diff"),
)


def atif_step(calls, results, **fields):
    tool_calls = [{"tool_call_id": key, "function_name": name, "arguments": {}} for key, name in calls.items()]
    return {"source": "agent", "message": "", "tool_calls": tool_calls, "observation": {"results": results}, **fields}


_SERIALISED = json.dumps({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}})
ATIF = {
    "schema_version": "ATIF-v1.7",
    "session_id": "trial",
    "agent": {"name": "agent", "model_name": "gpt-4o"},
    "steps": [
        {"source": "user", "message": "You are an agent.\nTask Description:\nFix it\n\nCurrent terminal state:\n$"},
        atif_step(
            {"a": "Read", "b": "Task"},
            [
                {"source_call_id": "b", "content": "Nothing", "subagent_trajectory_ref": [{"trajectory_id": "sub"}]},
                {"content": _SERIALISED + '\n\n[metadata] {"type": "image"}'},
            ],
            metrics={"prompt_tokens": 100, "completion_tokens": 5},
        ),
        atif_step({"c": "bash_command", "d": "bash_command"}, [{"content": "$ ls"}]),
    ],
    "subagent_trajectories": [
        {
            "trajectory_id": "sub",
            "steps": [
                atif_step({"a": "Read"}, [], is_copied_context=True),
                atif_step({"s": "Bash"}, [{"content": "no"}], extra={"tool_result_is_error": True}),
            ],
        }
    ],
}

OPENAI = [
    message("system", "Be brief"),
    message("user", [{"type": "text", "text": "Fix it"}, {"type": "image_url", "image_url": {"url": IMAGE}}]),
    message("assistant", None, tool_calls=[function("a", "bash", command="ls"), function("b", "lookup", city="北京")]),
    message("tool", "Error: no such city", tool_call_id="b"),
    message("tool", "a.py", tool_call_id="a"),
    message("assistant", "Fixed", tool_calls=None),
]
ANTHROPIC = {
    "model": "claude-sonnet-4-5",
    "system": [{"type": "text", "text": "Be brief"}],
    "messages": [
        message("user", "Fix it"),
        message(
            "assistant",
            [
                {"type": "thinking", "thinking": "Search first"},
                {"type": "server_tool_use", "id": "a", "name": "web_search", "input": {"query": "fix"}},
                {"type": "web_search_tool_result", "tool_use_id": "a", "content": [{"title": "A fix", "url": "u"}]},
                {"type": "tool_use", "id": "b", "name": "bash", "input": {"command": "ls"}},
            ],
        ),
        message("user", [{"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": True}]),
    ],
    "response": message(
        "assistant", "Fixed", usage={"input_tokens": 1, "cache_read_input_tokens": 9, "output_tokens": 2}
    ),
}

CAST_V2 = (
    {"version": 2, "width": 80, "height": 24},
    [0.5, "o", "Password: "],
    [1.0, "i", "hunter2"],
    [1.5, "o", "\r\n"],
    [2.0, "r", "100x30"],
    [2.5, "o", "\x1b[32mok"],
)
CAST_V3 = (
    {"version": 3, "term": {"cols": 80, "rows": 24}, "timestamp": 1750000000},
    *([0.5, *line[1:]] for line in CAST_V2[1:]),
    [0.5, "x", "1"],
)


def manus(second, name, kind, **fields):
    return {"id": name, "type": kind, "timestamp": 1750000000000 + second * 1000, **fields}


_SHELL = {"terminal": {"command": "ls", "output": ["$ ls", "a.py"]}}
_EDIT = {"textEditor": {"action": "update", "path": "a.py", "oldContent": "old\n", "content": "new\n"}}
MANUS_EVENTS = [
    manus(0, "m0", "chat", sender="user", content="Fix it"),
    manus(1, "m1", "sandboxUpdate", status="running", vncUrl="https://sandbox.invalid/vnc"),
    manus(2, "m2", "toolUsed", tool="terminal", actionId="a", status="start"),
    manus(3, "m2", "toolUsed", tool="terminal", actionId="a", status="success", detail=_SHELL),
    manus(4, "m3", "toolUsed", tool="text_editor", actionId="b", status="success", detail=_EDIT),
    manus(5, "m4", "toolUsed", tool="browser", actionId="c", status="error", description="Timed out"),
    manus(6, "m5", "statusUpdate", agentStatus="stopped"),
    manus(7, "m6", "toolUsed", tool="suggestion", actionId="d", status="success"),
]
MANUS = {"data": {"id": "task", "title": "A fix", "segments": [{"events": MANUS_EVENTS}]}}

LOGS = {
    "codex": CODEX,
    "openhands-v0": OPENHANDS_V0,
    "openhands-v1": OPENHANDS_V1,
    "swe-agent": SWE_AGENT,
    "mini-v1": MINI_V1,
    "mini-v2": MINI_V2,
    "atif": ATIF,
    "openai": OPENAI,
    "anthropic": ANTHROPIC,
    "cast-v2": CAST_V2,
    "cast-v3": CAST_V3,
    "manus": MANUS,
    **TRACES,
    **AGENT_LOGS,
}
