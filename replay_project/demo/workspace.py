"""The demo agent's tools. They really act on its folder, and record what they do."""

import difflib
import io
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from replay_project.demo import sample_data
from runreel.recording.recorder import EventRecorder
from runreel.schema.ansi import without_escape_codes

_PROJECT = Path(__file__).with_name("project")
_SECONDS_A_LINE = 0.12


class Workspace:
    def __init__(self, folder: Path, recorder: EventRecorder, pause: Callable[[float], None]) -> None:
        self.folder, self._recorder, self._pause = folder, recorder, pause
        shutil.copytree(_PROJECT, folder, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
        (folder / "rides.csv").write_text(sample_data.rides_csv())
        (folder / ".env").write_text(sample_data.settings_file())

    def run(self, script: str) -> str:
        """Run a Python script, passing its output on slowly enough to watch. Returns that without colours."""
        with self._recorder.tool("shell", {"command": f"python {script}"}) as call, self._start(script) as process:
            assert process.stdout
            output = ""
            for line in io.TextIOWrapper(process.stdout, encoding="utf-8", newline=""):
                output += (shown := line.replace(f"{self.folder}{os.sep}", ""))
                call.output(shown)
                self._pause(_SECONDS_A_LINE)
            call.result, call.fields["exitCode"] = output, process.wait()
            plain = without_escape_codes(output).strip()
            if process.returncode:
                call.finish(error=plain.splitlines()[-1])
        return plain

    def read(self, path: str) -> str:
        with self._recorder.tool("read_file", {"path": path}) as call:
            call.result = text = (self.folder / path).read_text(encoding="utf-8")
        return text

    def replace(self, path: str, old: str, new: str) -> None:
        file = self.folder / path
        before = file.read_text(encoding="utf-8")
        after = before.replace(old, new)
        lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}", n=6)
        with self._recorder.tool("edit_file", {"path": path, "old_string": old, "new_string": new}) as call:
            file.write_text(after, encoding="utf-8")
            call.result = {"diff": "".join(lines)}

    def search(self, query: str) -> None:
        with self._recorder.tool("grep", {"pattern": query}) as call:
            call.result = "\n".join(
                f"{file.relative_to(self.folder).as_posix()}:{number}:{line}"
                for file in sorted(self.folder.glob("docs/*.md"))
                for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
                if query.lower() in line.lower()
            )

    def _start(self, script: str) -> subprocess.Popen[bytes]:
        # With no bytecode, an edit made within a second of a run is still seen by the next.
        command = [sys.executable, "-E", "-B", "-u", "-X", "utf8", script]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
