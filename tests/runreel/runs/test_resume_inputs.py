"""Where a model call's input is recorded, a resume is that input and what followed."""

import json

import pytest

from runreel import EventRecorder, rebuild_request
from runreel.analysis.resuming import survey
from runreel.analysis.resuming.request import Resumption
from tests.people import chat, data_uri, png, tool
from tests.runreel.otlp import spans
from tests.runreel.runs.rules import CHECKS, check_every_cut
from tests.runreel.runs.test_resume import write_log

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"name": "weather", "description": "Looks outside."}
TOOLS = [{"type": "function", "function": WEATHER | {"parameters": SCHEMA}}]


def says(role, content):
    return {"role": role, "content": content}


def asks(call_id, content=None, name="weather"):
    function = {"name": name, "arguments": '{"city": "Oslo"}'}
    return says("assistant", content) | {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}


def answers(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def model(call_id, messages, output, **fields):
    return {"type": "llmCall", "callId": call_id, "model": "m", "messages": messages, "output": output, **fields}


OPENING = [says("system", "You forecast the weather."), says("user", "Rain in Oslo?")]
SECOND = [*OPENING, asks("a"), answers("a", "rain")]
ANSWER = says("assistant", "It rains, so bring a coat along.")
# The framework wraps the step's arguments and result, which the model never saw so.
RUN = [
    chat("Rain in Oslo?"),
    model("1", OPENING, asks("a")),
    tool("start", "a", "weather", arguments={"kwargs": {"city": "Oslo"}}),
    tool("success", "a", "weather", result={"artifact": None, "content": "rain"}),
    model("2", SECOND, ANSWER["content"]),
]


@pytest.fixture
def resume(creator, tmp_path):
    """From a file, once the server has been seen to give the same."""

    def resume(*events, **query):
        log = write_log(tmp_path, *events)
        creator.send("POST", "/api/import", log.read_bytes())
        from_file = rebuild_request(log, query.get("upto"), query.get("format", "openai"))
        assert Resumption(**creator.read("/api/session/run/messages", **query)) == from_file
        return from_file

    return resume


def test_it_is_the_last_input_and_its_reply(resume):
    assert resume(*RUN) == Resumption([*SECOND, ANSWER], [], model="m")


def test_a_result_is_given_as_the_next_call_was_sent_it_but_not_before_it_came(resume):
    assert resume(*RUN, upto=4).messages == SECOND
    assert "interrupted" in resume(*RUN, upto=3).messages[-1]["content"]


def test_a_cut_can_be_at_a_message(resume):
    later = [*SECOND, ANSWER, says("user", "And Bergen?")]
    assert resume(*RUN, chat("And Bergen?"), model("3", later, "Also."), upto=6).messages == later


@pytest.mark.parametrize(
    "aside",
    [
        [says("system", "Write a title for this chat."), says("user", "Rain in Oslo?")],
        [*SECOND, ANSWER, says("user", "Grade the answer above from 1 to 5.")],
        [says("user", "Name a colour.")],
    ],
    ids=["title", "grader", "unrelated"],
)
def test_a_side_call_is_passed_over(resume, aside):
    resumed = resume(*RUN, model("3", aside, "Blue", model="small"))
    assert (resumed.messages, resumed.model) == ([*SECOND, ANSWER], "m")
    assert resumed.warnings == ["Later model calls taken for side calls, such as for a title, and passed over: 1."]


def test_a_router_and_a_subagent_are_passed_over(resume):
    router = model("0", [says("system", "Route the request."), OPENING[1]], "weather")
    child = model("c", [says("user", "Look outside.")], "Wet.", agentId="child", parentActionId="a")
    assert resume(RUN[0], router, *RUN[1:3], child, RUN[3], upto=6).messages[:3] == SECOND[:3]


def test_an_input_that_was_cut_short_is_passed_over(resume):
    resumed = resume(*RUN[:-1], model("2", [OPENING[0], answers("a", "ra")], ANSWER["content"], inputCut=True))
    assert [*resumed.messages[:3], resumed.messages[-1]] == [*SECOND[:3], ANSWER]
    assert "rain" in resumed.messages[3]["content"]


def test_a_cut_before_the_first_call_has_its_prompt_and_tools_and_none_of_its_words(resume):
    resumed = resume(RUN[0], model("1", OPENING, asks("a"), tools=TOOLS), *RUN[2:], upto=1)
    assert (resumed.messages, resumed.tools, resumed.model) == (OPENING, TOOLS, "m")
    assert "those of its first call" in resumed.warnings[0]


@pytest.mark.parametrize("upto", [4, 5])
def test_a_failed_steps_result_is_flagged_though_its_input_could_not(resume, upto):
    failed = tool("error", "a", "weather", errorMsg="No window")
    resumed = resume(*RUN[:3], failed, RUN[4], upto=upto, format="anthropic")
    assert resumed.messages[2]["content"] == [
        {"type": "tool_result", "tool_use_id": "a", "content": "rain", "is_error": True}
    ]


def test_a_prompt_and_tools_that_the_sender_cut_short_are_warned_of(resume):
    resumed = resume(RUN[0], model("1", OPENING, "Yes.", tools=[json.dumps(TOOLS[0])[:60]], inputCut=True))
    assert resumed.tools is None
    _, cut_short, left_out = resumed.warnings
    assert "the sender cut short" in cut_short
    assert left_out.endswith("left out: weather.")


def test_after_a_handoff_the_prompt_and_tools_are_the_new_agents(resume):
    triage = [says("system", "You pass requests on."), OPENING[1]]
    handed = [*OPENING, asks("t", name="transfer"), answers("t", "done")]
    first = model("1", triage, handed[2], tools=[{"name": "transfer"}, {"name": "refuse"}])
    resumed = resume(first, tool("success", "t", "transfer", result="done"), model("2", handed, "Yes.", tools=TOOLS))
    assert (resumed.messages, resumed.tools) == ([*handed, says("assistant", "Yes.")], TOOLS)


def test_words_and_calls_that_telemetry_lists_apart_are_one_turn(resume):
    apart = [*OPENING, says("assistant", "Looking."), asks("a"), answers("a", "rain")]
    assert resume(model("1", apart, "Yes.")).messages[2] == asks("a", "Looking.")


def test_it_says_so_if_the_model_was_sent_its_steps_as_text(resume):
    as_text = [*OPENING, says("user", "Observation: rain")]
    resumed = resume(*RUN[:-1], model("2", as_text, asks("b")), tool("success", "b", "weather", result="more"))
    assert resumed.messages == [*as_text, asks("b"), answers("b", "more")]
    assert ["no tool calls" in resumed.warnings[0], "plain text" in resumed.warnings[1]] == [True, True]


def test_a_part_that_is_left_out_is_warned_of_and_a_setting_that_says_nothing_is_not(resume):
    asked = says("user", [{"type": "text", "text": "Rain?"}, {"type": "hologram", "frames": 3}])
    resumed = resume(model("1", [asked], "No.", parameters={"maxRetries": 2, "metadata": {}}))
    assert resumed.messages[0] == says("user", "Rain?")
    assert resumed.warnings == ["Messages with parts of a kind that this form has no place for, which are left out: 1."]


def test_a_stored_image_is_given_back_inside_its_message(creator):
    url = data_uri(png((64, 64)))
    shown = says("user", [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {"url": url}}])
    creator.record(model("1", [shown], "No."))
    assert url not in json.dumps(creator.events())
    assert creator.read("/api/session/run/messages")["messages"][0] == shown


