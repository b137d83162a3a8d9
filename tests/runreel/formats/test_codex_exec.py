"""The output of `codex exec --json`."""

import os

import pytest

from tests.runreel.formats.codex_logs import CODE_MODE, CODE_MODE_STEPS, write
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import Replayed, imported, upload

OPENING = ({"type": "thread.started", "thread_id": "main"}, {"type": "turn.started"})


def done(name, kind, **fields):
    return {"type": "item.completed", "item": {"id": name, "type": kind, **fields}}


def run_of(answer, total):
    command = done("item_0", "command_execution", command="/bin/sh -lc 'make all'")
    usage = {
        "input_tokens": total,
        "cached_input_tokens": 20,
        "cache_write_input_tokens": 0,
        "output_tokens": total // 10,
    }
    return (
        *OPENING,
        {"type": "error", "message": "Reconnecting... 1/5"},
        command | {"type": "item.started"},
        command | {"item": command["item"] | {"aggregated_output": "no", "exit_code": 2, "status": "failed"}},
        done("item_1", "agent_message", text=answer),
        {"type": "turn.completed", "usage": usage},
    )


FIRST, SECOND = run_of("First", 100), run_of("Second", 250)


def test_each_kind_of_item(creator):
    items = (
        done("a", "file_change", changes=[{"path": "a.py", "kind": "add"}], status="completed"),
        done("b", "mcp_tool_call", server="sky", tool="look", error={"message": "Cloudy"}, status="failed"),
        done("c", "web_search", query="stars"),
        done("d", "todo_list", items=[{"text": "Look", "completed": True}]),
        done("e", "hologram"),
    )
    ending = ({"type": "error", "message": "Spent"}, {"type": "turn.failed", "error": {"message": "Spent"}})
    [run] = imported(creator, (*OPENING, *items, *ending))
    assert run.steps == [("apply_patch", "success"), ("mcp__sky__look", "error"), ("web_search", "success")]
    assert run.of("planUpdate")[0]["tasks"] == [{"title": "Look", "status": "done"}] and run.of("hologram")
    assert (run.session["status"], [event.get("errorMsg") for event in run.of("statusUpdate")]) == (
        "error",
        [None, "Spent"],
    )


def test_a_longer_copy_adds_only_what_is_new(creator):
    counts = [upload(creator, log)["accepted"] for log in (FIRST[:4], FIRST, FIRST)]
    run = Replayed(creator, "main")
    assert (sum(counts), counts[2], run.session["status"]) == (len(run.events), 0, "stopped")
    assert [step["summary"] for step in creator.steps("main")] == ["make all"]


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a"), ("both/ab",)])
def test_the_prompts_of_a_thread_make_one_session_though_they_begin_alike(creator, tmp_path, names):
    write(tmp_path, {"a.jsonl": FIRST, "b.jsonl": SECOND, "both/ab.jsonl": FIRST + SECOND})
    for path in tmp_path.glob("*.jsonl"):
        os.utime(path, (1750000000, 1750000000))
    for name in names * 2:
        import_paths(creator, tmp_path / f"{name}.jsonl")
    run = Replayed(creator, "main")
    assert (run.tokens, run.steps) == ([1, 250, 25], [("exec_command", "error")] * 2)
    assert [text for _, text in run.said] == ["First", "Second"]


@pytest.mark.parametrize("logs", [(FIRST, CODE_MODE), (CODE_MODE, FIRST), (FIRST, CODE_MODE, FIRST, CODE_MODE)])
def test_the_rollout_of_the_same_run_replaces_it(creator, logs):
    for log in logs:
        upload(creator, log)
    run = Replayed(creator, "main")
    assert (run.steps, run.tokens) == (CODE_MODE_STEPS, [1, 100, 10])
    assert (run.said, run.session["status"]) == ([("user", "Heat the kiln"), ("assistant", "It is hot")], "stopped")
