import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from replay_project.commands import installation
from replay_project.commands.serve import host_option, port_option, run_server
from runreel.errors import RunreelError


@click.command()
@host_option
@port_option
@click.option("--instant", is_flag=True, help="Record the run without its pauses.")
def demo(host: str, port: int, instant: bool) -> None:
    """Serve Runreel, and record a scripted agent while you watch."""

    def record(url: str) -> None:
        try:
            with _temporary_key() as key, tempfile.TemporaryDirectory(prefix="runreel-demo-") as folder:
                _record_story(url, key, Path(folder).resolve(), instant)
            click.echo("The demo run has finished. Runreel keeps serving until you press Ctrl-C.")
        except RunreelError as error:
            click.echo(f"The demo run could not be recorded. {error}", err=True)

    run_server(host, port, then=record)


def _record_story(url: str, key: str, folder: Path, is_instant: bool) -> None:
    from replay_project.demo.story import TITLE, Story
    from runreel.recording.client import Client, session_path
    from runreel.recording.recorder import EventRecorder

    with EventRecorder(None, url, key, title=TITLE, tags=["demo"], folder=folder / "logs", exit_timeout=60) as recorder:
        recorder.flush()
        with closing(Client(url, key)) as client:
            link = client.request("PUT", session_path(recorder.session_id, "share"), json={"mode": "shared"})["url"]
        click.echo("\nA scripted agent is at work" + ("." if is_instant else " for the next 40 seconds."))
        click.echo(f"  Watch, with no login  {link}{'' if 'replay=' in link else '&replay=1'}")
        click.echo(f"  As a member           {recorder.url}\n")
        Story(recorder, folder / "project", is_instant).play()


@contextmanager
def _temporary_key() -> Iterator[str]:
    from django.db import connection

    from sessions_app import projects
    from sessions_app.audit_words import Source
    from sessions_app.models import ApiKey

    admin = installation.first_admin()
    if admin is None:
        raise RunreelError(installation.NO_ADMIN)
    key = projects.create_key("demo", admin, projects.join_or_create("demo", admin), ["write", "share"])
    try:
        yield key
    finally:
        if stored := projects.find_key(key):
            projects.revoke_keys(ApiKey.objects.filter(pk=stored.pk), Source.COMMAND)
            stored.delete()
        connection.close()
