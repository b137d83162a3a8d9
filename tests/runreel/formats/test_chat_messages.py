import pytest

from tests.runreel.formats.samples import ANTHROPIC, OPENAI, function, imported, message, response

SAID = [("system", "Be brief"), ("user", "Fix it"), ("assistant", "Fixed")]
REQUESTS = (
    {"request": {"messages": OPENAI[:2]}, "response": response("r1", 10, None, *OPENAI[2]["tool_calls"])},
    {"request": {"messages": OPENAI[:5]}, "response": response("r2", 20, "Fixed")},
)


@pytest.mark.parametrize("log", [OPENAI, tuple(OPENAI), {"messages": OPENAI}, [{"traj": OPENAI}], [OPENAI], REQUESTS])
def test_openai_messages_in_any_wrapping(creator, log):
    [run] = imported(creator, log)
    assert (run.said, run.steps) == (SAID, [("bash", "success"), ("lookup", "error")])
    assert run.of("chat")[1]["attachments"][0]["url"].startswith("blob:image/png")
    assert {call["callId"] for call in run.calls} == {run.of("llmCall")[0]["callId"]}
    assert run.tokens == ([2, 30, 4] if log is REQUESTS else [2, None, None])


def test_an_anthropic_request_with_its_response(creator):
    [run] = imported(creator, ANTHROPIC)
    assert (run.said, run.steps, run.tokens) == (SAID, [("web_search", "success"), ("bash", "error")], [2, 10, 2])
    assert run.results[0]["result"] == [{"title": "A fix", "url": "u"}]


def test_runs_that_begin_alike_stay_apart(creator):
    trials = [{"task_id": 3, "trial": trial, "traj": OPENAI} for trial in (0, 1)]
    other = [*OPENAI[:2], message("assistant", None, tool_calls=[function("z", "bash")])]
    runs = [run for log in (trials, OPENAI, other) for run in imported(creator, log)]
    assert len({run.session["id"] for run in runs}) == 4


def test_responses_items_make_one_reply(creator):
    calls = [{"type": "function_call", "call_id": name, "name": "bash", "arguments": "{cut"} for name in "ab"]
    output = {"type": "function_call_output", "call_id": "b", "output": "ok"}
    [run] = imported(creator, {"input": [message("user", "Fix it"), *calls, output]})
    assert (run.steps, run.tokens[0]) == ([("bash", "running"), ("bash", "success")], 1)
    assert run.calls[0]["arguments"] == "{cut"


def test_a_call_that_only_the_last_response_asks_for_is_shown_but_is_no_step(creator):
    [run] = imported(creator, REQUESTS[:1])
    assert run.steps == []
    assert [event["name"] for event in run.of("toolRequested")] == ["bash", "lookup"]
