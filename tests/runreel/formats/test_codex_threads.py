"""Threads that go back, fork, start subagents or die, and sessions that an earlier Runreel made of them."""

import json
from pathlib import Path

import pytest

from sessions_app.models import Session
from tests.runreel.formats.codex_logs import (
    CHILD,
    CODE_MODE,
    FAMILY,
    FORK,
    MAIN,
    REVERTED,
    completed,
    meta,
    numbered,
    output,
    said,
    script,
    turn,
    write,
)
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import Replayed, encoded, imported, screen, time, upload

PARENT_FILE, FORK_FILE, CHILD_FILE = FAMILY


def resumed(person, session):
    messages = person.read(f"/api/session/{session}/messages", format="openai")["messages"]
    return [line for each in messages if each["role"] != "tool" for line in (each["content"] or "").split("\n") if line]


def test_what_was_undone_or_copied_counts_once(creator, tmp_path):
    write(tmp_path, FAMILY)
    assert import_paths(creator, tmp_path).announced == {MAIN, FORK}
    main, fork = Replayed(creator, MAIN), Replayed(creator, FORK)
    assert (main.tokens, len(main.steps), fork.tokens, fork.steps) == ([4, 370, 37], 3, [1, 50, 5], [])
    assert resumed(creator, MAIN) == ["Name the kiln", "Bertha", "Count the pots", "I found nine", "Nine pots"]
    assert resumed(creator, FORK) == ["Name the kiln", "Bertha", "Why?", "It is big"]
    assert [text for _, text in main.said].count("Name the kiln") == 1
    assert ("user", "Sell it") in main.said


def test_a_copy_is_known_by_the_ids_of_its_turns_alone(creator):
    header, _, *rest = FAMILY[FORK_FILE]
    [fork] = imported(creator, (header | {"payload": {"id": FORK}}, *rest))
    assert (fork.tokens, fork.steps) == ([1, 50, 5], [])


def test_a_thread_goes_on_in_a_new_file_and_a_fork_refers_to_it(creator, tmp_path):
    write(tmp_path, REVERTED)
    (tmp_path / "session_index.jsonl").write_bytes(encoded(tuple({"id": "fork", "thread_name": n} for n in "AB")))
    import_paths(creator, tmp_path / "sessions", tmp_path / "archived_sessions")
    main, fork = Replayed(creator, "main"), Replayed(creator, "fork")
    assert (main.tokens, len(main.steps), fork.tokens, fork.steps) == ([3, 230, 23], 3, [1, 40, 4], [])
    assert resumed(creator, "main") == ["One", "1", "Two", "Queued", "2"]
    assert resumed(creator, "fork") == ["One", "1", "Two", "Queued", "2", "Three", "3"]
    assert (main.session["title"], fork.session["title"]) == ("One", "B")


def test_a_history_that_is_not_at_hand_is_named(creator):
    [fork] = imported(creator, REVERTED["archived_sessions/rollout-3-fork.jsonl"])
    assert "another rollout" in fork.session["warnings"][0]["message"]


def test_a_subagent_is_found_compressed_and_archived_from_its_parent_alone(creator, tmp_path):
    child = f"archived_sessions/{Path(CHILD_FILE).name}.zst"
    write(tmp_path, {f"{PARENT_FILE}.zst": FAMILY[PARENT_FILE], child: FAMILY[CHILD_FILE]})
    assert import_paths(creator, tmp_path / f"{PARENT_FILE}.zst").announced == {MAIN}
    write(tmp_path, {PARENT_FILE: FAMILY[PARENT_FILE]})
    import_paths(creator, tmp_path)
    assert [step["parentActionId"] for step in creator.steps(MAIN)] == [None, None, "spawn"]


def test_a_damaged_rollout_is_named(creator, tmp_path):
    write(tmp_path, {"rollout-1.jsonl.zst": CODE_MODE})
    (path := tmp_path / "rollout-1.jsonl.zst").write_bytes(path.read_bytes()[:-9])
    done = import_paths(creator, tmp_path)
    assert done.has_failed and "rollout-1.jsonl.zst: The compressed file cannot be read" in done.said[0]


SPAWNED = completed("CollabAgentToolCall", "exec-1", tool="spawn_agent", receiver_thread_ids=["child"])


