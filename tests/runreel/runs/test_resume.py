import json
import random

import pytest

from runreel import rebuild_messages, rebuild_request
from runreel.analysis.resuming.request import REBUILT, Resumption
from runreel.runs.functions import resume_lines
from runreel.runs.reading import read_run
from tests.people import chat, chunk, tool
from tests.runreel.runs.rules import CHECKS, check_every_cut

pytestmark = pytest.mark.filterwarnings("ignore:No whole input", "ignore:Replies whose calls have no signature")


def write_log(folder, *lines):
    path = folder / "run.jsonl"
    records = ({"run": "run", "seq": seq, "ts": 1.75e12 + seq, **line} for seq, line in enumerate(lines, 1))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def call(call_id, **fields):
    return {"type": "tool_call", "tool": "look up", "call_id": call_id, "args": {"id": 9007199254740993}, **fields}


def result(call_id, value, **fields):
    return {"type": "tool_result", "tool": "look up", "call_id": call_id, "ok": True, "result": value, **fields}


CHILD = {"agentId": "child", "parentActionId": "c"}
TANGLED = [
    {"type": "chat", "sender": "system", "content": "Be brief."},
    {"type": "run_started", "task": "Compare"},
    {"type": "llm_response", "content": "Looking."},
    call("a"),
    call("b"),
    call("c"),
    {"type": "chat", "sender": "user", "content": "Subtask", **CHILD},
    call("x", **CHILD),
    result("x", "child's", **CHILD),
    result("b", {"total": 2}),
    result("a", "no such row [REDACTED:password]", ok=False),
    {"type": "llm_response", "content": "Done."},
]


def test_parallel_calls_stay_grouped_and_subagents_apart(tmp_path):
    with pytest.warns(UserWarning) as caught:
        messages = rebuild_messages(write_log(tmp_path, *TANGLED), continue_message=True)
    assert [message["role"] for message in messages] == [
        "system",
        "user",
        "assistant",
        *["tool"] * 3,
        "assistant",
        "user",
    ]
    assert messages[2]["content"] == "Looking."
    assert messages[2]["tool_calls"][0]["function"] == {"name": "look_up", "arguments": '{"id": 9007199254740993}'}
    results = {message["tool_call_id"]: message["content"] for message in messages[3:6]}
    assert (results["a"], results["b"]) == ("no such row [REDACTED:password]", '{"total": 2}')
    assert "interrupted" in results["c"]
    assert "child" not in json.dumps(messages)
    assert [str(warning.message) for warning in caught] == [
        REBUILT,
        "Calls with no result, each closed with a note: 1.",
        "Masked in these messages: 1 password.",
    ]


def test_a_cut_does_not_see_later_results(tmp_path):
    resumption = resume_lines(read_run(write_log(tmp_path, *TANGLED)), 10, "anthropic", None)
    assert resumption.system == "Be brief."
    assert [block["is_error"] for block in resumption.messages[-1]["content"]] == [True, False, True]
    assert "no such row" not in json.dumps(resumption.messages)


def test_calls_made_one_after_another_are_separate_turns(tmp_path):
    log = write_log(tmp_path, TANGLED[1], call(None), result(None, "1"), call(None), result(None, "2"))
    assert [message["content"] for message in rebuild_messages(log)] == ["Compare", None, "1", None, "2"]


@pytest.mark.parametrize("seed", range(15))
def test_every_cut_of_a_generated_run_is_acceptable(tmp_path, seed):
    chooser = random.Random(seed)
    ids, values = (
        ["a", "b", "call_2", "functions.Bash:0", "x" * 50, None],
        [None, "", " ", '{"cut', [1], {"a": 1}, "北京"],
    )
    sent = [
        lambda: {"role": chooser.choice(["system", "user", "assistant", "critic"]), "content": chooser.choice(values)},
        lambda: {"role": "assistant", "tool_calls": [{"id": chooser.choice(ids), "function": {"name": "天气"}}]},
        lambda: {"role": "tool", "tool_call_id": chooser.choice(ids), "content": chooser.choice(values)},
        lambda: {"type": "function_call", "call_id": chooser.choice(ids), "arguments": chooser.choice(values)},
        lambda: {"role": "user", "content": [{"type": "tool_result", "tool_use_id": chooser.choice(ids)}]},
        lambda: {"role": "model", "parts": [{"functionCall": {"name": "Bash", "args": chooser.choice(values)}}]},
    ]
    makers = [
        lambda: call(chooser.choice(ids), args=chooser.choice(values), tool=chooser.choice(["Bash", "天气", None])),
        lambda: result(chooser.choice(ids), chooser.choice(values), ok=chooser.random() < 0.8),
        lambda: {
            "type": "chat",
            "sender": chooser.choice(["user", "assistant", "system"]),
            "content": chooser.choice(values),
        },
        lambda: {"type": "llm_response", "content": chooser.choice(values)},
        lambda: {"type": "terminalUpdate", "actionId": chooser.choice(ids), "content": "out"},
        lambda: call("sub", **CHILD),
        lambda: {"type": "llm_call", "messages": [chooser.choice(sent)() for _ in range(chooser.randrange(6))]},
    ]
    # Every other run has no model inputs, and is rebuilt from its steps.
    makers = makers if seed % 2 else makers[:-1]
    check_every_cut(write_log(tmp_path, *(chooser.choice(makers)() for _ in range(40))))


