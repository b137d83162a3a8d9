from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from django.db import connection
from django.db.models import QuerySet


def json_columns(ordered: QuerySet, names: Sequence[str]) -> dict[str, msgspec.Raw]:
    """Each column as a JSON array. The database writes it, since Python would take several times as long."""
    rows, parameters = ordered.values_list(*names).query.sql_with_params()
    as_array = 'json_group_array("{}")' if connection.vendor == "sqlite" else 'array_to_json(array_agg("{}"))::text'
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(as_array.format, names))} FROM ({rows}) AS ordered", parameters)
        return {name: msgspec.Raw(array or "[]") for name, array in zip(names, cursor.fetchone(), strict=True)}


def json_rows(ordered: QuerySet, names: Sequence[str]) -> Iterator[Any]:
    """Tuples of plain columns, by way of `json_columns`."""
    return zip(*map(msgspec.json.decode, json_columns(ordered, names).values()), strict=True)
