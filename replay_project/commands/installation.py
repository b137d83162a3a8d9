"""Brings an installation up from nothing: Django, the schema, and the first admin."""

import gc
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from runreel import __version__

if TYPE_CHECKING:
    from django.contrib.auth.models import User
    from django.db.migrations.loader import MigrationLoader

NO_ADMIN = "There is no active admin. Make one with `runreel manage createsuperuser`."
_OWN_APPS = ("sessions_app", "events_app", "sharing_app")


def set_up_django() -> None:
    # Starting up and parsing a batch both make many objects that are not garbage.
    gc.set_threshold(20_000)
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "replay_project.settings")
    with _hidden("requests"):
        django.setup()


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    """REST framework imports `requests` if it can, for its test client. Only single sign-on should pay for that."""
    is_loaded = module in sys.modules
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if not is_loaded:
            del sys.modules[module]


def prepare() -> None:
    """Set Django up and bring the database up to date."""
    set_up_django()
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    from events_app.db import first_schema
    from events_app.db.connection import check_reachable, migration_lock

    try:
        check_reachable()
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be reached (check DATABASE_URL): {error}") from None
    _refuse_later_schema(executor.loader)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if executor.loader.applied_migrations:
            click.echo(f"Upgrading the database for Runreel {__version__}.", err=True)
        with migration_lock():
            first_schema.create_if_empty(executor)
            call_command("migrate", verbosity=0, skip_checks=True)


def _refuse_later_schema(loader: "MigrationLoader") -> None:
    """Django would carry on, and fail at the first query that meets a changed table."""
    # Only Runreel's own apps: libraries drop old migrations, which then look unknown.
    unknown = [(app, name) for app, name in loader.applied_migrations if (app, name) not in loader.graph.nodes]
    if later := [f"{app}.{name}" for app, name in unknown if app in _OWN_APPS]:
        raise click.ClickException(
            f"A later Runreel than this one ({__version__}) has upgraded the database, with {max(later)}. "
            "Install that version, or restore a backup from before it into an empty installation."
        )


def prepare_to_run() -> None:
    """`prepare`, for a process that stays: it refuses settings that are wrong, and names those that are risky."""
    set_up_django()
    from replay_project.config import checks

    for check in (checks.in_settings, checks.in_services):
        problems = list(check())
        for warning in (problem for problem in problems if not problem.is_error):
            click.echo(f"Warning: {warning.message}", err=True)
        if errors := [problem.message for problem in problems if problem.is_error]:
            raise click.ClickException("\n".join(errors))
    prepare()


def first_admin() -> "User | None":
    """The oldest active admin, or a new one if the name is free. That has no password until `issue_first_password`."""
    from django.contrib.auth.models import User

    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if not admins.exists():
        User.objects.get_or_create(username="admin", defaults={"is_superuser": True, "is_staff": True})
    return admins.first()


def issue_first_password(admin: "User") -> str | None:
    """Give the first admin a password if they have none, and return it, this once."""
    from django.contrib.auth.hashers import make_password

    if admin.password:
        return None
    chosen = os.environ.get("RUNREEL_ADMIN_PASSWORD")
    password = chosen or secrets.token_urlsafe(12)
    if not type(admin).objects.filter(pk=admin.pk, password="").update(password=make_password(password)):
        return None
    return "(from RUNREEL_ADMIN_PASSWORD)" if chosen else password


def user_named(username: str | None) -> "User":
    from django.contrib.auth.models import User

    if username is None:
        if admin := first_admin():
            return admin
        raise click.ClickException(f"{NO_ADMIN} Or name a user with --user.")
    if user := User.objects.filter(username=username, is_active=True).first():
        return user
    raise click.ClickException(f"There is no active user named {username!r}.")


def remember_address(url: str) -> None:
    from django.conf import settings

    (settings.DATA_DIR / "address").write_text(url)


def address() -> str:
    """Where this installation is served, or was last."""
    from sessions_app.mail import own_address

    return own_address()


def settle_heap() -> None:
    """Spare the garbage collector from walking Django itself each time a batch of events is parsed."""
    gc.freeze()
