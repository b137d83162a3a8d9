import io
import json

import pytest

from runreel.analysis.calls import merge
from runreel.analysis.tool_details import ToolDetails
from runreel.formats.logfile import LogFile
from tests.runreel.formats import agent_logs as logs
from tests.runreel.formats.agent_logs import AGENT_LOGS, gemini_reply, gemini_user, pi_entry, pi_message, words
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import Replayed, encoded, imported, upload

STORY = [("user", "Mend the fare"), ("assistant", "Looking"), ("assistant", "Mended")]
LINES = [name for name, log in AGENT_LOGS.items() if isinstance(log, tuple)]


def resumed(person, run):
    messages = person.read(f"/api/session/{run.session['id']}/messages", format="openai")["messages"]
    return [message["content"] for message in messages if message["role"] != "tool"]


def details(run):
    ids = [call["actionId"] for call in run.calls]
    return [ToolDetails(merge(event for event in run.events if event.get("actionId") == each)) for each in ids]


def from_folder(person, folder, files):
    for name, log in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(log if isinstance(log, bytes) else encoded(log))
    import_paths(person, folder)
    return [Replayed(person, session["id"]) for session in person.read("/api/sessions")["sessions"]]


@pytest.mark.parametrize("name", ["gemini", "gemini-document", "opencode", "pi", "copilot", "cline"])
def test_each_agent_tells_the_same_story(creator, name):
    (run,) = imported(creator, AGENT_LOGS[name])
    assert (run.said, run.tokens, run.session["warnings"]) == (STORY, [2, 200, 20], [])
    assert (run.session["title"], run.session["status"]) == ("Mend the fare", "stopped")
    assert [status for _, status in run.steps] == ["error", "success"]
    command, edit = details(run)
    assert (command.kind, command.command[-10:], command.exit_code) == ("terminal", "make check", 2)
    assert (edit.kind, edit.path, [(each.before, each.after) for each in edit.edits]) == (
        "text_editor",
        "fares",
        [("3", "5")],
    )
    assert "PGID" not in command.output
    assert resumed(creator, run) == [text for _, text in STORY]


@pytest.mark.parametrize("is_log_first", [True, False])
@pytest.mark.parametrize(
    "pair", ["gemini gemini-stream", "gemini gemini-answer", "opencode opencode-run", "pi pi-output"]
)
def test_headless_output_gives_way_to_the_log(creator, pair, is_log_first):
    log, output = (AGENT_LOGS[name] for name in pair.split())
    (first,), (run,) = (imported(creator, each) for each in ((log, output) if is_log_first else (output, log)))
    assert (first.said[-1], first.tokens[1:]) == (STORY[-1], [200, 20])
    assert (run.session["id"], run.said, run.tokens, len(run.steps)) == (first.session["id"], STORY, [2, 200, 20], 2)


@pytest.mark.parametrize("name", LINES)
def test_following_line_by_line_gives_the_same_events(name):
    def events(items):
        return [
            item | {"timestamp": 0} if "timeEstimated" in item or item["type"] == "retraction" else item
            for item in items
            if isinstance(item, dict)
        ]

    whole, log, followed = AGENT_LOGS[name], LogFile(), []
    for count in range(2, len(whole) + 1):
        followed += log.read(io.BytesIO(encoded(whole[:count])), growing=True)
    assert events(followed) == events(LogFile().read(io.BytesIO(encoded(whole))))


@pytest.mark.parametrize("name", LINES)
def test_an_unknown_record_is_kept_and_warned_of(creator, name):
    (run,) = imported(creator, (*AGENT_LOGS[name], {"type": "tide", "timestamp": logs.iso(9), "height": 4}))
    assert "height" in json.dumps(run.of("tide"))
    assert [warning["code"] for warning in run.session["warnings"]] == ["unknown-record:tide"]


TIDE = {"type": "tide", "height": 4}
PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGVpZ2h0"}}


@pytest.mark.parametrize(
    ("name", "line", "kept"),
    [
        ("gemini", gemini_user(9, "") | {"content": [TIDE]}, "height"),
        ("gemini", gemini_reply(9, "") | {"content": [TIDE]}, "height"),
        ("gemini", gemini_reply(9, "") | {"content": [PICTURE]}, "aGVpZ2h0"),
        ("gemini", gemini_user(9, "") | {"content": [{"functionResponse": {"id": "c"}}, {"text": "A hint"}]}, "A hint"),
        ("pi", pi_message(9, 5, "toolResult", toolCallId="c", content=[TIDE]), "height"),
        ("cursor", {"role": "user", "message": {"content": [TIDE]}}, "height"),
        ("cursor", {"role": "user", "message": {"content": [PICTURE]}}, "aGVpZ2h0"),
    ],
)
def test_no_block_of_a_message_is_dropped(name, line, kept):
    assert kept in repr(list(LogFile().read(io.BytesIO(encoded((*AGENT_LOGS[name], line))))))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("gemini", {"id": "x", "type": "error", "content": "No quota"}),
        ("gemini-stream", {"type": "result", "status": "error", "error": {"message": "No quota"}}),
        ("opencode-run", {"type": "error", "error": {"name": "APIError", "data": {"message": "No quota"}}}),
        ("pi", pi_message(9, 5, "assistant", stopReason="error", errorMessage="No quota")),
        ("copilot", logs.copilot(9, "session.error", message="No quota")),
        ("cursor", {"type": "turn_ended", "status": "error", "error": "No quota"}),
    ],
)
def test_a_turn_that_died_fails_the_run(creator, name, line):
    (run,) = imported(creator, (*AGENT_LOGS[name], line))
    assert (run.session["status"], run.of("statusUpdate")[-1]["errorMsg"]) == ("error", "No quota")


