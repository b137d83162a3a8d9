"""Findings and comments, as the player shows them."""

from django.utils.translation import gettext

from events_app.insight import comments
from events_app.insight.findings import describe_findings, findings_of
from events_app.reading.clip_totals import Recent
from events_app.reading.replay import Replay
from events_app.rendering.fragments import render_fragment
from runreel.analysis.findings import FAILURE, SLOW, slowest_tenth
from runreel.analysis.overview.run import Run
from runreel.schema.values import Record

_MOST_LISTED = 300
# By the numbers that they hold. A million events take seconds, during which the player's seeks are slow.
_MARKS = Recent[Record](100_000, lambda kept: len(kept["warnings"]) + len(kept["slowRows"]) + 100)


def marks(replay: Replay) -> Record:
    return marks_of_findings(replay) | {"comments": [comment["seq"] for comment in comments.visible(replay)]}


def marks_of_findings(replay: Replay, run: Run | None = None) -> Record:
    def work_out() -> Record:
        steps = run.steps if run else replay.steps()
        found = run.findings if run else findings_of(replay, steps)
        slow = [*slowest_tenth(steps), *(finding.call for finding in found if finding.kind == SLOW and finding.call)]
        return {
            "count": len(found),
            "warnings": [finding.seq for finding in found if finding.kind != FAILURE],
            "slowRows": [step.row for step in slow],
        }

    return _MARKS.get(replay.state, work_out)


def render_list(replay: Replay) -> str:
    # The rarer and graver kinds come first.
    found = sorted(findings_of(replay), key=lambda finding: (finding.kind == SLOW, finding.kind == FAILURE))
    shown = [
        described | {"arguments": None, "message": gettext(finding.wording) % finding.values}
        for finding, described in zip(found, describe_findings(replay, found[:_MOST_LISTED]), strict=False)
    ]
    return render_fragment(
        "parts/notes", {"findings": shown, "more": len(found) - len(shown), "comments": comments.visible(replay)}
    )
