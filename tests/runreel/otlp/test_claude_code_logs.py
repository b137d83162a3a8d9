import json

import pytest

from tests.runreel.otlp.log_records import post_logs, record, warning_codes
from tests.runreel.otlp.spans import chats, figures, post, span


def event(time, name, turn="one", **attributes):
    common = {"session.id": "run", "prompt.id": turn, "event.name": name}
    return record(time, body=f"claude_code.{name}", attributes=common | attributes)


def request(time, request_id, **fields):
    tokens = {"input_tokens": "7", "cache_read_tokens": 100, "cache_creation_tokens": 20, "output_tokens": 5}
    return event(
        time, "api_request", model="m", request_id=request_id, duration_ms=80, cost_usd=0.25, **tokens | fields
    )


MCP = json.dumps({"mcp_server_name": "notes", "mcp_tool_name": "find"})
RUN = [
    event(0, "hook_registered"),
    event(10, "user_prompt", prompt="Go on"),
    request(100, "r1"),
    event(110, "tool_decision", tool_name="Bash", tool_use_id="a", decision="accept"),
    event(150, "tool_result", tool_name="Bash", tool_use_id="a", success="true", duration_ms="30", tool_input='{"c'),
    event(160, "tool_result", tool_name="mcp_tool", success="false", error="Gone", tool_parameters=MCP),
    event(170, "tool_decision", tool_name="Write", tool_use_id="b", decision="reject", source="user_reject"),
    event(200, "api_error", model="m", error="Overloaded", duration_ms=10),
    request(300, "r2"),
    event(301, "assistant_response", response="Done.", query_source="repl_main_thread"),
    event(302, "assistant_response", response="A title", query_source="generate_session_title"),
    event(400, "user_prompt", "two", prompt="Go on"),
]


@pytest.mark.parametrize("requests", [[RUN], [[one] for one in reversed(RUN)]], ids=["at once", "backwards"])
def test_a_run_is_read_once(creator, requests):
    for some in requests:
        post_logs(creator, *some)
    session = creator.read("/api/session/run")
    assert figures(creator, "run") == (3, 3, 2, 254, 10)
    assert (session["stats"]["costUsd"], session["title"]) == (0.5, "Go on")
    assert chats(creator, "run") == [("user", "Go on"), ("assistant", "Done."), ("user", "Go on")]
    assert [(each["tool"], each.get("errorMsg")) for each in creator.events() if each["type"] == "toolUsed"] == [
        ("terminal", None),
        ("mcp__notes__find", "Gone"),
        ("text_editor", "Permission was refused (user_reject)."),
    ]
    assert warning_codes(creator, "run") == ["claude-code-telemetry"]

    post_logs(creator, *RUN)
    assert creator.read("/api/session/run") == session


def test_what_it_leaves_out_is_no_message_and_names_the_setting(creator):
    post_logs(creator, event(0, "user_prompt", prompt="<REDACTED>"), event(1, "telepathy"))
    assert chats(creator, "run") == []
    details, unknown = creator.read("/api/session/run")["warnings"]
    assert ("OTEL_LOG_USER_PROMPTS=1" in details["message"], unknown["code"]) == (True, "unknown-record")


def test_its_own_span_for_a_request_is_the_same_call(creator):
    post_logs(creator, request(100, "r1"))
    post(creator, span(1, 0, 15, 95, {"session.id": "run", "gen_ai.request.model": "m", "gen_ai.response.id": "r1"}))
    assert figures(creator, "run") == (1, 0, 0, 127, 5)
