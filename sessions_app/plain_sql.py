"""Models in and out of SQL that is written once, for the few queries that every recording request makes.

The ORM writes its SQL afresh each time, which for these wide rows takes ten times as long as running it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

M = TypeVar("M", bound=models.Model)


@cache
def columns_of(model: type[models.Model]) -> str:
    return ", ".join(f'{model._meta.db_table}."{field.column}"' for field in model._meta.concrete_fields)


def rows(statement: str, *parameters: Any) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall()


def instance_from(model: type[M], row: Iterator[Any]) -> M:
    """Take a model's `columns_of` from a row, which may go on with other columns."""
    database, values = connections[DEFAULT_DB_ALIAS], []
    for column, converters in _converters_of(model):
        value = next(row)
        for convert in converters:
            value = convert(value, column, database)
        values.append(value)
    return model.from_db(DEFAULT_DB_ALIAS, [column.target.attname for column, _ in _converters_of(model)], values)


@cache
def _converters_of(model: type[models.Model]) -> list[tuple[Any, list[Any]]]:
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [(each, connection.ops.get_db_converters(each) + each.get_db_converters(connection)) for each in columns]


def insert_unless_taken(instance: models.Model) -> bool:
    """False if a unique value of the instance is in use. It must have its primary key."""
    fields = instance._meta.concrete_fields
    names = ", ".join(f'"{field.column}"' for field in fields)
    statement = f"INSERT INTO {instance._meta.db_table} ({names}) VALUES (%s{', %s' * (len(fields) - 1)})"
    instance._state.adding = False
    return bool(rows(f"{statement} ON CONFLICT DO NOTHING RETURNING 1", *_values_of(instance, fields)))


def update(instance: models.Model, names: Sequence[str]) -> None:
    fields, key = [field for field in instance._meta.concrete_fields if field.attname in names], instance._meta.pk
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    statement = f'UPDATE {instance._meta.db_table} SET {changes} WHERE "{key.column}" = %s RETURNING 1'
    rows(statement, *_values_of(instance, [*fields, key]))


def _values_of(instance: models.Model, fields: Sequence[models.Field]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields]
