"""Two versions of an agent, side by side. Each figure has the count that it rests on."""

from typing import Any

from django.db.models import Avg, Count, F, Min, Q, QuerySet, Sum

from events_app.insight.score_trends import Group, ScoreFigures, groups_in
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record
from sessions_app.models import Session, Status

MOST_VERSIONS = 200
# A run that was recorded as it happened has a true length, even if its steps' times are worked out.
_IS_TIMED = Q(times_estimated=False) | Q(import_time=None)
_FIGURES = {
    "sessions": Count("pk"),
    "first": Min("first_time"),
    "failed": Count("pk", filter=Q(status=Status.ERROR)),
    "steps": Sum("tool_calls"),
    "failed_steps": Sum("failed_tool_calls"),
    "mean_cost": Avg("cost"),
    "priced": Count("cost"),
    "partial": Sum("partial_costs"),
    "mean_ms": Avg(F("last_time") - F("first_time"), filter=_IS_TIMED),
    "timed": Count("pk", filter=_IS_TIMED),
}
_NOTHING = dict.fromkeys(_FIGURES, 0)


def side_by_side(sessions: QuerySet[Session], a: str = "", b: str = "", scored: list[Group] | None = None) -> Record:
    """Unless they are named, `b` is the latest version to appear and `a` is the one before it.

    `scored` are the sessions' scores, if they are at hand.
    """
    groups: list[Any] = list(sessions.exclude(version="").values("version").annotate(**_FIGURES).order_by())
    groups.sort(key=lambda group: (group["first"], group["version"]), reverse=True)
    found = {group["version"]: group for group in groups}
    b = b or next((name for name in found if name != a), "")
    older = list(found)[list(found).index(b) :] if b in found else []
    a = a or next((name for name in (*older, *found) if name != b), "")
    both = {a, b} - {""}
    scored = groups_in(sessions.filter(version__in=both)) if scored is None else scored
    scores = ScoreFigures((group for group in scored if group.version in both), "version")
    listed = [
        {"version": name, "sessions": group["sessions"], "firstSeen": to_iso(group["first"])}
        for name, group in list(found.items())[:MOST_VERSIONS]
    ]
    sides = {"a": a, "b": b}
    return {"versions": listed} | {
        side: _describe(name, found.get(name, _NOTHING), scores) if name else None for side, name in sides.items()
    }


def _describe(name: str, group: Record, scores: ScoreFigures) -> Record:
    def mean(total: float, count: int) -> Record:
        return {"value": total / count if count else None, "count": count}

    def known(figure: str, count: str) -> Record:
        return {"value": float(group[figure]) if group[count] else None, "count": group[count]}

    return {
        "version": name,
        "sessions": group["sessions"],
        "runFailureRate": mean(group["failed"], group["sessions"]),
        "failureRate": mean(group["failed_steps"], group["steps"]),
        "costUsd": known("mean_cost", "priced") | {"partial": bool(group["partial"])},
        "steps": mean(group["steps"], group["sessions"]),
        "durationMs": known("mean_ms", "timed"),
        "scores": [scores.whole(key) | scores.part(key, name) for key in scores.keys],
    }
