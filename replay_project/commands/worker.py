import asyncio
import signal
import threading
from contextlib import suppress

import click
import msgspec
from asgiref.sync import sync_to_async

from replay_project.commands import installation


@click.command()
@click.option("--upkeep/--no-upkeep", "does_upkeep", default=True, help="Whether to index, review and prune too.")
def worker(does_upkeep: bool) -> None:
    """Store the events on the bus, and do upkeep, until stopped."""
    installation.prepare_to_run()
    from django.conf import settings
    from django.db import connection

    from events_app.ingest.bus import worker as bus_worker
    from replay_project.server import upkeep

    connection.close()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    if does_upkeep:
        upkeep.start_in_background()
    click.echo("The worker is running.")
    # Even with RUNREEL_BUS off, so that switching it off strands nothing.
    work = bus_worker.run if settings.REDIS_URL else threading.Event.wait
    # With no lasting event loop, each waking of viewers would make one, and a new connection to Redis.
    asyncio.run(sync_to_async(work)(stop))


@click.group()
@click.pass_context
def bus(context: click.Context) -> None:
    """Look at the event bus, and deal with entries that could not be stored."""
    installation.set_up_django()
    from django.conf import settings

    from events_app.ingest.bus import shards

    if not settings.REDIS_URL:
        raise click.ClickException("There is no bus without REDIS_URL.")
    context.with_resource(shards.redis_errors())


@bus.command()
def status() -> None:
    """Show the backlog, and each entry that was set aside."""
    from events_app.ingest.bus import shards
    from events_app.ingest.bus.entries import BusEntry

    backlog = shards.backlog()
    click.echo(f"Waiting: {backlog.entries:,} entries, {backlog.size:,} bytes, {backlog.oldest_seconds:.0f} s at most")
    click.echo(f"Set aside: {backlog.set_aside:,}")
    for queued in shards.entries_set_aside():
        contents = "unreadable"
        with suppress(msgspec.DecodeError):
            entry = msgspec.json.decode(queued.body, type=BusEntry)
            contents = f"project {entry.project}, session {entry.session!r}, {len(entry.items):,} events"
        click.echo(f"  {queued.id}  {contents}  {queued.reason}")


@bus.command()
@click.argument("ids", nargs=-1)
def retry(ids: tuple[str, ...]) -> None:
    """Put these entries, or all that were set aside, back on the bus."""
    from events_app.ingest.bus import shards

    for queued in shards.entries_set_aside():
        if not ids or queued.id in ids:
            shards.retry(queued)
            click.echo(queued.id)


@bus.command()
@click.argument("ids", nargs=-1, required=True)
def discard(ids: tuple[str, ...]) -> None:
    """Delete these entries that were set aside, for good."""
    from events_app.ingest.bus import entries, shards

    for queued in shards.entries_set_aside():
        if queued.id in ids:
            shards.discard(queued)
            entries.delete_pending_file(queued.pending_file)
            click.echo(queued.id)
