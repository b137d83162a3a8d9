import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from replay_project.commands import installation
from replay_project.commands.serve import host_option, port_option, run_server
from runreel.errors import RunreelError

if TYPE_CHECKING:
    from django.contrib.auth.models import User


@click.command()
@host_option
@port_option
@click.option("--instant", is_flag=True, help="Record the run without its pauses.")
def demo(host: str, port: int, instant: bool) -> None:
    """Serve Runreel, record scripted agents, and print a tour of what it shows."""

    def record(url: str) -> None:
        try:
            admin = installation.first_admin()
            if admin is None:
                raise RunreelError(installation.NO_ADMIN)
            with _temporary_key(admin) as key, tempfile.TemporaryDirectory(prefix="runreel-demo-") as folder:
                _record_and_guide(url, key, admin, Path(folder).resolve(), instant)
            click.echo("The demo run has finished. Runreel keeps serving until you press Ctrl-C.")
        except (RunreelError, OSError) as error:
            click.echo(f"The demo run could not be recorded. {error}", err=True)

    run_server(host, port, then=record)


def _record_and_guide(url: str, key: str, admin: "User", scratch: Path, is_instant: bool) -> None:
    from django.conf import settings

    from replay_project.demo import tickets
    from replay_project.demo.story import TITLE, Story
    from replay_project.demo.tour import Tour
    from runreel.recording.client import Client
    from runreel.recording.recorder import EventRecorder
    from sessions_app import login_links

    new_recorder = partial(EventRecorder, None, url, key, tags=["demo"], folder=scratch / "logs", exit_timeout=60)
    kept = settings.DATA_DIR.resolve() / "demo"
    click.echo("Recording the demo's runs...")
    good, bad = tickets.record(new_recorder, kept)
    with new_recorder(title=TITLE) as recorder, closing(Client(url, key)) as client:
        tour = Tour(client, installation.address())
        tour.show_live_run(recorder, is_instant)
        tour.show_regression(good, bad, kept, login_links.path_for(admin))
        Story(recorder, scratch / "project", is_instant).play()


@contextmanager
def _temporary_key(admin: "User") -> Iterator[str]:
    from django.db import connection

    from replay_project.demo.tour import PROJECT
    from sessions_app import projects
    from sessions_app.audit_words import Source
    from sessions_app.models import ApiKey

    key = projects.create_key("demo", admin, projects.join_or_create(PROJECT, admin), ["write", "read", "share"])
    try:
        yield key
    finally:
        if stored := projects.find_key(key):
            projects.revoke_keys(ApiKey.objects.filter(pk=stored.pk), Source.COMMAND)
            stored.delete()
        connection.close()
