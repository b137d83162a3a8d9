"""Each framework's wrapping is taken off, so that a run shows what the model and the tools exchanged."""

import json

import pytest

from runreel.otlp.arrivals import arrival_of
from runreel.otlp.revising import Transcript
from runreel.otlp.spans import spans_in
from tests.runreel.otlp.runs import PROMPT, REQUEST
from tests.runreel.otlp.spans import agent, answered, document, model, span, tool

ARGUMENTS = {"city": "Oslo"}
NAMED = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"}


def events_of(*spans, scope="", wanted="toolUsed"):
    sent = document(*spans)
    sent["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": scope}
    return [event for event in translate(sent) if event["type"] == wanted]


def translate(sent):
    return Transcript("run").revise(map(arrival_of, spans_in(sent))).events


def span_event(name, **fields):
    return {
        "name": name,
        "attributes": [{"key": k, "value": {"stringValue": json.dumps(v)}} for k, v in fields.items()],
    }


def tool_message(failed):
    fields = {"content": "wet", "type": "tool", "tool_call_id": "c1", "status": "error" if failed else "success"}
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", "ToolMessage"], "kwargs": fields}


def openllmetry(failed):
    given = {"input_str": str(ARGUMENTS), "tags": [], "inputs": ARGUMENTS, "kwargs": {"color": "green"}}
    returned = {"output": tool_message(failed), "kwargs": {"color": "green"}}
    return span(1, 0, 0, 5, NAMED | {"traceloop.entity.input": given, "traceloop.entity.output": returned})


def llamaindex(failed):
    returned = {
        "blocks": [{"text": "wet"}],
        "tool_name": "weather",
        "raw_input": {},
        "raw_output": 1,
        "is_error": failed,
    }
    return span(1, 0, 0, 5, NAMED | {"input.value": {"kwargs": ARGUMENTS}, "output.value": returned})


def strands(failed):
    events = [
        span_event("gen_ai.tool.message", content=ARGUMENTS),
        span_event("gen_ai.choice", message=[{"text": "wet"}]),
    ]
    return span(1, 0, 0, 5, NAMED | {"gen_ai.tool.status": "error" if failed else "success"}, events=events)


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("framework", [openllmetry, llamaindex, strands])
def test_a_tools_arguments_result_and_outcome(framework, failed):
    [step] = events_of(framework(failed))
    assert (step["arguments"], step["result"], step["status"]) == (ARGUMENTS, "wet", "error" if failed else "success")


@pytest.mark.parametrize(("scope", "result"), [("gcp.vertex.agent", "wet"), ("mine", {"result": "wet"})])
def test_only_googles_wrapper_is_taken_off_a_result(scope, result):
    [step] = events_of(span(1, 0, 0, 5, tool("weather", "c1", {"result": "wet"})), scope=scope)
    assert step["result"] == result


@pytest.mark.parametrize(("provider", "sent"), [("anthropic", "wet"), ("gemini", {"result": "wet"})])
def test_googles_results_are_kept_as_each_provider_was_sent_them(provider, sent):
    call = model([PROMPT, REQUEST, answered("c1", {"result": "wet"})], REQUEST) | {"gen_ai.provider.name": provider}
    [event] = events_of(span(1, 0, 0, 5, call), scope="gcp.vertex.agent", wanted="llmCall")
    assert event["messages"][-1]["content"] == sent


def test_a_call_that_is_repeated_as_text_is_no_message():
    repeated, other = ({"type": "text", "content": json.dumps({"type": "tool_use", "id": i})} for i in ("c1", "c2"))
    reply = REQUEST | {"parts": [repeated, other, *REQUEST["parts"]]}
    said = events_of(span(1, 0, 0, 5, model([PROMPT], reply)), wanted="chat")
    assert [event["content"] for event in said] == ["Weather in Oslo?", other["content"]]


def test_building_a_request_is_no_model_call():
    kind = {"openinference.span.kind": "LLM", "llm.model_name": "m", "output.value": {"messages": ["ChatMessage()"]}}
    spans = span(1, 0, 0, 5, kind, "OpenAI._prepare_chat_with_tools"), span(2, 0, 6, 9, model([PROMPT], REQUEST))
    assert [event["spanId"] for event in events_of(*spans, wanted="llmCall")] == [spans[1]["spanId"]]


