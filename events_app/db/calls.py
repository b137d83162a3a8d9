"""Loads and saves a session's tool calls and model calls."""

from collections.abc import Collection, Iterable
from operator import attrgetter

from events_app.db import bulk
from events_app.models import ModelCall, Step
from runreel.analysis.calls import MODEL, RUNNING, Call
from sessions_app.models import Session

Table = type[Step] | type[ModelCall]

_COLUMNS = {table: [name for name in Call.__struct_fields__ if hasattr(table, name)] for table in (Step, ModelCall)}


def load(table: Table, session: Session) -> list[Call]:
    """In replay order."""
    return _select(table, session)


def load_joinable(
    table: Table,
    session: Session,
    id_hashes: Collection[int],
    rows: Collection[int],
    running: bool,
    startless_after: int | None,
) -> list[Call]:
    """The calls with these ids or rows and, if asked for, those that are open, or that have only a later result."""
    conditions = [bulk.among(column, numbers) for column, numbers in (("key", id_hashes), ("row", rows)) if numbers]
    if running:
        conditions.append(f"status = '{RUNNING}'")
    if startless_after is not None:
        conditions.append(f"key = 0 AND NOT has_start AND started > {startless_after:d}")
    return _select(table, session, *conditions) if conditions else []


def _select(table: Table, session: Session, *conditions: str) -> list[Call]:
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
