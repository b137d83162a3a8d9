"""Findings and comments, as the player shows them."""

from django.utils.translation import gettext

from events_app.insight import comments
from events_app.insight.findings import describe_findings, findings_of
from events_app.reading.replay import Replay
from events_app.rendering.fragments import render_fragment
from runreel.analysis.findings import FAILURE, SLOW, slowest_tenth
from runreel.schema.values import Record

_MOST_LISTED = 300


def marks(replay: Replay) -> Record:
    steps = replay.steps()
    found, remarks = findings_of(replay, steps), comments.visible(replay)
    slow = [*slowest_tenth(steps), *(finding.call for finding in found if finding.kind == SLOW and finding.call)]
    return {
        "count": len(found),
        "warnings": [finding.seq for finding in found if finding.kind != FAILURE],
        "comments": [comment["seq"] for comment in remarks],
        "slowRows": [step.row for step in slow],
    }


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
