import pytest

from events_app.maintenance import rebuild
from sessions_app.models import Session
from tests.people import chat, chunk, tool
from tests.running import CORPUS, needs_corpus


def contents(link):
    events = link.get("replay").json()["events"]
    return [event.get("content") or event.get("result") for event in events if event.get("status") != "start"]


def under(action, event):
    return event | {"agentId": f"agent-{action}", "parentActionId": action}


def test_parallel_steps_outside_the_range_stay_out(creator):
    creator.record(
        chat("before"),
        *(tool("start", name) for name in "1234"),
        *(event for name in "4132" for event in (chunk(f"output {name}", name), tool("success", name, result=name))),
    )
    link = creator.add_link(firstStep=2, lastStep=3)

    assert contents(link) == ["output 3", "3", "output 2", "2"]
    assert link.get("replay").json()["session"]["stats"]["toolCalls"] == 2


def test_messages_between_the_steps_are_in_and_those_about_later_steps_are_not(creator):
    creator.record(
        tool("start", "slow"),
        chat("between", "assistant"),
        tool("success", "quick", result="quick"),
        chat("about the next step", "assistant"),
        tool("success", "next", result="next"),
        tool("success", "slow", result="slow"),
    )
    assert contents(creator.add_link(firstStep=1, lastStep=2)) == ["between", "quick", "slow"]


def test_a_subagents_work_comes_with_its_step_even_after_that_returned(creator):
    creator.record(
        tool("start", "other", "Task"),
        tool("start", "ours", "Task"),
        under("other", chat("theirs")),
        under("ours", chat("ours")),
        tool("success", "ours", "Task", result="started"),
        chat("afterwards", "assistant"),
        under("ours", tool("start", "inner", "Task")),
        under("other", tool("success", "their step", result="theirs")),
        under("inner", tool("start", "deep")),
        chunk("deep output", "deep"),
    )
    assert contents(creator.add_link(firstStep=2, lastStep=2)) == ["ours", "started", "deep output"]


def test_nothing_that_happens_later_adds_to_a_clip(creator):
    creator.record(tool("start", "a", timestamp=1000), tool("success", "a", result="kept", timestamp=9000))
    link = creator.add_link(firstStep=1, lastStep=1)

    creator.record(chat("late", timestamp=5000), tool("success", "b", result="late", timestamp=500))
    rebuild.rebuild(Session.objects.get())

    assert contents(link) == ["kept"]


def test_a_clip_of_many_interleaved_steps(creator):
    creator.record(tool("start", "out"), tool("start", "in"))
    creator.record(*(chunk(name, name) for _ in range(3000) for name in ("in", "out")))
    page = creator.add_link(firstStep=2, lastStep=2).get("replay", limit=5000).json()
    assert [event.get("content") for event in page["events"]] == [None, *["in"] * 3000]


@needs_corpus
@pytest.mark.parametrize(("pattern", "first", "last"), [("codex/*0.118*", 2, 4), ("claude-code/v2.1.63*", 21, 23)])
def test_a_clip_of_a_real_log_holds_its_steps_and_their_subagents(creator, pattern, first, last):
    session = creator.send("POST", "/api/import", min(CORPUS.glob(pattern)).read_bytes()).json()["sessions"][0]["id"]
    steps = creator.steps(session)
    chosen = [step["actionId"] for step in steps[first - 1 : last]]

    shown = creator.add_link(session, firstStep=first, lastStep=last).get("steps").json()["steps"]

    wanted = [step for step in steps if step["actionId"] in chosen or step["parentActionId"] in chosen]
    assert [(step["actionId"], step["status"]) for step in shown] == [(s["actionId"], s["status"]) for s in wanted]