def test_autogens_words_and_results_are_outside_its_messages():
    def call(prefix):
        fields = {"id": "c1", "function.name": "weather", "function.arguments": ARGUMENTS}
        return {f"{prefix}.message.tool_calls.0.tool_call.{name}": value for name, value in fields.items()}

    attributes = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "assistant",
        **call("llm.input_messages.0"),
        "llm.input_messages.0.thought": "Looking.",
        "llm.input_messages.1.message.role": "function",
        "llm.input_messages.1.function.0": {"name": "weather", "content": "wet", "call_id": "c1", "is_error": True},
        **call("llm.output_messages.0"),
        "output.value": {"content": [], "thought": "Once more."},
    }
    [event] = events_of(span(1, 0, 0, 5, attributes), wanted="llmCall")
    assert [(each["role"], each["content"]) for each in event["messages"]] == [
        ("assistant", "Looking."),
        ("tool", "wet"),
    ]
    assert [each["content"] for each in events_of(span(1, 0, 0, 5, attributes), wanted="chat")] == ["Once more."]
    assert events_of(span(1, 0, 0, 5, attributes))[0]["status"] == "error"


def test_of_two_spans_for_a_tool_the_step_is_the_one_that_failed():
    spans = [
        span(1, 9, 0, 5, model([PROMPT], REQUEST)),
        span(2, 9, 6, 9, tool("weather", None, "down", city="Oslo")),
        span(3, 2, 7, 8, NAMED | {"gen_ai.tool.call.id": "c1"}, error="down"),
    ]
    start, end = events_of(*spans)
    assert (start["arguments"], end["status"], end["errorMsg"]) == (ARGUMENTS, "error", "down")


def test_a_tool_that_pauses_and_runs_again_is_one_step_though_only_its_end_has_the_id():
    raised = [{"name": "exception", "attributes": {"exception.type": "langgraph.errors.GraphInterrupt"}}]
    spans = [
        span(1, 9, 0, 5, model([PROMPT], REQUEST)),
        span(2, 9, 6, 9, NAMED | {"input.value": ARGUMENTS}, events=raised),
        span(3, 9, 20, 30, tool("weather", "c1", city="Oslo")),
    ]
    steps = [(event["actionId"], event["status"]) for event in events_of(*spans)]
    assert steps == [("c1", "start"), ("c1", "waiting"), ("c1", "success")]


def test_an_agent_that_is_called_as_a_tool_is_that_step():
    inner = {"openinference.span.kind": "AGENT", "output.value": "wet"}
    spans = [
        span(9, 0, 0, 50, agent("main")),
        span(1, 9, 0, 5, model([PROMPT], REQUEST)),
        span(2, 9, 6, 30, inner, "weather.run"),
        span(3, 2, 7, 8, tool("lookup", "c2")),
    ]
    _, lookup, end = events_of(*spans)
    assert (lookup["agentId"], lookup["parentActionId"]) == ("weather", "c1")
    assert (end["actionId"], end["status"], end["content"], end.get("agentId")) == ("c1", "success", "wet", None)


def test_what_a_framework_passes_to_a_tool_is_no_argument():
    given = {"kwargs": ARGUMENTS | {"ctx": "<workflows.Context object at 0x7f21>"}}
    assert events_of(span(1, 0, 0, 5, NAMED | {"input.value": given}))[0]["arguments"] == ARGUMENTS


def test_a_reply_and_its_cache_are_found_in_the_raw_output():
    words = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Rain."}]}
    used = {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 1}
    in_repr = {"role": "assistant", "content": "Rain.", "raw": "Chat(usage=Usage(Details(cached_tokens=4)))"}
    for raw in ([{"object": "response", "output": [words], "usage": used}], in_repr):
        call = span(1, 0, 0, 5, {"openinference.span.kind": "LLM", "llm.token_count.prompt": 9, "output.value": raw})
        assert [event["content"] for event in events_of(call, wanted="chat")] == ["Rain."]
        assert events_of(call, wanted="llmCall")[0]["usage"]["cacheReadTokens"] == 4
