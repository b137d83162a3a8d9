import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runreel import EventRecorder, rebuild_messages
from runreel.analysis.model_inputs import whole_input
from runreel.recording.history import History
from tests.runreel.recording.logs import records


def message(name, role="user"):
    return {"role": role, "content": f"<{name}> " + "word " * 20}


def written(inputs):
    history, calls = History(), []
    for number, messages in enumerate(inputs):
        history.remember(sent := history.input_of(f"call-{number}", messages))
        calls.append({"callId": sent.call_id, **sent.fields})
    return calls


any_inputs = st.lists(st.lists(st.sampled_from([*map(message, range(6)), "short"]), max_size=8), max_size=20)


@given(any_inputs, st.integers(1, 9))
def test_every_input_can_be_put_together_again(inputs, last):
    calls = written(inputs)
    for at, sent in enumerate(inputs):
        assert whole_input(calls[at], calls[at::-1], lambda call: call["messages"], last) == (sent[-last:], len(sent))


@given(any_inputs)
def test_a_reader_of_the_first_fields_is_right_or_can_tell_that_it_is_not(inputs):
    read = {}
    for call, sent in zip(written(inputs), inputs, strict=True):
        read[call["callId"]] = got = read.get(call.get("repeats"), [])[: call.get("n_repeated", 0)] + call["messages"]
        assert got == sent or len(got) < call["n_msgs"]


def test_a_changing_prompt_a_sliding_window_and_a_long_absence_repeat_nothing():
    turns = [each for number in range(60) for each in (message(number), message("go on"))]
    changing = [[message(f"clock {end}", "system"), *turns[:end]] for end in range(120)]
    sliding = [[message("rules", "system"), *turns[start : start + 10]] for start in range(110)]
    calls = written([*changing, *sliding, turns])
    texts = [json.dumps(each) for call in calls for each in call["messages"]]
    assert len(texts) == len(set(texts))
    assert max(len(call.get("reuses", ())) for call in calls[:-1]) <= 3


def test_a_call_that_is_not_in_the_log_leaves_a_gap():
    calls = written([[message(1)], [message("clock"), message(1)]])
    assert whole_input(calls[1], [], lambda call: call["messages"]) == ([message("clock"), None], 2)


def test_no_call_refers_to_one_that_could_not_be_written(monkeypatch):
    with EventRecorder("run") as recorder:
        with monkeypatch.context() as patch:
            patch.setattr(recorder, "_write", lambda *_, **__: None)
            recorder.model_call("m", [message(1)])
        recorder.model_call("m", [message(1), message(2)])
    assert [call["messages"] for call in records(recorder.path, "llm_call")] == [[message(1), message(2)]]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_resume_has_the_messages_that_a_subagent_was_sent_first():
    earlier = [message("task"), message("reply", "assistant"), message("more"), message("again", "assistant")]
    with EventRecorder("run") as recorder:
        with recorder.subagent("summariser"):
            recorder.model_call("m", [message("sum up", "system"), *earlier]).finish()
        recorder.model_call("m", [message("rules", "system"), *earlier]).finish()
    assert rebuild_messages(recorder.path)[1:] == earlier
