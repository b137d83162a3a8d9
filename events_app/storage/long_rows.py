"""Rows of so many events that a reader should fetch only the part it needs."""

from collections.abc import Collection

from django.db.models import Case, Count, Q, When

from events_app.models import Event
from sessions_app.models import Session

LONG_ROW = 1000


def long_among(session: Session, rows: Collection[int]) -> set[int]:
    if not rows or session.last_seq <= LONG_ROW:
        return set()
    counted = Event.objects.filter(session=session, row__in=rows).values("row").annotate(events=Count("*"))
    return set(counted.filter(events__gt=LONG_ROW).values_list("row", flat=True))


def along(row: int, *conditions: Q) -> Q:
    """For walking a row from a position. A planner that saw through it would sort the whole row for each page."""
    return Q(Case(When(Q(*conditions, row=row), then=True), default=False))
