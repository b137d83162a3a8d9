import hashlib
import inspect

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
