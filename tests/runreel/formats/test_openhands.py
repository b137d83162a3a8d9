import json

from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import OPENHANDS_V0, OPENHANDS_V1, V1_STATS, Replayed, encoded, imported


def test_v0_keeps_the_models_own_calls_and_nests_a_delegate(creator):
    [run] = imported(creator, OPENHANDS_V0)
    assert run.said == [("user", "Fix it"), ("assistant", "Looking")]
    assert run.steps == [("execute_bash", "error"), ("browser", "success"), ("delegate", "success"), ("read", "error")]
    assert [(call["actionId"], call["callId"], call["arguments"]) for call in run.calls[:2]] == [
        ("a", "r1", {"command": "ls"}),
        ("b", "r1", {"code": "go"}),
    ]
    assert [call.get("parentActionId") for call in run.calls] == [None, None, None, "6"]
    assert run.results[1]["screenshot"].startswith("blob:image/png")
    assert run.tokens[1:] == [100, 2]


def test_each_evaluation_record_is_a_session(creator):
    metrics = {"accumulated_token_usage": {"prompt_tokens": 170, "completion_tokens": 8}}
    first = {"instance_id": "one", "history": OPENHANDS_V0, "metrics": metrics}
    second = {"instance_id": "two", "instruction": "Look", "history": [OPENHANDS_V0[2:4]], "error": "Stuck"}
    runs = imported(creator, (first, second))
    assert [(run.session["title"], run.session["status"], len(run.steps), run.tokens[1]) for run in runs] == [
        ("Fix it", "stopped", 4, 170),
        ("Look", "error", 1, 100),
    ]


def test_flat_events_with_no_ids_or_sources(creator):
    events = [
        {"action": "message", "content": "Fix it"},
        {"action": "run", "command": "ls", "thought": "Look"},
        {"observation": "run", "content": "no", "exit_code": 1},
        {"action": "message", "content": "Done"},
    ]
    [run] = imported(creator, {"history": events})
    assert run.said == [("user", "Fix it"), ("assistant", "Look"), ("assistant", "Done")]
    assert (run.steps, run.calls[0]["tool"]) == ([("run", "error")], "terminal")


def assert_is_the_v1_run(run):
    assert run.said == [("system", "Be brief"), ("user", "Fix it")]
    assert [(result["actionId"], result["result"]) for result in run.results] == [("a", "no"), ("b", "Not now")]
    assert (run.steps, run.tokens) == ([("terminal", "error")] * 2, [1, 100, 5])


def test_v1_as_a_list(creator):
    assert_is_the_v1_run(*imported(creator, OPENHANDS_V1))


def test_v1_as_a_folder_is_one_session(creator, tmp_path):
    events = tmp_path / "conversation" / "events"
    events.mkdir(parents=True)
    (events.parent / "base_state.json").write_bytes(encoded({"stats": V1_STATS}))
    for number, event in enumerate(OPENHANDS_V1):
        (events / f"event-{number:05}-{event['id']}.json").write_bytes(encoded(event))
    import_paths(creator, tmp_path)
    assert_is_the_v1_run(Replayed(creator, "conversation"))


def test_the_events_of_one_call_over_acp_are_one_step(creator):
    def word(call, status, **fields):
        return {"kind": "ACPToolCallEvent", "source": "agent", "tool_call_id": call, "status": status, **fields}

    diff = {"type": "diff", "path": "a.ini", "oldText": "x = 1", "newText": "x = 2"}
    events = [
        word("a", "pending", tool_kind="execute", title="Terminal", raw_input={}),
        word("a", "in_progress", tool_kind="execute", title="make"),
        word("a", "failed", tool_kind="execute", title="make", raw_output="no rule"),
        *[word("b", "completed", tool_kind="edit", title="Edit", content=[diff], raw_output=text) for text in "12"],
    ]
    session = creator.send("POST", "/api/import", json.dumps(events).encode()).json()["sessions"][0]["id"]
    steps = [(step["tool"], step["status"], step["summary"], step["result"]) for step in creator.steps(session)]
    assert steps == [("terminal", "error", "make", "no rule"), ("text_editor", "success", "a.ini", "2")]
