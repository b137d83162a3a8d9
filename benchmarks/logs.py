"""Importing and reading large logs: `python -m benchmarks.logs`."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness import real_text, report
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record

MB = 10**6


def transcript(chooser: random.Random) -> Iterator[Record]:
    """Claude Code turns: a few words, a file read, and its 4 KB result, which the format holds twice."""
    for turn in count():
        line = {"sessionId": "long", "parentUuid": None, "timestamp": to_iso(1_750_000_000_000 + turn * 1000)}
        reply = {"id": f"msg_{turn}", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 9, "output_tokens": 80}}
        call = {"type": "tool_use", "id": f"toolu_{turn}", "name": "Read", "input": {"file_path": f"src/{turn}.py"}}
        for number, block in enumerate(({"type": "text", "text": real_text(chooser, 200)}, call)):
            yield line | {"type": "assistant", "uuid": f"{turn}-{number}", "message": reply | {"content": [block]}}
        text = real_text(chooser, 4000)
        result = {"content": [{"type": "tool_result", "tool_use_id": call["id"], "content": text}]}
        yield line | {
            "type": "user",
            "uuid": f"{turn}-2",
            "message": result,
            "toolUseResult": {"file": {"content": text}},
        }


def run_log(chooser: random.Random) -> Iterator[Record]:
    for step in count():
        line = {"run": "long", "ts": to_iso(1_750_000_000_000 + step), "tool": "read", "call_id": f"call_{step}"}
        yield line | {"seq": 2 * step + 1, "type": "tool_call", "args": {"query": real_text(chooser)}}
        yield line | {"seq": 2 * step + 2, "type": "tool_result", "ok": step % 1000 > 0, "result": real_text(chooser)}


def cost_of(records: Iterator[Record], megabytes: int, *command: str) -> tuple[float, float]:
    """The seconds and peak megabytes of a `runreel` command on a log of this size, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        with log.open("wb") as output:
            while output.tell() < megabytes * MB:
                output.write(json.dumps(next(records)).encode() + b"\n")
        environment = {name: value for name, value in os.environ.items() if name not in ("RUNREEL_URL", "DATABASE_URL")}
        start = time.perf_counter()
        arguments = [sys.executable, "-m", "runreel", *command, str(log)]
        process = subprocess.Popen(arguments, env=environment | {"RUNREEL_DATA_DIR": folder}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / MB


def main() -> None:
    (short, _), (seconds, memory) = (cost_of(transcript(random.Random(1)), size, "import") for size in (20, 200))
    report("Importing a 200 MB transcript", f"{200 / seconds:.1f} MB/s", "10 MB/s", seconds <= 20)
    report("Its peak memory", f"{memory:.0f} MB", "under 300 MB", memory < 300)
    report("Its time against 20 MB", f"{seconds / short:.1f}×", "about 10×", seconds / short < 13)
    (_, small), (seconds, large) = (
        cost_of(run_log(random.Random(1)), size, "show", "--failed") for size in (100, 1000)
    )
    figure = f"{small:.0f} → {large:.0f} MB ({seconds:.0f} s)"
    report("Memory of `show --failed`, from 100 MB to 1 GB", figure, "flat", large < small * 1.1)


if __name__ == "__main__":
    main()
