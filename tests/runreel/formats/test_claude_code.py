import io
import json
from pathlib import Path

import pytest

from events_app.ingest.destination import ProjectDestination
from events_app.maintenance.rebuild import rebuild
from runreel.formats.logfile import LogFile, logs_in
from runreel.runs import importing
from tests.people import Person
from tests.runreel.formats.claude_logs import Log, eventful, write

STORED_BY_VERSION_1 = json.loads(Path(__file__).with_name("claude_logs_version_1.json").read_text())
SUBAGENT = {"isSidechain": True, "agentId": "a1"}


def load(person, path):
    """Returns how many events were new."""
    accepted = 0
    for each in logs_in(path):
        job = importing.Import(ProjectDestination(person.project, person.user, ""), LogFile(each))
        with job.log.open() as stream:
            job.take(job.log.read(stream))
        job.close()
        accepted += job.accepted
    return accepted


def upload(person, log):
    person.send("POST", "/api/import", log.data)
    return person.read("/api/session/run")


def resumed(person, session="run", **query):
    messages = person.read(f"/api/session/{session}/messages", **query)["messages"]
    return " ".join(message.get("content") or "" for message in messages).split()


def counts(person, session):
    stats = person.read(f"/api/session/{session}")["stats"]
    return stats["toolCalls"], stats["modelCalls"], stats["outputTokens"]


def test_rewinds_side_questions_queued_prompts_and_refusals(creator, tmp_path):
    load(creator, write(tmp_path, eventful()))
    session = creator.read("/api/session/run")
    assert (session["title"], session["status"], session["warnings"]) == ("Named", "error", [])
    assert resumed(creator) == ["ask-one", "out-one", "said-one", "ask-two", "out-two", "ask-queued"]
    assert [step["undone"] for step in creator.steps()] == [False, True, False]
    assert resumed(creator, upto=creator.steps()[1]["endSeq"])[-2:] == ["ask-undone", "out-undone"]
    assert counts(creator, "run") == (3, 6, 12)
    assert [event["content"] for event in creator.events() if event.get("agentId") and "sender" in event][1:] == [
        "ask-aside",
        "said-aside",
    ]
    assert counts(creator, "fork") == (1, 2, 4)
    assert resumed(creator, "fork")[::3] == ["ask-one", "ask-forked"]


def test_parallel_calls_hooks_and_compaction_undo_nothing_but_a_new_first_prompt_undoes_all(creator):
    log = Log().ask("ask")
    first = log.call("a", reply="r").last
    second = log.call("b", reply="r").last
    log.add("progress", parentUuid=first, data={"type": "hook_progress"}).answer("a", "out-a", parentUuid=first)
    log.ask("skill", isMeta=True).answer("b", "out-b", parentUuid=second).reply("said")
    log.add("system", subtype="compact_boundary", parentUuid=None, content="Compacted").ask("more")
    upload(creator, log)
    assert resumed(creator) == ["ask", "out-a", "out-b", "said", "more"]
    assert upload(creator, log.ask("afresh", parentUuid=None))["title"] == "afresh"
    assert resumed(creator) == ["afresh"]


def test_a_fork_that_only_its_ids_give_away_is_counted_once_whichever_goes_on(creator, tmp_path):
    run = Log().turn("one")
    fork = run.copy("fork", 20).turn("forked")
    load(creator, write(tmp_path, {"run.jsonl": run, "fork.jsonl": fork}))
    assert (counts(creator, "run"), counts(creator, "fork")) == ((1, 2, 4), (1, 2, 4))
    assert resumed(creator, "fork")[::3] == ["ask-one", "ask-forked"]
    load(creator, write(tmp_path, {"run.jsonl": run.copy("run", 40).turn("later")}))
    assert (counts(creator, "run"), counts(creator, "fork")) == ((2, 4, 8), (1, 2, 4))


def test_a_side_question_uploaded_alone_takes_nothing_from_the_main_agent(creator):
    run, aside, _ = eventful().values()
    upload(creator, run)
    upload(creator, aside)
    assert (resumed(creator)[0], counts(creator, "run")) == ("ask-one", (3, 6, 12))


def test_a_later_name_replaces_an_earlier_one_but_not_a_title_set_here(creator):
    log = Log().turn("one").note("custom-title", customTitle="First")
    assert upload(creator, log)["title"] == "First"
    assert upload(creator, log.note("custom-title", customTitle="Second"))["title"] == "Second"
    creator.send("PATCH", "/api/session/run", {"title": "Mine"})
    assert upload(creator, log.note("custom-title", customTitle="Third"))["title"] == "Mine"


