"""A log is a tree: what was undone is kept but not resumed, and what was copied is resumed but not counted."""

import json
import random

import pytest

from events_app.maintenance.rebuild import rebuild
from runreel import rebuild_messages
from tests.people import chat, tool

pytestmark = pytest.mark.filterwarnings("ignore:No whole input")


def branch(after, **fields):
    return {"type": "branch", "after": after, **fields}


def said(text, sender="user", **fields):
    return {"type": "chat", "id": text, "sender": sender, "content": text, **fields}


def resumed(person, **query):
    messages = person.read("/api/session/run/messages?" + "&".join(f"{k}={v}" for k, v in query.items()))["messages"]
    return " ".join(message.get("content") or "" for message in messages).split()


def test_each_cut_resumes_the_path_back_from_it_on_a_server_and_in_a_file(creator, tmp_path):
    chance, events, paths = random.Random(17), [said("m0")], [["m0"]]
    for number in range(1, 30):
        if chance.random() < 0.3:
            target = chance.randrange(number)
            events.append(branch(events[target]["id"], id=f"b{number}"))
            paths.append(paths[target])
        else:
            events.append(said(f"m{number}"))
            paths.append([*paths[-1], f"m{number}"])
    creator.record(*events)
    log = tmp_path / "run.jsonl"
    log.write_text("".join(json.dumps({"sessionId": "run", "timestamp": 1.75e12, **each}) + "\n" for each in events))
    for seq, path in enumerate(paths, 1):
        assert resumed(creator, upto=seq) == path
        assert " ".join(message["content"] for message in rebuild_messages(log, seq)).split() == path


def test_a_branch_undoes_only_its_own_lane_and_only_if_it_names_a_place(creator):
    creator.record(said("a"), branch(None), said("b"), branch(None, agentId="child"), said("c"))
    creator.record(branch("never sent"), {"type": "branch", "name": "main"}, said("d"))
    assert resumed(creator) == ["b", "c", "d"]


def test_an_undone_model_call_is_not_the_input_that_is_resumed(creator):
    def call(*texts):
        return {"type": "llmCall", "id": texts[-1], "messages": [{"role": "user", "content": text} for text in texts]}

    creator.record(call("kept"), call("kept", "undone"), branch("kept"), said("next"))
    assert resumed(creator) == ["kept", "next"]
    assert resumed(creator, upto=2) == ["kept", "undone"]


def test_copies_are_resumed_but_are_no_steps_and_cost_nothing(creator):
    usage = {"inputTokens": 5, "outputTokens": 2, "costUsd": 1}
    creator.record(
        chat("Earlier", copied=True),
        {"type": "llmCall", "callId": "old", "usage": usage, "copied": True},
        tool("start", copied=True),
        tool("error", result="theirs", copied=True),
        {"type": "llmCall", "callId": "new", "usage": usage},
        tool("start"),
        tool("success", result="ours"),
    )
    for _ in ("as stored", "rebuilt"):
        stats = creator.read("/api/session/run")["stats"]
        names = ("toolCalls", "failedToolCalls", "modelCalls", "inputTokens", "costUsd")
        assert [stats[name] for name in names] == [1, 0, 1, 5, 1]
        assert resumed(creator) == ["Earlier", "theirs", "ours"]
        rebuild(creator.project.sessions.get())


def went_back(person):
    child = {"agentId": "child", "parentActionId": "a"}
    person.record(said("Wrong"), tool("start", name="subagent"), tool("success", "b", **child), tool("success"))
    person.record(branch(None, description="Private reason"), said("Right"), tool("success", "c"))


def test_undone_steps_count_and_say_so_everywhere_and_give_no_title(creator):
    went_back(creator)
    for _ in ("as stored", "rebuilt"):
        session = creator.read("/api/session/run")
        assert (session["title"], session["stats"]["toolCalls"]) == ("Right", 3)
        assert [step["undone"] for step in creator.steps()] == [True, True, False]
        rebuild(creator.project.sessions.get())
    rows = creator.read("/api/session/run/player/pieces", rows="1,3,4,5,6,7", panels="")["rows"]
    assert [seq for seq, html in rows.items() if "Undone" in html] == ["1", "3", "4"]
    for name, mark in [("atif", b'"undone":true'), ("otlp", b"runreel.undone")]:
        assert b"".join(creator.get("/api/session/run/export", {"format": name})).count(mark) >= 3


def test_a_link_follows_branches_and_a_clip_only_its_own(creator):
    went_back(creator)
    link = creator.share(hideTerminal=True)
    assert link.get("messages").json()["messages"][0]["content"] == "Right"
    assert link.get("replay").json()["session"]["title"] == "Right"
    assert b"Private reason" not in link.get("replay").content
    clip = creator.add_link(firstStep=1, lastStep=2)
    assert [step["undone"] for step in clip.get("steps").json()["steps"]] == [False, False]


def test_a_viewer_is_told_that_earlier_rows_have_changed(creator):
    creator.record(said("a"), said("b"))
    version = creator.read("/api/session/run/player/index")["version"]
    creator.record(branch("a"))
    assert creator.read("/api/session/run/player/index")["version"] != version
