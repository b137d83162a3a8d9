from runreel.analysis.tool_details import ToolDetails
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import (
    CODEX,
    PATCH,
    Replayed,
    encoded,
    imported,
    item,
    rollout,
    screen,
    token_count,
    upload,
)


def test_both_streams_give_each_message_and_token_once(creator):
    [run] = imported(creator, CODEX)
    assert run.said == [("system", "Be brief"), ("user", "Fix it"), ("assistant", "Fixed")]
    assert [event["content"] for event in run.of("explanation")] == ["Test first"]
    assert run.steps == [("exec_command", "error"), ("apply_patch", "success"), ("web_search", "success")]
    assert run.tokens == [2, 250, 15]
    first, second = (event["callId"] for event in run.of("llmCall"))
    assert [call["callId"] for call in run.calls] == [first, first, second]


def test_the_panel_shows_the_output_and_the_result_keeps_its_header(creator):
    [run] = imported(creator, CODEX)
    assert run.results[0]["result"].startswith("Wall time")
    assert [ToolDetails(result).output for result in run.results[:2]] == ["no", "Done"]
    assert ToolDetails(run.calls[1]).patch == PATCH


def test_a_longer_copy_adds_only_what_is_new(creator):
    counts = [upload(creator, log)["accepted"] for log in (CODEX[:10], CODEX)]
    [run] = imported(creator, CODEX)
    assert sum(counts) == len(run.events) == len({event["id"] for event in run.events})


def test_a_fork_does_not_count_its_parents_tokens(creator):
    meta = ("session_meta", {"id": "child", "forked_from_id": "parent"})
    parent = [("session_meta", {"id": "parent"}), screen("agent_message", message="Earlier"), token_count(900, 90)]
    [run] = imported(creator, rollout(meta, *parent, ("turn_context", {"model": "gpt-5"}), token_count(1000, 95)))
    assert (run.session["externalId"], run.tokens, run.said) == ("child", [1, 100, 5], [("assistant", "Earlier")])


def test_an_early_rollout_with_a_patch_through_the_shell(creator):
    call = item("function_call", name="shell", call_id="a", arguments={"command": ["apply_patch", PATCH]})[1]
    [run] = imported(creator, ({"id": "old", "timestamp": "2025-06-01T10:00:00Z", "instructions": None}, call))
    assert [run.calls[0][name] for name in ("tool", "toolName", "diff")] == ["text_editor", "shell", PATCH]


def test_a_subagents_rollout_goes_under_the_call_that_started_it(creator, tmp_path):
    spawned = {"id": "child", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "main"}}}}
    logs = {
        "01/rollout-1-main.jsonl": rollout(
            ("session_meta", {"id": "main"}),
            screen("user_message", message="Delegate"),
            item("function_call", name="spawn_agent", call_id="spawn", arguments='{"message": "Count"}'),
            item("function_call_output", call_id="spawn", output='{"agent_id": "child"}'),
        ),
        "02/rollout-2-child.jsonl": rollout(
            ("session_meta", spawned | {"forked_from_id": "main", "agent_nickname": "Ada"}),
            screen("user_message", message="Delegate"),
            token_count(900, 90),
            ("turn_context", {"model": "gpt-5"}),
            screen("agent_message", message="Eleven"),
            token_count(1000, 95),
        ),
    }
    for name, log in logs.items():
        (path := tmp_path / "sessions/2026/05" / name).parent.mkdir(parents=True)
        path.write_bytes(encoded(log))
    import_paths(creator, tmp_path)

    run = Replayed(creator, "main")
    assert (creator.project.sessions.count(), run.tokens) == (1, [1, 100, 5])
    owners = [(event["content"], event.get("agentId"), event.get("parentActionId")) for event in run.of("chat")]
    assert owners == [("Delegate", None, None), ("Eleven", "Ada", "spawn")]
