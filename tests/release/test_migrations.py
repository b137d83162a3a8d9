import hashlib
import inspect
import sqlite3
from contextlib import closing

import click
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from replay_project.commands import installation


def test_released_migrations_are_unedited(release):
    """A database that has applied one will never apply it again."""
    present = {
        f"{app}.{name}": hashlib.sha256(inspect.getsource(inspect.getmodule(migration)).encode()).hexdigest()
        for (app, name), migration in MigrationLoader(None).disk_migrations.items()
    }
    assert [name for name, digest in release.expected["migrations"].items() if present.get(name) != digest] == []


def test_a_database_that_a_later_release_upgraded_is_refused(db, monkeypatch):
    monkeypatch.setattr(installation, "set_up_django", lambda: None)
    MigrationRecorder(connection).record_applied("axes", "0000_since_dropped")
    installation.prepare()
    MigrationRecorder(connection).record_applied("events_app", "9999_later")
    with pytest.raises(click.ClickException, match=r"A later Runreel .* events_app\.9999_later"):
        installation.prepare()


def schema_of(database):
    """Less the order of columns, and the names that Django and SQLite give indexes."""
    found = {}
    for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        columns = 'SELECT name, lower(type), "notnull", dflt_value, pk FROM pragma_table_info(?)'
        keys = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)'
        indexes = """SELECT list."unique", substr(sql, instr(sql, ' WHERE ') + 7, partial * 999),
            (SELECT group_concat(name) FROM pragma_index_info(list.name))
            FROM pragma_index_list(?) AS list LEFT JOIN sqlite_schema USING (name)"""
        rows = [row for query in (columns, keys, indexes) for row in database.execute(query, [table]).fetchall()]
        found[table] = {tuple("" if value is None else value for value in row) for row in rows}
    others = database.execute("SELECT sql FROM sqlite_schema WHERE type IN ('view', 'trigger')").fetchall()
    return found, set(others), set(database.execute("SELECT app, name FROM django_migrations").fetchall())


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only on SQLite is a new database made without migrations")
def test_a_new_database_is_what_the_migrations_make(db, server):
    connection.ensure_connection()
    with closing(sqlite3.connect(server.folder / "data/runreel.db", 30)) as new:
        assert schema_of(new) == schema_of(connection.connection)
