"""One action's step in the log."""

import time

from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.browser.problems import Problems
from runreel.recording.calls import new_id
from runreel.recording.jsonable import describe_error
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record, present


class Step:
    def __init__(self, recorder: BaseRecorder, problems: Problems) -> None:
        self.problems = problems
        # While a password is typed, a page can tell each key to its console or its server.
        self.withholds = False
        # These go on the next record that is written.
        self.fields: Record = {}
        self._write = recorder.writer()
        self._call = present(tool=ToolKind.BROWSER.value, call_id=new_id("call"), unseen=recorder.is_in_a_call or None)
        self._outcome: Record = {}
        self._began = time.perf_counter()
        self._problems_written: int | None = None

    @property
    def has_succeeded(self) -> bool:
        return self._outcome.get("ok") is True

    def start(self) -> None:
        fields, self.fields = self.fields, {}
        self._write("tool_call", **self._call, **fields)
        self._began = time.perf_counter()

    def stop(self, error: BaseException | None) -> None:
        ms = round((time.perf_counter() - self._began) * 1000)
        self._outcome = present(id=new_id("result"), ok=error is None, ms=ms, err=describe_error(error))

    def finish(self) -> None:
        self._problems_written = self.problems.count
        self._write("tool_result", **self._call | self._outcome | self.fields | self.problems.fields())

    def revise(self) -> None:
        """What a click sets off fails after the click has returned. The same id makes this a revision."""
        if self._problems_written not in (None, self.problems.count):
            self.finish()
