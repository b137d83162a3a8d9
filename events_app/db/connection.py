"""The connection itself: whether it works, and who has it."""

from contextlib import AbstractContextManager, nullcontext

from django.db import connection

_MIGRATION_LOCK = 0x52554E5245454C


def check_reachable() -> None:
    """Raises OperationalError with the cause. The pool would try for five seconds, and say only that it timed out."""
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]


def release() -> None:
    """Give a pooled connection back. SQLite's stays open, with its cache."""
    if connection.vendor != "sqlite":
        connection.close()


def location() -> str:
    """Where the database is, unless that is the data folder."""
    is_server = connection.vendor == "postgresql"
    return "PostgreSQL database {NAME} on {HOST}".format(**connection.settings_dict) if is_server else ""


def migration_lock() -> AbstractContextManager[object]:
    """Servers that start together take turns."""
    if connection.vendor != "postgresql":
        return nullcontext()
    import pglock

    return pglock.advisory(_MIGRATION_LOCK)