@pytest.mark.parametrize(("recorded", "parent"), [((SPAWNED,), "exec-1"), ((), "a")])
def test_a_script_starts_a_subagent(creator, tmp_path, recorded, parent):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "main"}}}
    main = numbered(meta(), script("a", "await tools.spawn_agent({message})"), *recorded, output("a"))
    child = numbered(meta("child", source=source, timestamp=time(2)), said("assistant", "Done"), minute=1)
    write(tmp_path, {"rollout-1-main.jsonl": main, "rollout-2-child.jsonl": child})
    import_paths(creator, tmp_path / "rollout-1-main.jsonl")
    run = Replayed(creator, "main")
    assert ([event["parentActionId"] for event in run.of("chat")], len(run.steps)) == ([parent], 1)


@pytest.mark.parametrize(
    "ending",
    [
        [screen("task_complete", error={"message": "Spent"})],
        [screen("error", message="Spent"), screen("task_complete")],
    ],
)
def test_a_turn_that_died_fails_the_run_until_the_next(creator, ending):
    lines = (meta(), screen("task_started"), said("user", "Go"), *ending)
    [run] = imported(creator, numbered(*lines))
    assert run.session["status"] == "error" and "Spent" in json.dumps(run.of("statusUpdate"))
    [run] = imported(creator, numbered(*lines, *turn("Again", "Done", 10)))
    assert run.session["status"] == "stopped"


def test_unknown_records_are_kept_and_a_given_name_is_the_title(creator):
    unknown = (("hologram", {}), screen("teleport_end", to="Mars"), completed("Dream", "d"))
    prompt = completed("UserMessage", "u", content=[{"type": "text", "text": "Never sent"}])
    [run] = imported(creator, numbered(meta(), *unknown, prompt, screen("thread_name_updated", thread_name="Mine")))
    assert {"hologram", "teleport_end", "Dream"} <= {event["type"] for event in run.events}
    assert (run.session["title"], run.said, len(run.session["warnings"])) == ("Mine", [("user", "Never sent")], 3)


def as_shown(person):
    found = {}
    for session in person.read("/api/sessions")["sessions"]:
        events = [event | {"seq": 0} for event in person.events(session["id"])]
        steps = [(step["actionId"], step["status"]) for step in person.steps(session["id"])]
        stats = session["stats"] | {"costUsd": round(session["stats"]["costUsd"], 5)}
        found[session["externalId"]] = (stats, session["status"], session["title"], events, steps)
    return found


def test_a_second_import_corrects_what_the_first_release_stored(creator, outsider, tmp_path):
    """The fixture is what that release's reader made of these logs."""
    code_mode = (CODE_MODE[0] | {"payload": meta("kiln")[1]}, *CODE_MODE[1:])
    write(tmp_path, FAMILY | REVERTED | {"rollout-0-kiln.jsonl": code_mode})
    for line in Path(__file__).with_name("codex_logs_version_1.jsonl").read_text().splitlines():
        record = json.loads(line)
        assert creator.send("POST", "/api/events" if isinstance(record, list) else "/api/sessions", record).json()
    commented = {"kiln": "c", CHILD: "w", MAIN: "a"}
    for name, call_id in commented.items():
        seq = next(step["endSeq"] for step in creator.steps(name) if step["actionId"] == call_id)
        assert creator.send("POST", f"/api/session/{name}/comments", {"seq": seq, "text": call_id}).status_code == 201
    clip, of_child = creator.add_link("kiln", firstStep=3, lastStep=3), creator.share(CHILD)

    for person in (creator, outsider, creator):
        import_paths(person, tmp_path)
    upload(creator, FAMILY[CHILD_FILE])

    assert as_shown(creator) == as_shown(outsider)
    assert Session.objects.filter(project=creator.project).count() == 5
    for name in ("kiln", MAIN):
        calls = {event["seq"]: event.get("actionId") for event in creator.events(name)}
        comments = creator.read(f"/api/session/{name}/comments")["comments"]
        assert len(comments) == 1 + (name == MAIN) and all(calls[each["seq"]] == each["text"] for each in comments)
    assert {event.get("actionId") for event in clip.get("replay").json()["events"]} == {"c"}
    assert {event.get("agentId") for event in of_child.get("replay").json()["events"]} == {CHILD}
