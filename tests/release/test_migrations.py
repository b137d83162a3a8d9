import hashlib
import inspect

from django.db.migrations.loader import MigrationLoader


def test_released_migrations_are_unedited(release):
    """A database that has applied one will never apply it again."""
    present = {
        f"{app}.{name}": hashlib.sha256(inspect.getsource(inspect.getmodule(migration)).encode()).hexdigest()
        for (app, name), migration in MigrationLoader(None).disk_migrations.items()
    }
    assert [name for name, digest in release.expected["migrations"].items() if present.get(name) != digest] == []
