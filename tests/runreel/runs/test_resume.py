import json
import random

import pytest

from runreel import rebuild_messages
from runreel.analysis.resume import REBUILT, Resumption
from runreel.runs.functions import resume_lines
from runreel.runs.reading import read_run
from tests.running import CORPUS, needs_corpus
from tests.runreel.runs.rules import check_anthropic, check_openai

pytestmark = pytest.mark.filterwarnings("ignore:No whole input")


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


def check_every_cut(path):
    lines = list(read_run(path))
    for upto in [0, *(line.event["seq"] for line in lines)]:
        main = {
            line.place.row
            for line in lines
            if line.event["seq"] <= upto and line.event["type"] == "toolUsed" and not line.place.lane
        }
        closing = "Go on." if upto % 2 else None
        calls = check_openai(resume_lines(lines, upto, "openai", closing).messages)
        assert calls == check_anthropic(resume_lines(lines, upto, "anthropic", closing).messages)
        assert calls == len(main) or not main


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


@pytest.mark.parametrize("seed", range(25))
def test_every_cut_of_a_generated_run_is_acceptable(tmp_path, seed):
    chooser = random.Random(seed)
    ids, values = (
        ["a", "b", "call_2", "functions.Bash:0", "x" * 50, None],
        [None, "", " ", '{"cut', [1], {"a": 1}, "北京"],
    )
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
    ]
    check_every_cut(write_log(tmp_path, *(chooser.choice(makers)() for _ in range(40))))


@needs_corpus
@pytest.mark.parametrize(
    "path", sorted(set(CORPUS.glob("*/*")) - set(CORPUS.glob("asciicast/*"))), ids=lambda path: path.name
)
def test_every_cut_of_a_real_run_is_acceptable(path):
    check_every_cut(path)


@pytest.mark.parametrize("form", ["openai", "anthropic"])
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


@pytest.mark.parametrize("form", ["openai", "anthropic"])
def test_a_resumed_run_keeps_what_it_inherited(tmp_path, form):
    first = [{"type": "run_started", "task": "Compare"}, call("a"), result("a", "1")]
    inherited = rebuild_messages(write_log(tmp_path, *first), format=form)
    asked = {"type": "llm_call", "call_id": "m", "messages": inherited}
    rest = [{"type": "llm_response", "call_id": "m", "content": "Next."}, call("b"), result("b", "2")]
    resumed = rebuild_messages(write_log(tmp_path, first[0], asked, *rest), format=form)
    assert resumed == rebuild_messages(write_log(tmp_path, *first, *rest), format=form)
