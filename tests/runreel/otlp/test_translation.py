import json
import random

import pytest

from runreel.otlp.spans import resources_in
from tests.running import CORPUS, needs_corpus
from tests.runreel.otlp.spans import (
    agent,
    answered,
    asked,
    chats,
    document,
    figures,
    model,
    post,
    said,
    span,
    tool,
    trace_id,
    usage,
)

TRACE = trace_id()
PROMPT, REQUEST = said("user", "Weather in Oslo?"), asked("c1", "weather", city="Oslo")


def weather_run(call_id="c1", with_tool_span=True):
    """The first call is on three nested spans, the second has the same usage, and the agent sums both."""
    spans = [
        span(1, 0, 0, 100, agent("main") | usage(20, 4) | {"gen_ai.conversation.id": "run"}),
        span(2, 1, 10, 32, {"gen_ai.request.model": "m", **usage(10, 2)}, "call_llm"),
        span(3, 2, 11, 31, {"gen_ai.operation.name": "generate_content", **usage(10, 2)}, "generate"),
        span(4, 3, 12, 30, model([PROMPT], REQUEST), "chat"),
        span(5, 1, 60, 90, model([PROMPT, REQUEST, answered("c1", "down")], said("assistant", "No idea.")), "chat"),
        span(6, 4, 13, 29, {"http.method": "POST"}, "POST"),
    ]
    return spans + [span(7, 1, 40, 50, tool("weather", call_id, city="Oslo"), error="down")] * with_tool_span


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("call_id", "with_tool_span"), [("c1", True), (None, True), (None, False)])
def test_any_order_and_any_repeat_give_the_same_replay(creator, seed, call_id, with_tool_span):
    spans = weather_run(call_id, with_tool_span)
    for one in random.Random(seed).sample(spans * 2, len(spans) * 2) if seed else ():
        post(creator, one)
    post(creator, *spans)
    assert figures(creator, "run") == (2, 1, int(with_tool_span), 20, 4)
    assert chats(creator, "run") == [("user", "Weather in Oslo?"), ("assistant", "No idea.")]
    assert {event["spanId"] for event in creator.events()} == {one["spanId"] for one in spans}
    [session] = creator.project.sessions.all()
    assert (session.status, session.title) == ("stopped", "Weather in Oslo?")


def test_plumbing_is_folded_and_keeps_its_attributes(creator):
    post(creator, *weather_run())
    events = creator.events()
    assert events[0]["content"] == "Weather in Oslo?"
    [plumbing] = [event for event in events if event.get("name") == "POST"]
    assert (plumbing["folded"], plumbing["attributes"]) == (True, {"http.method": "POST"})


def test_parallel_calls_with_equal_usage_all_count(creator):
    calls = [span(n, 1, n, 50 - n, model([said("user", f"q{n}")], said("assistant", "a")), "chat") for n in (2, 3, 4)]
    post(creator, *calls, span(1, 0, 0, 60, error="gave up"))
    assert figures(creator, TRACE) == (3, 0, 0, 30, 6)
    assert creator.read(f"/api/session/{TRACE}")["status"] == "error"


def test_a_call_id_that_is_used_again_is_a_new_call(creator):
    history = [PROMPT]
    for turn in range(3):
        post(creator, span(10 + turn, 1, turn * 100, turn * 100 + 10, model(history, REQUEST)))
        post(creator, span(20 + turn, 1, turn * 100 + 20, turn * 100 + 30, tool("weather", "c1", city="Oslo")))
        history = [*history, REQUEST, answered("c1", "done")]
    assert [step["status"] for step in creator.steps(TRACE)] == ["success"] * 3


def test_a_conversation_runs_again_with_each_trace(creator):
    named = {"session.id": "run"}
    for trace in (1, 2):
        start = trace * 100
        post(creator, span(2, 1, start, start + 10, model([PROMPT], said("assistant", "Rain")) | named, trace=trace))
        assert creator.read("/api/session/run")["status"] == "running"
        post(creator, span(1, 0, start, start + 20, trace=trace))
        assert creator.read("/api/session/run")["status"] == "stopped"
    assert figures(creator, "run") == (2, 0, 0, 20, 4)


@pytest.mark.parametrize("code", [2, 2.0, "2", "STATUS_CODE_ERROR"])
def test_a_failure_in_any_spelling(creator, code):
    post(creator, span(1, 0, 0, 5, tool("weather"), status={"code": code}))
    assert figures(creator, TRACE)[1:3] == (1, 1)


