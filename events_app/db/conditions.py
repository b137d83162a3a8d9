"""Conditions on events that the ORM cannot write."""

from collections.abc import Sequence
from itertools import pairwise

from django.db import connection
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from runreel.schema.values import encode


def seq_in_runs(runs: Sequence[tuple[int, int]]) -> Q:
    """Each run has its first and last seq. The list is one parameter, since it can be longer than a query may be."""
    if not runs:
        return Q(pk__in=[])
    # As an expression, the planner keeps to the index of the replay order.
    within = Q(_condition("seq + 0 BETWEEN %s AND %s", runs[0][0], runs[-1][1]))
    gaps = [(before[1] + 1, after[0] - 1) for before, after in pairwise(runs)]
    if not gaps:
        return within
    lists_gaps = sum(last - first for first, last in gaps) <= sum(last - first for first, last in runs)
    seqs = [seq for first, last in (gaps if lists_gaps else runs) for seq in range(first, last + 1)]
    members = "value FROM json_each(%s)" if connection.vendor == "sqlite" else "json_array_elements_text(%s::json)::int"
    return within & Q(_condition(f"seq + 0 {'NOT ' * lists_gaps}IN (SELECT {members})", encode(seqs).decode()))


def seq_among(seqs: Sequence[int]) -> Q:
    """For `seq__in`, the ORM takes longer over each number than the database takes to find its event."""
    return Q(seq__in=RawSQL(", ".join(["%s"] * len(seqs)), seqs))


def may_hold_word(word: str) -> Q:
    """A quick test of the stored JSON for a word of ASCII letters and digits, which lets through all that is in doubt.

    The word may be in a long value, have control codes inside it, or be spelt with other characters.
    """
    if connection.vendor == "sqlite":
        text, is_not_ascii = "payload", "length(payload) < length(CAST(payload AS BLOB))"
        holds = f"{text} LIKE %s"
    else:
        text, is_not_ascii = "payload::text", "octet_length(payload::text) > length(payload::text)"
        holds = f"{text} ILIKE %s ESCAPE ''"
    signs = (word, '"longValues"', "\\u", "\\b", "\\r")
    return Q(_condition(" OR ".join([*[holds] * len(signs), is_not_ascii]), *(f"%{sign}%" for sign in signs)))


def is_rollback() -> Q:
    if connection.vendor == "sqlite":
        # Looking for the name is much quicker than parsing the JSON.
        return Q(_condition("instr(payload, 'rollback') AND json_type(payload, '$.rollback') = 'true'"))
    return Q(_condition("payload -> 'rollback' = 'true'"))


def has_delta_text(field: str) -> Q:
    """The ORM would take a JSON null for the text "null" on SQLite."""
    if connection.vendor == "sqlite":
        return Q(_condition("instr(payload, %s) AND json_extract(payload, %s) > ''", field, f"$.delta.{field}"))
    return Q(_condition("payload -> 'delta' ->> %s > ''", field))


def _condition(sql: str, *parameters: object) -> RawSQL:
    return RawSQL(sql, parameters, output_field=BooleanField())