def test_a_gemini_document_that_is_rewritten_and_then_converted_doubles_nothing(creator):
    upload(creator, logs.GEMINI[0] | {"messages": [logs.GEMINI[1], logs.GEMINI[3]]})
    upload(creator, logs.GEMINI_DOCUMENT)
    (run,) = imported(creator, (logs.GEMINI[0], *logs.GEMINI_DOCUMENT["messages"]))
    assert (run.said, run.tokens, len(run.steps)) == (STORY, [2, 200, 20], 2)


@pytest.mark.parametrize(
    "undo",
    [
        {"$rewindTo": "u6"},
        {"$patch": {"removeIds": ["u6", "g7"]}},
        {"$set": {"messages": logs.GEMINI_DOCUMENT["messages"]}},
    ],
)
def test_what_gemini_rewound_counts_but_is_not_resumed(creator, undo):
    (run,) = imported(
        creator, (*logs.GEMINI, gemini_user(6, "Sink it"), gemini_reply(7, "Sunk"), undo, gemini_user(8, "Sail"))
    )
    assert (resumed(creator, run)[2:], run.tokens) == (["Mended", "Sail"], [3, 300, 30])


def test_a_gemini_compaction_is_no_rewind_and_repeats_nothing(creator):
    kept = {"id": "again", "type": "gemini", "content": [{"text": "Mended"}]}
    lines = (gemini_user(6, "<state_snapshot>So far</state_snapshot>"), gemini_user(7, "Mend the fare"), kept)
    (run,) = imported(creator, (*logs.GEMINI, *lines, {"$patch": {"removeIds": ["u1", "g2", "g5"]}}))
    assert (run.said, run.of("branch"), len(run.of("compaction"))) == (STORY, [], 1)


@pytest.mark.parametrize("outcome", [{}, {"output": "Five", "agentId": "helper"}])
def test_a_gemini_subagent_is_under_its_call_also_while_it_runs(creator, tmp_path, outcome):
    calls = [
        logs.gemini_call("s", "invoke_agent", {"prompt": "Count"}, **outcome),
        logs.gemini_call("t", "invoke_agent", {"prompt": "Weigh"}),
    ]
    helper = (logs.gemini_header("helper", 7, kind="subagent"), gemini_user(7, "Task: Count"), gemini_reply(8, "Five"))
    files = {
        "chats/session-1-ferry-ru.jsonl": (*logs.GEMINI, gemini_reply(6, "", *calls)),
        "chats/ferry-run/helper.jsonl": helper,
    }
    (run,) = from_folder(creator, tmp_path, files | {".project_root": b"/ferry"})
    assert [event["content"] for event in run.of("chat") if event.get("parentActionId") == "s"] == [
        "Task: Count",
        "Five",
    ]
    assert (run.tokens[0], run.session["metadata"]["cwd"]) == (4, "/ferry")


def test_pi_resumes_along_its_tree(creator):
    left = (pi_message(6, 5, "user", words("Sink it")), pi_message(7, 6, "assistant", words("Sunk")))
    summary = pi_entry(8, 5, "branch_summary", summary="It sank", usage={"input": 5, "output": 1})
    (run,) = imported(creator, (*logs.PI, *left, summary, pi_message(9, 8, "user", words("Sail"))))
    assert (resumed(creator, run)[2:], run.tokens) == (["Mended", "Sail"], [4, 305, 31])


def test_a_pi_fork_counts_only_its_own_work(creator):
    header = logs.pi_header("fork", 10, parentSession="C:\\pi\\2025-06-15T15-06-40-000Z_ferry-run.jsonl")
    own = (pi_message(11, 5, "user", words("Sail")), pi_message(12, 11, "assistant", words("Sailed")))
    (run,) = imported(creator, (header, *logs.PI[1:], *own, pi_entry(13, 12, "session_info", name="Second try")))
    assert (run.tokens, run.steps, len(resumed(creator, run))) == ([1, 100, 10], [], 5)
    assert (run.session["title"], run.session["metadata"]["parentSession"]) == ("Second try", "ferry-run")


def test_a_pi_log_that_is_brought_up_from_version_1_adds_nothing(creator):
    old = [{name: value for name, value in entry.items() if name not in ("id", "parentId")} for entry in logs.PI[1:]]
    upload(creator, (logs.PI[0], *old))
    assert upload(creator, logs.PI)["accepted"] == 0


