from contextlib import suppress

import click

from replay_project.commands import installation


@click.command()
@click.argument("names", nargs=-1, metavar="[SESSION]...")
def rebuild(names: tuple[str, ...]) -> None:
    """Make steps, totals, findings and the search index again from the log, for these sessions or for all."""
    installation.prepare()
    from events_app.maintenance import rebuild as rebuilding
    from sessions_app.access import named
    from sessions_app.models import Session
    from sessions_app.writing import write_transaction
    from sharing_app import gallery

    chosen = []
    for name in names:
        if (session := named(Session.objects.all(), name)) is None:
            raise click.ClickException(f"There is no session {name}.")
        chosen.append(session.pk)
    ids = chosen or list(Session.objects.values_list("pk", flat=True))
    for session_id in ids:
        # It may have been deleted since it was listed.
        with suppress(Session.DoesNotExist), write_transaction():
            session = Session.objects.get(pk=session_id)
            rebuilding.rebuild(session)
            gallery.relist(session)
    rebuilding.catch_up()
    click.echo(f"Rebuilt {len(ids):,} sessions.")


@click.command()
@click.option("--older-than", "hours", default=24.0, show_default=True, type=click.FloatRange(0), help="In hours.")
@click.option("--dry-run", is_flag=True, help="Only list them.")
def sweep(hours: float, dry_run: bool) -> None:
    """Delete stored files that no session holds, such as those of a request that failed."""
    installation.prepare()
    from events_app.maintenance import sweep as sweeping

    for name in sweeping.orphans(hours * 3600):
        if not dry_run:
            sweeping.delete(name)
        click.echo(name)