@pytest.mark.parametrize("form", CHECKS)
def test_the_route_gives_what_the_log_gives(creator, tmp_path, form):
    log = write_log(tmp_path, *TANGLED)
    creator.send("POST", "/api/import", log.read_bytes())
    for upto in range(len(TANGLED) + 2):
        expected = resume_lines(read_run(log), upto, form, "Continue from here.")
        reply = creator.read("/api/session/run/messages", upto=upto, format=form, **{"continue": "true"})
        assert Resumption(**reply) == expected


def test_a_retry_leaves_out_the_reply_that_made_the_call(tmp_path):
    second = [{"type": "llm_response", "content": "Again."}, call("b"), call("c"), result("b", "down", ok=False)]
    log = write_log(tmp_path, {"type": "run_started", "task": "Compare"}, call("a"), result("a", "1"), *second)
    resumption = resume_lines(read_run(log), 7, "openai", None, retry=True)
    assert resumption.messages == rebuild_messages(log, 3)
    assert resumption.warnings[1:] == ["Other calls of the same reply that are left out too, and may be made again: 1."]


@pytest.mark.parametrize("form", CHECKS)
def test_a_resumed_run_keeps_what_it_inherited(tmp_path, form):
    first = [{"type": "run_started", "task": "Compare"}, call("a"), result("a", "1")]
    inherited = rebuild_messages(write_log(tmp_path, *first), format=form)
    asked = {"type": "llm_call", "call_id": "m", "messages": inherited}
    rest = [{"type": "llm_response", "call_id": "m", "content": "Next."}, call("b"), result("b", "2")]
    resumed = rebuild_messages(write_log(tmp_path, first[0], asked, *rest), format=form)
    assert resumed == rebuild_messages(write_log(tmp_path, *first, *rest), format=form)


def test_a_cut_at_the_last_seq_leaves_out_what_happened_later(creator):
    events = [chat("Go"), tool("start", "a"), tool("start", "b"), tool("success", "b", result="2")]
    events.append(tool("success", "a", result="1"))
    creator.record(*(event | {"timestamp": 1.75e12 + at} for event, at in zip(events, (1, 2, 3, 9, 5), strict=True)))
    messages = creator.read("/api/session/run/messages", upto=5)["messages"]
    assert [message["content"][:25] for message in messages[2:]] == ["1", "This call was interrupted"]
    assert creator.read("/api/session/run/messages")["messages"][-1]["content"] == "2"


def test_words_that_were_rolled_back_are_not_resumed(tmp_path):
    def delta(content, **fields):
        return {"type": "chatDelta", "targetEventId": "m", "delta": {"content": content}, **fields}

    log = write_log(
        tmp_path, TANGLED[1], delta("They are "), delta("equal."), delta("One ", rollback=True), delta("wins.")
    )
    assert [rebuild_messages(log, upto)[-1]["content"] for upto in (3, 5)] == ["They are equal.", "One wins."]


def test_a_progress_bar_is_read_as_the_screen_shows_it(creator):
    frames = [chunk(f"\rCopying: {percent:3}%") for percent in (2, 50, 100)]
    creator.record(chat("Copy"), tool("start"), chunk("Found 3\n"), *frames, chunk("\nDone\n"), tool("success"))
    assert creator.read("/api/session/run/messages")["messages"][-1]["content"] == "Found 3\nCopying: 100%\nDone\n"
    transcript = creator.share().page(transcript=1).content.decode()
    assert ("Copying: 100%" in transcript, "50%" in transcript) == (True, False)
    assert sum("Copying" in event.get("content", "") for event in creator.events()) == 3


def test_events_that_were_taken_back_are_not_resumed(creator, tmp_path):
    said = [chat("Wrong", id="a"), chat("Dropped", "assistant", id="b"), {"type": "retraction", "ids": ["a", "b"]}]
    log = write_log(tmp_path, *said, chat("Right", id="a"))
    creator.send("POST", "/api/import", log.read_bytes())
    expected = [{"role": "user", "content": "Right"}]
    assert rebuild_messages(log) == creator.read("/api/session/run/messages")["messages"] == expected


@pytest.mark.parametrize("form", CHECKS)
def test_a_last_turn_of_the_assistants_is_warned_of_where_it_is_refused(tmp_path, form):
    log = write_log(tmp_path, TANGLED[1], TANGLED[-1])
    warned = [warning for warning in rebuild_request(log, format=form).warnings if "`--continue`" in warning]
    assert len(warned) == (form in ("anthropic", "gemini"))
    assert rebuild_request(log, format=form, continue_message=True).warnings == [REBUILT]