def test_a_span_that_turns_out_to_be_the_same_call_is_not_resumed_twice(creator):
    call = spans.model([spans.said("user", "Rain?")], spans.said("assistant", "Yes."))
    spans.post(creator, spans.span(2, 1, 1, 8, call))
    spans.post(creator, spans.span(1, None, 0, 9, call))
    messages = creator.read(f"/api/session/{spans.trace_id()}/messages")["messages"]
    assert messages == [says("user", "Rain?"), says("assistant", "Yes.")]


@pytest.fixture
def recorded(tmp_path):
    """A recorder's log, in which later calls only refer to the first one's messages, tools and parameters."""
    parameters = {"temperature": 0.2, "max_tokens": 50, "tool_choice": "required", "logprobs": True}
    with EventRecorder("run", folder=tmp_path) as recorder:
        sent = list(OPENING)
        for number in range(8):
            with recorder.model_call("m", sent, tools=TOOLS, parameters=parameters) as reply:
                reply.tool_calls = [{"id": f"c{number}", "name": "weather", "args": {"city": "Oslo"}}]
            with recorder.tool("weather", {"city": "Oslo"}, call_id=f"c{number}") as step:
                step.result = f"{number} mm"
            sent += [asks(f"c{number}"), answers(f"c{number}", step.result)]
    return recorder.path, sent


GEMINI_CONFIG = {"temperature": 0.2, "maxOutputTokens": 50}
REQUESTS = {
    "openai": (TOOLS, {"temperature": 0.2, "max_tokens": 50, "tool_choice": "required", "logprobs": True}),
    "responses": (
        [{"type": "function", **WEATHER, "parameters": SCHEMA, "strict": False}],
        {"temperature": 0.2, "max_output_tokens": 50, "tool_choice": "required"},
    ),
    "anthropic": (
        [WEATHER | {"input_schema": SCHEMA}],
        {"temperature": 0.2, "max_tokens": 50, "tool_choice": {"type": "any"}},
    ),
    "gemini": (
        [{"functionDeclarations": [WEATHER | {"parametersJsonSchema": SCHEMA}]}],
        {"generationConfig": GEMINI_CONFIG, "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}},
    ),
}


@pytest.mark.parametrize("form", CHECKS)
def test_tools_and_parameters_come_back_in_each_form(creator, recorded, form):
    log, _ = recorded
    creator.send("POST", "/api/import", log.read_bytes())
    resumed = rebuild_request(log, format=form)
    assert Resumption(**creator.read("/api/session/run/messages", format=form)) == resumed
    assert (resumed.tools, resumed.parameters) == REQUESTS[form]
    assert CHECKS[form](resumed.messages) == 8
    left_out = ["Parameters that this form has no place for, left out: logprobs."]
    assert resumed.warnings[-1:] == ([] if form == "openai" else left_out)
    assert log.read_text().count(WEATHER["description"]) == 1


def test_the_middle_of_a_long_run_need_not_be_studied(creator, recorded, monkeypatch):
    log, sent = recorded
    creator.send("POST", "/api/import", log.read_bytes())
    monkeypatch.setattr(survey, "_OPENING_EVENTS", 2)
    monkeypatch.setattr(survey, "_LATEST_EVENTS", 5)
    studied, take = [], survey.Survey._take_call
    monkeypatch.setattr(survey.Survey, "_take_call", lambda self, row: (studied.append(row), take(self, row)))
    resumed = Resumption(**creator.read("/api/session/run/messages"))
    assert (resumed.messages, resumed.tools, len(studied)) == (sent, TOOLS, 3)
    assert rebuild_request(log) == resumed
    check_every_cut(log)
