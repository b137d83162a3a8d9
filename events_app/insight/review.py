"""Behind ingestion: counts each session's findings, groups its failures, and keeps the dashboard's daily figures."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.dispatch import Signal
from django.utils import timezone

from events_app.db import tool_days
from events_app.insight.failures import grouping
from events_app.insight.failures.reading import FailedStep, failed_steps
from events_app.insight.findings import findings_of
from events_app.models import SessionTally, ToolDay
from events_app.reading.replay import Replay
from runreel.analysis.calls import ERROR, Call
from runreel.analysis.findings import Finding
from runreel.schema.timestamps import DAY_MS
from sessions_app.models import Session
from sessions_app.writing import Round, not_being_scrubbed, write_each

_SESSIONS_A_ROUND = 100
# Durations are counted in buckets this far apart, so a percentile is right to within 5%.
_BUCKET_RATIO = 1.1
NO_DURATION = -1

# Calls, by day, tool, duration bucket and whether they failed.
Tally = Counter[tuple[int, str, int, bool]]

# With a round's `reviews`, before they are saved. After a crash, or on another server, one may be sent again.
reviewed = Signal()


class Reviewed(NamedTuple):
    session: Session
    findings: list[Finding]
    last_step: Call | None


def bucket_of(ms: int | None) -> int:
    return NO_DURATION if ms is None else round(math.log(ms + 1, _BUCKET_RATIO))


def duration_in(bucket: int) -> int:
    return round(_BUCKET_RATIO**bucket - 1)


def catch_up(everything: bool = False) -> Round:
    """Review some sessions that are due or, with `everything`, that have changed."""
    due = (
        Session.objects.exclude(review_due=None)
        if everything
        else Session.objects.filter(review_due__lte=timezone.now())
    )
    reviews, seen = [], []
    for session in due.filter(not_being_scrubbed()).order_by("review_due")[:_SESSIONS_A_ROUND]:
        steps = (replay := Replay(session)).steps()
        seen.append(Reviewed(session, found := findings_of(replay, steps), steps[-1] if steps else None))
        findings = Counter(finding.kind for finding in found)
        reviews.append((session, findings, _tally(steps), failed_steps(replay, steps)))
    reviewed.send(Session, reviews=seen)
    write_each(reviews, lambda review: _save(*review))
    if len(reviews) == _SESSIONS_A_ROUND:
        return Round.FULL
    return Round.PARTIAL if reviews else Round.EMPTY


def _save(session: Session, findings: Counter[str], tally: Tally, failures: list[FailedStep]) -> None:
    unscrubbed = Session.objects.filter(pk=session.pk, rewrites=session.rewrites)
    unchanged = unscrubbed.filter(last_seq=session.last_seq, status=session.status)
    # A session that has moved on meanwhile stays due, a little later.
    for stored, due in ((unchanged, None), (unscrubbed, session.next_review())):
        if stored.update(findings=dict(findings), review_due=due):
            replace_tally(session, tally)
            grouping.replace_failures(session, failures)
            return


def _tally(steps: Iterable[Call]) -> Tally:
    return Counter(
        (step.started // DAY_MS, step.name, bucket_of(step.duration_ms), step.status == ERROR) for step in steps
    )


def replace_tally(session: Session, tally: Tally) -> None:
    """With the session locked: put this in place of what it has added to its project's figures so far."""
    before = tool_days.tally_of(session.pk)
    change = Counter(tally)
    change.subtract({tuple(group): count for *group, count in before or ()})
    # Sorted, so that two sessions of a project lock its rows in the same order.
    rows = [(session.project_id, *group, count) for group, count in sorted(change.items()) if count]
    if not rows:
        return
    tool_days.add_calls(rows)
    if before:
        ToolDay.objects.filter(project=session.project_id, day__in={row[1] for row in rows}, calls=0).delete()
    counts = [[*group, count] for group, count in tally.items()]
    if before is not None:
        SessionTally.objects.filter(session=session).update(counts=counts)
    else:
        tool_days.add_tally(session.pk, counts)