@pytest.mark.parametrize(("duration", "statuses"), [(5, ["success"]), (5000, ["start", "success"])])
def test_a_slow_tool_is_seen_running(creator, duration, statuses):
    post(creator, span(1, 0, 0, duration, tool("weather", city="Oslo")))
    events = creator.events(TRACE, type="toolUsed")
    assert ([event["status"] for event in events], events[0]["arguments"]) == (statuses, {"city": "Oslo"})


def test_the_same_words_said_twice_show_twice(creator):
    again, reply = said("user", "Go on"), said("assistant", "More")
    post(creator, span(2, 1, 0, 10, model([again], reply)), span(3, 1, 20, 30, model([again, reply, again], reply)))
    assert chats(creator, TRACE) == [("user", "Go on"), ("assistant", "More")] * 2


@pytest.mark.parametrize("one_by_one", [False, True])
def test_an_agent_inside_a_tool_is_a_subagent(creator, one_by_one):
    spans = [
        span(2, 1, 1, 10, model([PROMPT], asked("c1", "delegate"))),
        span(5, 4, 22, 30, model([said("user", "Look it up")], said("assistant", "Rain"))),
        span(6, 4, 31, 35, tool("lookup", "c2")),
        span(4, 3, 21, 40, agent("researcher")),
        span(3, 1, 20, 41, tool("delegate", "c1")),
        span(1, 0, 0, 50, agent("main")),
    ]
    for group in [[one] for one in spans] if one_by_one else [spans]:
        post(creator, *group)
    latest = {event["id"]: event for event in creator.events(TRACE)}.values()
    owners = {e["content"]: (e.get("agentId"), e.get("parentActionId")) for e in latest if e["type"] == "chat"}
    subagent = ("researcher", "c1")
    assert owners == {"Weather in Oslo?": (None, None), "Look it up": subagent, "Rain": subagent}
    assert figures(creator, TRACE) == (2, 2, 0, 20, 4)


@pytest.mark.parametrize(
    ("inputs", "outputs", "tokens"),
    [
        ("llm.input_messages.{}.message", "llm.output_messages.0.message", "llm.token_count.prompt"),
        ("gen_ai.prompt.{}", "gen_ai.completion.0", "gen_ai.usage.prompt_tokens"),
    ],
)
def test_numbered_messages_are_read_in_numeric_order(creator, inputs, outputs, tokens):
    attributes = {tokens: 7, f"{outputs}.content": "Bye"}
    for number in sorted(range(11), key=str):
        prefix = inputs.format(number)
        attributes |= {f"{prefix}.role": ("user", "assistant")[number % 2], f"{prefix}.content": f"m{number}"}
    post(creator, span(1, 0, 0, 5, attributes))
    assert chats(creator, TRACE) == [("user", "m10"), ("assistant", "Bye")]
    assert figures(creator, TRACE) == (1, 0, 0, 7, None)


def test_lines_of_documents_import_once(creator):
    lines = "\n".join(json.dumps(document(one)) for one in weather_run()[::-1])
    first, second = (creator.send("POST", "/api/import", lines).json() for _ in range(2))
    assert (first["format"], first["warnings"], second["accepted"]) == ("OTLP/JSON", [], 0)
    assert figures(creator, "run") == (2, 1, 1, 20, 4)


@needs_corpus
@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("name", ["genai-adk-tempo-export", "openinference-langchain-rag", "openinference-smolagents"])
@pytest.mark.slow
def test_real_traces_as_files_and_shuffled(creator, name, seed):
    data = (CORPUS / f"otlp/{name}.json").read_bytes()
    expected = json.loads((CORPUS / "expected.json").read_bytes())[f"otlp/{name}.json"]
    parsed = json.loads(data)
    groups = [group for each in (parsed if isinstance(parsed, list) else [parsed]) for group in resources_in(each)]
    scopes = [scope for group in groups for scope in group.get("scopeSpans") or group["instrumentationLibrarySpans"]]
    spans = [one for scope in scopes for one in scope["spans"]]
    if seed is None:
        assert creator.send("POST", "/api/import", data).json()["warnings"] == []
    for one in random.Random(seed).sample(spans, len(spans)) if seed else ():
        post(creator, one)
    [session] = creator.project.sessions.all()
    names = ("tool_calls", "failed_tool_calls", "input_tokens", "output_tokens")
    assert figures(creator, session.id)[1:] == tuple(expected[name] or 0 for name in names)
    events = creator.events(session.id)
    first = next(event for event in events if not event.get("folded") and event["type"] != "statusUpdate")
    assert first["sender"] == "user"
    assert (expected["first_user_text"] or "what was meta's revenue") in first["content"]
    assert (expected["first_user_text"] or "") in session.title
    assert (len({event["spanId"] for event in events}), session.status) == (len(spans), "stopped")
