"""A long session's index, packed ahead of time, since reading a million entries from the log takes seconds.

Each stretch of seqs is packed once it is full, and again after a rewrite. static/replay/packed.js unpacks it.
"""

import base64
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import TypeVar

from django.db.models import Count, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from events_app.db.json_columns import json_rows
from events_app.models import PackedStretch
from events_app.reading.index import COLUMNS
from events_app.storage.log import standing
from runreel.schema.values import Record, encode
from sessions_app.models import Session
from sessions_app.writing import not_being_scrubbed, write_transaction

T = TypeVar("T")

SEQS_A_STRETCH = 10_000
_STRETCHES_A_ROUND = 10


def packed_start(session: Session) -> tuple[list[str], int]:
    """The stretches that are ready, from the session's start, and the last seq that they cover."""
    if not (full := session.last_seq // SEQS_A_STRETCH):
        return [], 0
    current = PackedStretch.objects.filter(session=session, rewrites=session.rewrites, number__lt=full)
    stored = dict(current.values_list("number", "entries"))
    ready = [stored[number] for number in takewhile(stored.__contains__, range(full))]
    return ready, len(ready) * SEQS_A_STRETCH


def catch_up() -> None:
    """Some each round, so that a session which is rewritten all the time cannot take over upkeep."""
    current = PackedStretch.objects.filter(session=OuterRef("pk"), rewrites=OuterRef("rewrites"))
    ready = Coalesce(Subquery(current.values("session").annotate(count=Count("pk")).values("count")), 0)
    long = Session.objects.filter(not_being_scrubbed(), last_seq__gte=SEQS_A_STRETCH).annotate(ready=ready)
    room = _STRETCHES_A_ROUND
    for session in long.filter(last_seq__gte=(F("ready") + 1) * SEQS_A_STRETCH).order_by("updated_at")[:room]:
        for number in range(session.ready, session.last_seq // SEQS_A_STRETCH)[:room]:
            _save(session, number, _pack(session, number))
            room -= 1


def _save(session: Session, number: int, entries: str) -> None:
    with write_transaction():
        if Session.objects.select_for_update().filter(pk=session.pk, rewrites=session.rewrites).exists():
            values = {"rewrites": session.rewrites, "entries": entries}
            PackedStretch.objects.update_or_create(values, session=session, number=number)


def _pack(session: Session, number: int) -> str:
    events = standing(session).filter(seq__gt=number * SEQS_A_STRETCH, seq__lte=(number + 1) * SEQS_A_STRETCH)
    entries = sorted(json_rows(events.order_by("seq"), COLUMNS))
    timestamps, seqs, rows, lanes = ([entry[column] for entry in entries] for column in range(4))
    ids: dict[int, int] = {}
    traits: dict[tuple, int] = {}
    columns = {
        "timestamp": _differences(timestamps),
        "seq": _differences(seqs),
        "row": _differences(_numbered(rows, ids)),
        "lane": _numbered(lanes, ids),
        "trait": _numbered((entry[4:] for entry in entries), traits),
    }
    columns["ids"] = list(ids)
    header = {"start": entries[0][:2] if entries else (0, 0), "traits": list(traits)}
    return base64.b64encode(zlib.compress(_as_bytes(header, columns))).decode()


def _as_bytes(header: Record, columns: Mapping[str, Sequence[int]]) -> bytes:
    """A line of JSON, then columns that a browser reads in place. Each begins at a multiple of eight bytes."""
    layout = [(name, _narrowest_type(values), len(values)) for name, values in columns.items()]
    parts = [encode(header | {"columns": layout}) + b"\n"]
    parts += (struct.pack(f"<{count}{code}", *columns[name]) for name, code, count in layout)
    return b"".join(part + bytes(-len(part) % 8) for part in parts)


def _narrowest_type(values: Sequence[int]) -> str:
    """As `struct` names it."""
    largest = max(map(abs, values), default=0)
    return next((code for code, bits in (("b", 7), ("h", 15), ("i", 31)) if largest < 2**bits), "d")


def _differences(values: Sequence[int]) -> list[int]:
    return [after - before for before, after in pairwise([*values[:1], *values])]


def _numbered(values: Iterable[T], numbers: dict[T, int]) -> list[int]:
    return [numbers.setdefault(value, len(numbers)) for value in values]