def test_a_followed_session_runs_only_during_a_turn(creator, tmp_path):
    log = Log()
    job = importing.Import(ProjectDestination(creator.project, creator.user, ""), LogFile(tmp_path / "run.jsonl"))
    for grow, status in [
        (lambda: log.ask("go").call("a"), "running"),
        (lambda: log.answer("a", "ok").reply("done"), "stopped"),
        (lambda: log.ask("<command-name>/model</command-name><command-args>opus</command-args>"), "stopped"),
        (lambda: log.ask("more").call("q", "AskUserQuestion"), "waiting"),
        (lambda: log.answer("q", "yes"), "running"),
        (lambda: log.refused().add("system", subtype="turn_duration"), "error"),
        (lambda: log.ask("again").reply("so", stop=None), "running"),
        (lambda: log.ask("[Request interrupted by user]"), "stopped"),
    ]:
        write(tmp_path, {"run.jsonl": grow()})
        with job.log.open() as stream:
            job.take(job.log.read(stream, growing=True))
        assert creator.read("/api/session/run")["status"] == status


def test_unknown_records_are_kept(creator):
    log = (
        Log().ask("go").note("novelty", value=1).add("system", subtype="tremor").add("attachment", attachment={"x": 1})
    )
    assert [warning["code"] for warning in upload(creator, log)["warnings"]] == [
        "unknown-record:novelty",
        "unknown-record:tremor",
    ]
    assert {"novelty", "tremor", "added-context"} <= {event["type"] for event in creator.events()}


@pytest.mark.parametrize(
    ("tool", "answer", "place", "metadata"),
    [
        ("Workflow", {"runId": "wf_1"}, "workflows/wf_1/", None),
        ("Workflow", {}, "workflows/wf_1/", None),
        ("Skill", {"agentId": "a1"}, "", None),
        ("Agent", {}, "", {"toolUseId": "start"}),
    ],
)
def test_a_subagent_is_under_its_call_whatever_links_them(creator, tmp_path, tool, answer, place, metadata):
    run = Log().ask("go").call("start", tool).answer("start", "ok", toolUseResult=answer)
    child = Log(prefix="child", second=5, **SUBAGENT).turn("inner")
    write(tmp_path, {"run.jsonl": run, f"run/subagents/{place}agent-a1.jsonl": child})
    if metadata:
        (tmp_path / "run/subagents/agent-a1.meta.json").write_text(json.dumps(metadata))
    load(creator, tmp_path)
    assert [step["parentActionId"] for step in creator.steps()] == [None, "start"]


def test_a_refused_write_is_no_changed_file(creator):
    log = Log().ask("go").call("a", "Write", file_path="no.txt", content="x").answer("a", "Refused", failed=True)
    upload(creator, log.call("b", "Write", file_path="yes.txt", content="x").answer("b", "ok"))
    step = creator.steps()[-1]
    assert "no.txt" not in creator.read("/api/session/run/player/panel", at=step["endSeq"])["html"]


def as_seen(person):
    seen = []
    for name in ("run", "fork"):
        session = person.read(f"/api/session/{name}")
        events = [{**event, "seq": None} for event in person.events(name)]
        # Two files have no order within one millisecond.
        events.sort(key=lambda event: "agentId" in event)
        seen += [session["title"], session["status"], session["stats"], events]
    return seen


@pytest.mark.parametrize("batch", [4000, 3])
def test_a_second_import_corrects_what_version_1_made(creator, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(importing, "_BATCH_EVENTS", batch)
    creator.send("POST", "/api/events", STORED_BY_VERSION_1)
    step = creator.steps()[-1]
    creator.send("POST", "/api/session/run/comments", {"seq": step["seq"], "text": "Here"})
    clip = creator.add_link(firstStep=3, lastStep=3)
    load(creator, write(tmp_path, eventful()))

    fresh = Person("fresh", "fresh")
    load(fresh, tmp_path)
    assert as_seen(creator) == as_seen(fresh)
    assert load(creator, tmp_path) == 0
    for session in creator.project.sessions.all():
        rebuild(session)
    assert as_seen(creator) == as_seen(fresh)

    now = creator.steps()[-1]
    assert now["actionId"] == step["actionId"]
    assert [comment["seq"] for comment in creator.read("/api/session/run/comments")["comments"]] == [now["seq"]]
    assert [each["actionId"] for each in clip.get("steps").json()["steps"]] == [step["actionId"]]
    assert creator.read("/api/session/run/player/index")["moved"][str(step["seq"])] == now["seq"]


def test_a_third_import_moves_nothing(creator):
    log = Log().ask("go").reply("done")
    events = [item for item in LogFile().read(io.BytesIO(log.data)) if isinstance(item, dict)]
    creator.send("POST", "/api/events", [event for event in events if event["type"] != "statusUpdate"])
    assert [creator.send("POST", "/api/import", log.data).json()["accepted"] for _ in range(2)] == [1, 0]


def test_a_second_import_does_not_bring_back_what_was_scrubbed(creator, tmp_path):
    creator.send("POST", "/api/events", STORED_BY_VERSION_1)
    assert creator.send("POST", "/api/session/fork/scrub", {"text": "said-one"}).status_code == 200
    load(creator, write(tmp_path, eventful()))
    assert "said-one" not in json.dumps(creator.events("fork"))