def test_another_agent_with_pi_s_first_line_is_not_taken_for_it():
    next((log := LogFile()).read(io.BytesIO(encoded((logs.PI[0], {"role": "user", "content": "Hello"})))))
    assert log.reader.name != "pi"


@pytest.mark.parametrize("replies_in_totals", [1, 3])
def test_copilot_s_totals_after_a_resume_may_carry_on_or_start_again(creator, replies_in_totals):
    (run,) = imported(
        creator, (*logs.COPILOT, logs.copilot_reply(8, "More"), logs.copilot_shutdown(9, replies_in_totals))
    )
    assert run.tokens == [3, 300, 30]
    assert all("inputTokens" in call["usage"] for call in {each["id"]: each for each in run.of("llmCall")}.values())
    assert run.session["metadata"] == {
        "format": "GitHub Copilot CLI",
        "version": "1.2.3",
        "cwd": "/ferry",
        "branch": "fares",
    }


def test_a_copilot_subagent_is_under_its_call_and_does_not_end_the_turn(creator):
    inner = logs.copilot_reply(9, "Five", parentToolCallId="s") | {"agentId": "s"}
    (run,) = imported(creator, (*logs.COPILOT, logs.copilot_reply(8, "", ("s", "task", {"prompt": "Count"})), inner))
    assert (run.of("chat")[-1]["parentActionId"], run.of("statusUpdate")[-1]["agentStatus"]) == ("s", "running")


def test_cursor_s_calls_are_closed_and_its_subagents_nest(creator, tmp_path):
    asking = logs.cursor("assistant", logs.use("Task", {"prompt": "Count"}))
    helper = (logs.cursor("user", words("<user_query>Count</user_query>")),)
    (run,) = from_folder(
        creator, tmp_path, {"ferry/ferry.jsonl": (*logs.CURSOR, asking), "ferry/subagents/h.jsonl": helper}
    )
    assert (run.session["externalId"], [said for said in run.said if said[1] != "Count"]) == ("ferry", STORY)
    assert run.steps == [("Shell", "success"), ("StrReplace", "success"), ("Task", "success")]
    assert {event.get("parentActionId") for event in run.events} == {None, run.calls[-1]["actionId"]}


def task(person, folder, history, screen):
    files = {"tasks/7/api_conversation_history.json": history, "tasks/7/ui_messages.json": screen}
    (run,) = from_folder(person, folder, files)
    return run


def test_a_cline_task_is_read_from_both_files(creator, tmp_path):
    feedback = "The user has provided feedback on the results.\n<feedback>\nAnd children\n</feedback>"
    more = {"role": "user", "content": [words("[attempt_completion] Result:"), words(feedback)]}
    run = task(creator, tmp_path, [*logs.CLINE_HISTORY, more], logs.CLINE_SCREEN)
    assert (run.said, run.tokens) == ([*STORY, ("user", "And children")], [3, 300, 30])
    assert run.steps == [("execute_command", "error"), ("replace_in_file", "success")]
    assert [(edit.before, edit.after) for edit in details(run)[1].edits] == [("3\n", "5\n")]
    assert run.session["metadata"] == {"format": "Cline", "cwd": "/ferry"}
    assert not any("timeEstimated" in event for event in run.events)


def test_a_roo_code_task_with_real_calls_and_the_cache_in_its_input(creator, tmp_path):
    history = [
        logs.CLINE_HISTORY[0],
        {"role": "assistant", "content": [logs.use("apply_diff", {"path": "fares"}, "a")]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": '{"status":"denied"}'}]},
    ]
    history = [message | {"ts": logs.ms(2 * at)} for at, message in enumerate(history)]
    failed = {"ts": logs.ms(6), "type": "ask", "ask": "api_req_failed", "text": "No quota"}
    run = task(creator, tmp_path, history, [logs.cline_request(1, tokensIn=100, apiProtocol="openai"), failed])
    assert (run.tokens, run.steps, run.session["status"]) == ([1, 100, 10], [("apply_diff", "error")], "error")
    assert run.session["metadata"]["format"] == "Roo Code"


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("  \n", "\n")]
)
def test_aider_s_history(creator, tmp_path, saved):
    (run,) = from_folder(creator, tmp_path, {".aider.chat.history.md": saved(logs.AIDER).encode()})
    assert (run.said[0], run.tokens) == (("user", "Mend the fare\nfor adults"), [1, 1200, 66])
    edit, command = details(run)
    assert (edit.path, [each.after for each in edit.edits], command.command) == ("ferry/fares", ["5\n"], "make check")
    assert (len(resumed(creator, run)), run.session["metadata"]["version"]) == (2, "0.86.0")


def test_a_reply_may_look_like_aider_s_own_lines(creator, tmp_path):
    quotes = "#### Steps\n\n> Running late\n"
    (run,) = from_folder(creator, tmp_path, {".aider.chat.history.md": logs.AIDER.replace("Looking", quotes).encode()})
    assert (len(run.said), len(run.steps), run.said[1][1].startswith(quotes)) == (2, 2, True)
