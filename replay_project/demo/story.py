"""The demo's script. The words are fixed; the commands, edits and figures are real."""

import json
import re
import time
from pathlib import Path

from replay_project.demo import drawing
from replay_project.demo.workspace import Workspace
from runreel.recording.recorder import EventRecorder
from runreel.schema.values import Record

TITLE = "Scripted demo: the bike rides that took negative time"
_TASK = (
    "This week's bike-share report says that the average Saturday ride took less than zero minutes. "
    "Can you find out why, and fix it?\n\n"
    "*This is a scripted demo. No model is called, but the commands, edits and results are real.*"
)
_PLAN = ("Reproduce the problem", "Find the cause", "Fix it and run the tests", "Rebuild the report and its charts")
_BUG = "    return minute_of_day(end) - minute_of_day(start)\n"
_FIX = (
    "    # The clock has no date, so a ride past midnight ends at an earlier time.\n"
    "    return (minute_of_day(end) - minute_of_day(start)) % (24 * 60)\n"
)
_CHART_GAP = 32


class Story:
    def __init__(self, recorder: EventRecorder, folder: Path, is_instant: bool) -> None:
        self._recorder, self._is_instant = recorder, is_instant
        self._workspace = Workspace(folder, recorder, self._pause)

    def play(self) -> None:
        self._recorder.start(_TASK)
        self._pause(2.5)
        self._reproduce()
        self._find_cause()
        self._fix()
        report, settings = self._rebuild()
        self._draw_charts(report, settings["REPORT_CHARTS"].split(","))
        self._show_plan(len(_PLAN))
        self._show_page(report, settings["REPORT_TITLE"])
        self._conclude(report)

    def _reproduce(self) -> None:
        self._say("I'll start with the tests, to see whether they catch it.")
        self._begin(0, "Running the tests")
        self._workspace.run("check.py")
        self._pause(1.5)

    def _find_cause(self) -> None:
        self._recorder.thinking(
            "The failing ride starts just before midnight and ends just after it. If the times have no date, "
            "subtracting them loses a whole day. But why did that only begin this week?"
        )
        self._pause(2)
        self._begin(1, "Searching the project's notes")
        self._workspace.search("midnight")
        self._pause(2)
        self._workspace.read("rides.py")
        self._pause(1.5)
        task = "Check whether midnight explains every ride that ends before it starts, or some rows are corrupt."
        with self._recorder.subagent("Audit the ride data", task) as audit:
            self._recorder.live_status("Auditing the ride data")
            self._pause(1)
            finding = self._workspace.run("audit.py").splitlines()[-1]
            audit.result = f"{finding} Midnight explains them all."
            self._recorder.message(audit.result)
            self._pause(1)
        self._pause(1)

    def _fix(self) -> None:
        self._say("The data is sound. The docks now stay open late, and `duration` assumes a ride ends the same day.")
        self._begin(2, "Editing rides.py")
        self._workspace.replace("rides.py", _BUG, _FIX)
        self._pause(2.5)
        self._recorder.live_status("Running the tests again")
        self._workspace.run("check.py")
        self._say("Fixed: `duration` in `rides.py` now wraps around midnight, and all the tests pass.")
        self._pause(1)

    def _rebuild(self) -> tuple[Record, dict[str, str]]:
        self._recorder.message("Good. Now rebuild the report, please.", sender="user")
        self._begin(3, "Rebuilding the report")
        settings = dict(line.split("=", 1) for line in self._workspace.read(".env").splitlines())
        self._pause(2)
        self._workspace.run("build.py")
        self._pause(0.5)
        return json.loads((self._workspace.folder / "report.json").read_text()), settings

    def _draw_charts(self, report: Record, names: list[str]) -> None:
        self._recorder.live_status("Drawing the charts")
        width, height = drawing.CHART_SIZE
        corners = [(n % 2 * (width + _CHART_GAP), n // 2 * (height + _CHART_GAP)) for n in range(len(names))]
        for name in names:
            self._recorder.canvas_image(name, "PENDING", fileName=f"{name}.png", width=width, height=height)
        self._recorder.canvas(
            {"id": name, "type": "image", "artifactId": name, "x": x, "y": y, "w": width, "h": height}
            for name, (x, y) in zip(names, corners, strict=True)
        )
        for name in names:
            self._pause(0.4)
            self._recorder.canvas_image(name, "GENERATING")
            self._pause(0.7)
            try:
                self._recorder.canvas_image(name, "LOADED", drawing.chart(report, name))
            except KeyError:
                self._recorder.canvas_image(name, "FAILED", errorMsg=f"report.json has no {name} figures.")
        self._pause(1)

    def _show_page(self, report: Record, title: str) -> None:
        self._recorder.live_status("Looking over the report")
        with self._recorder.tool("browser", {"url": "report.png"}) as call:
            drawing.page(report, title).save(picture := self._workspace.folder / "report.png")
            call.screenshot(picture)
            call.fields["description"] = "The rebuilt report"
        self._pause(2)

    def _conclude(self, report: Record) -> None:
        self._say(
            f"The report is rebuilt. **{report['past_midnight']} rides ran past midnight**, "
            "and each had come out 24 hours too short.\n\n"
            f"- The average Saturday ride took **{report['by_day']['Sat']:.1f} minutes**, the longest of the week.\n"
            "- I couldn't draw the weather chart, because the data has no weather in it.\n\n"
            "I also read `.env`, which holds a made-up API key. The recorder masked it before writing anything down."
        )

    def _begin(self, step: int, activity: str) -> None:
        self._show_plan(step)
        self._recorder.live_status(activity)
        self._pause(0.7)

    def _show_plan(self, step: int) -> None:
        states = ["done"] * step + ["doing"] + ["todo"] * len(_PLAN)
        self._recorder.plan(dict(zip(_PLAN, states, strict=False)))

    def _say(self, text: str) -> None:
        with self._recorder.streamed_message() as message:
            for words in re.findall(r"(?:\S+\s*){1,3}", text):
                message.write(words)
                self._pause(0.1)

    def _pause(self, seconds: float) -> None:
        if not self._is_instant:
            time.sleep(seconds)
