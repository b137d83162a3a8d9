import asyncio
import base64
import inspect
from pathlib import Path

import pytest

from runreel import EventLog, EventRecorder
from runreel.recording import media
from runreel.schema.event_types import EventType
from runreel.schema.values import strings_in
from tests.runreel.recording.logs import MADE_UP_KEY, records

PNG = b"\x89PNG\r\n\x1a\n\0"


@pytest.fixture
def recorder():
    return EventRecorder("run")


def outcomes(recorder):
    """Each finished call's tool, arguments, and result or error."""
    calls = {record["call_id"]: record for record in records(recorder.path, "tool_call")}
    return [
        (end["tool"], calls[end["call_id"]]["args"], end.get("result") if end["ok"] else end["err"])
        for end in records(recorder.path, "tool_result")
    ]


def test_halves_pair_by_id_or_with_the_oldest_open_call(recorder):
    ids = [recorder.tool_start("fetch", page=page, tool="curl") for page in (1, 2, 3)]
    recorder.tool_success("fetch", call_id=ids[2], result="third")
    recorder.tool_error("fetch", TimeoutError("slow"))
    recorder.tool_success("fetch", size=2)
    assert outcomes(recorder) == [
        ("fetch", {"page": 3, "tool": "curl"}, "third"),
        ("fetch", {"page": 1, "tool": "curl"}, "TimeoutError: slow"),
        ("fetch", {"page": 2, "tool": "curl"}, {"size": 2}),
    ]


def test_the_decorator_records_results_and_failures(recorder):
    @recorder.traced
    def divide(a, b):
        return a / b

    @recorder.traced("twice")
    async def double(number):
        return number * 2

    assert divide(6, b=3) == 2
    with pytest.raises(ZeroDivisionError):
        divide(1, 0)
    assert inspect.iscoroutinefunction(double)
    assert asyncio.run(double(4)) == 8
    assert outcomes(recorder) == [
        ("divide", {"a": 6, "b": 3}, 2),
        ("divide", {"a": 1, "b": 0}, "ZeroDivisionError: division by zero"),
        ("twice", {"number": 4}, 8),
    ]


def test_a_generator_is_recorded_until_it_ends(recorder):
    @recorder.traced
    def lines():
        yield "one"
        raise OSError("closed")

    with pytest.raises(OSError, match="closed"):
        list(lines())
    assert outcomes(recorder) == [("lines", {}, "OSError: closed")]


def test_parallel_subagents_stay_apart(recorder):
    async def work(name):
        with recorder.subagent(name, "Look", call_id=f"call-{name}"):
            await asyncio.sleep(0)
            recorder.message(name)

    async def main():
        await asyncio.gather(work("a"), work("b"))
        recorder.message("main")

    asyncio.run(main())
    said = [(record["content"], record.get("parentActionId")) for record in records(recorder.path, "chat")]
    assert said == [("a", "call-a"), ("b", "call-b"), ("main", None)]


def test_output_may_be_cut_inside_a_character(recorder):
    with recorder.tool("shell") as call:
        call.output("北京".encode()[:4])
        call.output("北京".encode()[4:])
    assert [record["content"] for record in records(recorder.path, "terminalUpdate")] == ["北", "京"]


def test_each_message_of_a_history_is_written_once(recorder):
    conversations, sent = {"a": [], "b": []}, []
    for turn in range(20):
        for name, history in conversations.items():
            history.append({"role": "user", "content": f"{name} {turn}"})
            recorder.model_call("m", history).finish()
            sent.append(list(history))
    inputs = {}
    for call in records(recorder.path, "llm_call"):
        assert len(call["messages"]) == 1
        inputs[call["call_id"]] = inputs.get(call.get("repeats"), [])[: call.get("n_repeated", 0)] + call["messages"]
    assert list(inputs.values()) == sent


def test_files_and_pictures(recorder, monkeypatch):
    Path("notes.txt").write_text(f"key {MADE_UP_KEY}")
    recorder.file("notes.txt")
    recorder.file("shot.png", PNG)
    recorder.screenshot(PNG)
    monkeypatch.setattr(media, "MOST_BYTES", 4)
    recorder.file("notes.txt")
    text, picture, too_large = records(recorder.path, "file")
    uri = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    assert text["content"] == "key [REDACTED:github-token]"
    assert picture["url"] == records(recorder.path, "tool_result")[0]["screenshot"] == uri
    assert too_large["content"].startswith("Not recorded: The file is larger")


def test_the_block_says_how_the_run_ended_and_a_reopened_run_goes_on():
    with pytest.raises(KeyError), EventRecorder("run"):
        raise KeyError("city")
    with EventRecorder("run") as recorder:
        recorder.finish("gave up")
    written = [(record["seq"], record["type"]) for record in records(recorder.path)]
    assert written == [(1, "run_error"), (2, "statusUpdate"), (3, "run_finished")]


def test_a_full_disk_gets_one_warning_and_no_exception(recorder, monkeypatch, caplog):
    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(EventLog, "_append", full)
        with recorder.tool("shell"):
            assert recorder.record("note") is None
    assert recorder.record("note")["seq"] == 1
    assert caplog.messages == ["Runreel: An event was not recorded. OSError: [Errno 28] No space left on device"]


def test_an_unusable_folder_or_id_does_not_stop_recording(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("replay_logs").write_text("a file")
    recorder = EventRecorder("x" * 300)
    recorder.message("Hello")
    assert len(records(recorder.path)[0]["run"]) == 128
    assert "Set RUNREEL_LOG_DIR" in caplog.messages[1]


def test_a_record_comes_back_with_plain_strings():
    record = EventRecorder().record(EventType.CHAT, content="Hi")
    assert (record["type"], set(map(type, strings_in(record)))) == ("chat", {str})
