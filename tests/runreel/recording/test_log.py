import json
import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from http import HTTPStatus
from pathlib import Path

import pytest

from runreel import EventLog
from runreel.schema import timestamps
from tests.runreel.recording.logs import MADE_UP_KEY, records, run_python


def test_a_record_is_on_disk_and_greppable_when_emit_returns(tmp_path):
    log = EventLog("run-1")
    record = log.emit("tool_result", ok=False, result="北京\u2028" + "x" * 100_000)
    assert log.path == tmp_path / "replay_logs" / "run-1.jsonl"
    assert records(log.path) == [record]
    assert (record["run"], record["seq"], len(record["result"])) == ("run-1", 1, 100_003)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record["ts"])
    assert '"type": "tool_result", "ok": false, "result": "北京' in log.path.read_text()


def test_a_reopened_run_continues_past_a_torn_line():
    with EventLog("run") as log:
        log.emit("a")
        log.emit("b", text="x" * 200_000)
    with log.path.open("ab") as file:
        file.write('{"run": "run", "seq": 3, "text": "北'.encode()[:-1])
    assert EventLog("run").emit("c")["seq"] == 3
    assert json.loads(log.path.read_bytes().splitlines()[3])["type"] == "c"


def test_a_log_deleted_while_open_is_made_again():
    log = EventLog()
    log.emit("a")
    log.path.unlink()
    log.emit("b")
    assert [record["seq"] for record in records(log.path)] == [2]


def test_time_does_not_go_back_with_the_clock(monkeypatch):
    first = EventLog("run").emit("a")
    monkeypatch.setattr(timestamps, "now_ms", lambda: 1_000_000_000_000)
    assert EventLog("run").emit("b")["ts"] == first["ts"]


def test_a_caller_cannot_overwrite_the_envelope():
    record = EventLog("run").emit("note", seq=9, run="other", timestamp=5, type="kind")
    assert (record["run"], record["seq"], record["type"]) == ("run", 1, "note")
    assert (record["sourceRun"], record["sourceSeq"], record["sourceTimestamp"]) == ("other", 9, 5)


def test_any_run_id_gets_its_own_file_in_the_folder(tmp_path):
    paths = {EventLog(run_id).path for run_id in ("../a", "a/b", "a:b", "..", "京" * 128)}
    assert len(paths) == 5
    assert {path.parent for path in paths} == {tmp_path / "replay_logs"}


@dataclass
class Point:
    x: int


class Broken:
    def __repr__(self):
        raise RuntimeError


def circular():
    items = [1]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ({(1, 2): {3}, None: b"a\xff"}, {"[1, 2]": [3], "null": "a\\xff"}),
        ([Point(1), date(2025, 1, 2), Path("a"), Decimal("1.10")], [{"x": 1}, "2025-01-02", "a", "1.10"]),
        ([float("nan"), 9007199254740993, HTTPStatus.OK], ["NaN", 9007199254740993, 200]),
        ("a\0\ud83d", "a\u2400\ufffd"),
        (circular(), [1, "<circular reference>"]),
        ([Broken(), ValueError("no")], ["<unreadable Broken>", "ValueError: no"]),
    ],
    ids=range(6),
)
def test_values_that_are_not_json(value, written):
    log = EventLog()
    log.emit("note", value=value)
    assert records(log.path)[0]["value"] == written


def test_secrets_never_reach_the_disk():
    log = EventLog()
    log.emit("tool_call", args={"password": "hunter2hunter2", "header": MADE_UP_KEY.encode()})
    assert records(log.path)[0]["args"] == {"password": "[REDACTED:password]", "header": "[REDACTED:github-token]"}


@pytest.mark.parametrize("cut", range(1, len(MADE_UP_KEY), 3))
def test_a_secret_split_across_chunks_is_masked(cut):
    log = EventLog()
    for piece in (f"key {MADE_UP_KEY[:cut]}", f"{MADE_UP_KEY[cut:]} done"):
        log.emit("terminalUpdate", actionId="a", content=piece)
        log.emit("chatDelta", targetEventId="m", delta={"content": piece})
    shown = "".join(record["content"] for record in records(log.path, "terminalUpdate"))
    said = "".join(record["delta"]["content"] for record in records(log.path, "chatDelta"))
    assert shown == said
    assert re.fullmatch(r"key .{0,7}\[REDACTED:github-token\] done", shown)


def test_threads_forks_and_signal_handlers_share_one_sequence():
    done = run_python("""
        import os, signal, threading
        from runreel import EventLog

        log = EventLog("run")
        def write(target):
            for _ in range(300):
                target.emit("work", text="x" * 5000)
        threads = [threading.Thread(target=write, args=[target]) for target in (log, log, EventLog("run"))]
        for thread in threads:
            thread.start()
        for _ in range(2):
            if os.fork() == 0:
                write(log)
                os._exit(0)
        ticks = []
        def tick(*_):
            ticks.append(log.emit("tick"))
            signal.setitimer(signal.ITIMER_REAL, 0.001 if len(ticks) < 200 else 0)
        signal.signal(signal.SIGALRM, tick)
        tick()
        write(log)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        for thread in threads:
            thread.join()
        os.wait(), os.wait()
        print(len(ticks))
    """)
    assert done.returncode == 0, done.stderr
    written = records("replay_logs/run.jsonl")
    assert [record["seq"] for record in written] == list(range(1, 1801 + int(done.stdout)))
    assert [record["ts"] for record in written] == sorted(record["ts"] for record in written)


def test_importing_loads_nothing_heavy():
    done = run_python("""
        import sys, runreel
        print([name for name in sys.modules if name.startswith("runreel.")])
        runreel.EventRecorder().message("Hello")
        print(sorted({"django", "httpx", "click", "rich"} & set(sys.modules)))
    """)
    assert done.stdout == "[]\n[]\n"
