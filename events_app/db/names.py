"""Locks on names that may have no row yet."""

from collections.abc import Iterable

from django.db import connection

from runreel.schema.hashes import short_hash
from sessions_app.models import Project


def lock_names(project: Project, names: Iterable[str]) -> None:
    """Until the write transaction ends. SQLite has only one writer anyway."""
    if connection.vendor == "postgresql":
        keys = sorted({short_hash("name", project.pk, name) for name in names})
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(key) FROM unnest(%s::bigint[]) AS key", [keys])
