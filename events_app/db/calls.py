"""Loads and saves a session's tool calls and model calls."""

from collections.abc import Collection, Iterable, Sequence
from itertools import starmap
from operator import attrgetter

from django.db.models import Count

from events_app.db import bulk
from events_app.models import ModelCall, Step
from runreel.analysis.calls import MODEL, Call
from runreel.analysis.pairing import CALLS_AN_ID
from sessions_app.models import Session

Table = type[Step] | type[ModelCall]

_OPEN = "ended IS NULL"
_COLUMNS = {table: [name for name in Call.__struct_fields__ if hasattr(table, name)] for table in (Step, ModelCall)}


def load(table: Table, session: Session) -> list[Call]:
    """In replay order."""
    rows = bulk.select(table, session.pk, _COLUMNS[table], "TRUE")
    return sorted(as_calls(_COLUMNS[table], rows), key=attrgetter("started", "seq"))


def load_by_id(table: Table, session: Session, id_hashes: Collection[int]) -> tuple[list[Call], dict[int, int]]:
    """The calls that events with these ids can join; and how many calls there are of each id that has more."""
    usual = len(id_hashes) + CALLS_AN_ID
    if len(calls := _among(table, session, "key", id_hashes, f"LIMIT {usual:d}")) < usual:
        return calls, {}
    stored = table.objects.filter(session=session, id_hash__in=id_hashes)
    uses = dict(stored.values_list("id_hash").annotate(count=Count("*")).filter(count__gt=CALLS_AN_ID).order_by())
    calls = _among(table, session, "key", others) if (others := set(id_hashes) - uses.keys()) else []
    for id_hash in uses:
        calls += _limited(table, session, f"key = {id_hash:d}", CALLS_AN_ID, latest=True)
        # The sum keeps the planner to the index of open calls, which is the shorter.
        calls += _limited(table, session, f"{_OPEN} AND key + 0 = {id_hash:d}", 2 * CALLS_AN_ID, latest=True)
    return calls, uses


def load_by_row(table: Table, session: Session, rows: Collection[int]) -> list[Call]:
    return _among(table, session, "row", rows)


def load_open(table: Table, session: Session, field: str, value: str, count: int, latest: bool = False) -> list[Call]:
    """The oldest or the latest open calls with this `name` or `kind`; with no field, of any."""
    condition, values = (f'{_OPEN} AND "{field}" = %s', [str(value)]) if field else (_OPEN, [])
    return _limited(table, session, condition, count, latest, values)


def load_startless(table: Table, session: Session, after: int, count: int) -> list[Call]:
    """Results that name no call and have no start, though one may yet come from before their time."""
    return _limited(table, session, f"key = 0 AND NOT has_start AND started > {after:d}", count)


def _limited(
    table: Table, session: Session, condition: str, count: int, latest: bool = False, values: Sequence[str] = ()
) -> list[Call]:
    ending = f"ORDER BY id {'DESC' * latest} LIMIT {count:d}"
    return as_calls(_COLUMNS[table], bulk.select(table, session.pk, _COLUMNS[table], f"{condition} {ending}", values))


def _among(table: Table, session: Session, column: str, numbers: Collection[int], ending: str = "") -> list[Call]:
    return as_calls(_COLUMNS[table], bulk.select_among(table, session.pk, _COLUMNS[table], column, numbers, ending))


def as_calls(names: Sequence[str], rows: Iterable[tuple]) -> list[Call]:
    """By position where the columns allow, as a step's do, which is several times as fast."""
    if tuple(names) == Call.__struct_fields__[: len(names)]:
        return list(starmap(Call, rows))
    return [Call(**dict(zip(names, row, strict=True))) for row in rows]


def by_table(calls: Iterable[Call]) -> dict[Table, list[Call]]:
    groups: dict[Table, list[Call]] = {Step: [], ModelCall: []}
    for call in calls:
        groups[ModelCall if call.kind == MODEL else Step].append(call)
    return groups


def save(session: Session, calls: Iterable[Call], are_new: bool) -> None:
    for table, group in by_table(calls).items():
        rows = list(map(attrgetter(*_COLUMNS[table]), group))
        bulk.insert(table, session.pk, _COLUMNS[table], rows, replacing_on=None if are_new else "row")
