import threading
from collections.abc import Callable

import click

from replay_project.commands import ingest_process, installation

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))


@click.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Migrate the database and serve Runreel."""
    run_server(host, port)


def run_server(host: str, port: int, then: Callable[[str], None] | None = None) -> None:
    """Serve until stopped. `then` runs on a thread of its own, with the server's address, once that is listening."""
    installation.prepare_to_run()
    from django.conf import settings
    from django.db import connection

    from events_app.db.connection import location
    from events_app.ingest.processes import PROCESSES
    from replay_project.asgi import application
    from replay_project.server import daphne_server, upkeep

    every_address = host in ("0.0.0.0", "::")
    name = "127.0.0.1" if every_address else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    PROCESSES.allow(settings.RUNREEL_INGEST_PROCESSES, ingest_process.COMMAND)

    def announce(port: int) -> None:
        # First, so that nothing that goes wrong below can keep it from starting.
        if settings.RUNREEL_UPKEEP:
            upkeep.start_in_background()
        url = f"http://{name}:{port}"
        installation.remember_address(url)
        login = _prepare_login()
        connection.close()
        click.echo(f"  Login  {login}")
        if settings.RUNREEL_OIDC_ISSUER:
            click.echo(f"         Redirect URI for the provider: {settings.RUNREEL_PUBLIC_URL or url}/sso/callback")
        click.echo(f"  Data   {settings.DATA_DIR}")
        if database := location():
            click.echo(f"         and {database}")
        if every_address and not settings.RUNREEL_PUBLIC_URL:
            click.echo("  Set RUNREEL_PUBLIC_URL to the address that other machines use, or they will be refused.")
        installation.settle_heap()
        click.echo(f"Runreel is running at {settings.RUNREEL_PUBLIC_URL or url}")
        if then:
            then(url)

    connection.close()
    failure = daphne_server.run(
        application, host, port, lambda port: threading.Thread(target=announce, args=[port], daemon=True).start()
    )
    if failure:
        raise click.ClickException(f"{failure} Choose another with --host or --port.")


def _prepare_login() -> str:
    """What to say about logging in. A new installation gets its admin's password and its first project here."""
    from django.conf import settings

    from sessions_app import projects
    from sessions_app.models import Project

    admin = installation.first_admin()
    if admin is None:
        return installation.NO_ADMIN
    if not settings.RUNREEL_PASSWORD_LOGIN:
        return f"by single sign-on   (as {admin.username}: runreel login-link)"
    password = installation.issue_first_password(admin)
    if password is None:
        return f"{admin.username}   (new password: runreel manage changepassword {admin.username})"
    if not Project.objects.exists():
        projects.join_or_create("default", admin)
    return f"{admin.username} / {password}   (shown only this once)"
