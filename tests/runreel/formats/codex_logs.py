"""Made-up Codex logs, in the shapes that version 0.177 writes."""

from runreel.formats.packing import zstd
from runreel.schema.timestamps import to_ms
from tests.runreel.formats.samples import encoded, item, rollout, screen, time, token_count


def thread(second):
    """A UUID of version 7, made at that second."""
    stamp = f"{to_ms(time(second)):012x}"
    return f"{stamp[:8]}-{stamp[8:]}-7000-8000-000000000000"


def meta(name="main", **fields):
    return "session_meta", {"id": name, "history_mode": "paginated", **fields}


def numbered(*lines, first=0, minute=0):
    dated = (line | {"timestamp": line["timestamp"].replace(":00:", f":{minute:02}:")} for line in rollout(*lines))
    return tuple(line | {"ordinal": ordinal} for ordinal, line in enumerate(dated, first))


def said(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def turn(prompt, answer, tokens, *work, turn_id=None):
    opening = (screen("task_started", turn_id=turn_id), ("turn_context", {"model": "gpt-5", "turn_id": turn_id}))
    closing = (said("assistant", answer), token_count(tokens, tokens // 10), screen("task_complete"))
    return (*opening, said("user", prompt), *work, *closing)


def script(call_id, source):
    return item("custom_tool_call", name="exec", call_id=call_id, input=source)


def output(call_id, outcome="completed", printed=""):
    text = f"Script {outcome}\nWall time 0.1 seconds\nOutput:\n{printed}"
    return item("custom_tool_call_output", call_id=call_id, output=text)


def wait(call_id, cell):
    return item("function_call", name="wait", call_id=call_id, arguments=f'{{"cell_id": "{cell}"}}')


def completed(kind, name, began=None, /, **fields):
    return screen(
        "item_completed", item={"type": kind, "id": name, **fields}, started_at_ms=began and to_ms(time(began))
    )


def ran(name, command, code=0, printed="", began=None):
    fields = {"command": ["/bin/sh", "-lc", command], "aggregated_output": printed, "exit_code": code}
    return completed("CommandExecution", f"exec-{name}", began, status="failed" if code else "completed", **fields)


def shell(call_id, command):
    call = item("function_call", name="exec_command", call_id=call_id, arguments=f'{{"cmd": "{command}"}}')
    return call, item("function_call_output", call_id=call_id, output="Exit code: 0\nOutput:\nfine")


_CHANGES = {"/srv/kiln.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-heat = 9\n+heat = 900\n"}}
CODE_MODE = numbered(
    meta(),
    *turn(
        "Heat the kiln",
        "It is hot",
        100,
        script("a", 'text((await tools.exec_command({cmd: "pytest"})).output.slice(-8))'),
        ("token_usage_record", {"usage": {"input_tokens": 40}}),
        ran(1, "pytest", 1, "too cold\n1 failed", began=4),
        output("a", printed="1 failed"),
        script("b", "await tools.apply_patch(patch); await tools.exec_command({cmd})"),
        completed("FileChange", "exec-2", changes=_CHANGES, status="completed"),
        ran(3, "pytest -q"),
        output("b"),
        script("c", "glaze()"),
        output("c", "failed", "Script error:\nglaze is not defined"),
    ),
)
CODE_MODE_STEPS = [
    ("exec_command", "error"),
    ("apply_patch", "success"),
    ("exec_command", "success"),
    ("exec", "error"),
]

MAIN, FORK, CHILD = thread(1), thread(30), thread(40)
_FIRST_TURN = turn("Name the kiln", "Bertha", 100, *shell("a", "ls"), turn_id=thread(2))
_SPAWN = {"subagent": {"thread_spawn": {"parent_thread_id": MAIN}}}
# A thread that starts a subagent and undoes a turn, and a fork of it.
FAMILY = {
    f"sessions/2025/03/04/rollout-1-{MAIN}.jsonl": numbered(
        meta(MAIN),
        *_FIRST_TURN,
        *turn("Sell it", "Sold", 200),
        screen("thread_rolled_back", num_turns=1),
        *turn(
            "Count the pots",
            "Nine pots",
            300,
            item("function_call", name="spawn_agent", call_id="spawn", arguments='{"task_name": "count"}'),
            completed("SubAgentActivity", "spawn", kind="started", agent_thread_id=CHILD),
            item("function_call_output", call_id="spawn", output='{"task_name": "/root/count"}'),
            item("agent_message", author="/root/count", content=[{"type": "input_text", "text": "I found nine"}]),
        ),
    ),
    f"sessions/2025/03/04/rollout-2-{FORK}.jsonl": numbered(
        meta(FORK, forked_from_id=MAIN),
        meta(MAIN),
        *_FIRST_TURN,
        *turn("Why?", "It is big", 150, turn_id=thread(31)),
        minute=1,
    ),
    f"sessions/2025/03/05/rollout-3-{CHILD}.jsonl": numbered(
        meta(CHILD, forked_from_id=MAIN, source=_SPAWN, subagent_history_start_ordinal=5),
        meta(MAIN),
        *_FIRST_TURN[:3],
        *turn("Count", "Nine", 70, *shell("w", "wc pots")),
        minute=2,
    ),
}

# Going back to its second prompt made Codex go on in a new file, and a fork of that only refers to its history.
_BASE = {"thread_id": "main", "end_ordinal_exclusive": 7}
REVERTED = {
    "sessions/2025/03/04/rollout-1-main.jsonl": numbered(meta(), *turn("One", "1", 100), *turn("Wrong", "No", 200)),
    "sessions/2025/03/05/rollout-2-main_again.jsonl": numbered(
        meta(history_base=_BASE),
        *turn("Two", "2", 130, *shell("a", "ls"), said("user", "Queued"), *shell("b", "ls -l"), *shell("c", "pwd")),
        first=7,
        minute=1,
    ),
    "archived_sessions/rollout-3-fork.jsonl": numbered(
        meta("fork", forked_from_id="main", history_base={"thread_id": "again", "end_ordinal_exclusive": 21}),
        *turn("Three", "3", 170),
        first=21,
        minute=2,
    ),
}


def write(folder, logs):
    for name, log in logs.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstd.compress(encoded(log)) if name.endswith(".zst") else encoded(log))
