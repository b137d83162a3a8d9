"""Loads and saves a session's tool calls and model calls."""

from collections.abc import Iterable
from operator import attrgetter

from events_app.db import bulk
from events_app.models import ModelCall, Step
from runreel.analysis.pairing import MODEL, Call
from sessions_app.models import Session

Table = type[Step] | type[ModelCall]

_COLUMNS = {table: [name for name in Call.__struct_fields__ if hasattr(table, name)] for table in (Step, ModelCall)}


def load(table: Table, session: Session, *conditions: str) -> list[Call]:
    """The calls that meet any of the SQL conditions, or all of them, in replay order."""
    columns = _COLUMNS[table]
    rows = bulk.select(table, session.pk, columns, *conditions)
    return sorted((Call(**dict(zip(columns, row, strict=True))) for row in rows), key=attrgetter("started", "seq"))


def by_table(calls: Iterable[Call]) -> dict[Table, list[Call]]:
    groups: dict[Table, list[Call]] = {Step: [], ModelCall: []}
    for call in calls:
        groups[ModelCall if call.kind == MODEL else Step].append(call)
    return groups


def save(session: Session, calls: Iterable[Call], are_new: bool) -> None:
    for table, group in by_table(calls).items():
        rows = list(map(attrgetter(*_COLUMNS[table]), group))
        bulk.insert(table, session.pk, _COLUMNS[table], rows, replacing_on=None if are_new else "row")
