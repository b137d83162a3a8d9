from pathlib import Path

import click

from replay_project.commands import installation
from replay_project.config.environment import env


@click.command()
@click.argument("target", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--secret-key/--no-secret-key",
    default=None,
    help="Whether the backup holds the secret key.  [default: yes, unless it comes from RUNREEL_SECRET_KEY]",
)
def backup(target: Path, secret_key: bool | None) -> None:
    """Write the database and all files to one zip. Servers can go on running."""
    installation.prepare()
    from replay_project.backup.writing import back_up

    with_key = not env.str("RUNREEL_SECRET_KEY", "") if secret_key is None else secret_key
    try:
        manifest = back_up(target, with_key)
    except OSError as error:
        raise click.ClickException(f"{target} cannot be written: {error.strerror}.") from None
    click.echo(f"Wrote {_contents(manifest.rows)} to {target}.")
    click.echo("It holds the secret key." if with_key else "It does not hold the secret key, which restoring needs.")
    _warn_of(manifest.missing_files)


@click.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--new-secret-key", is_flag=True, help="Keep this installation's secret key, though it is another.")
def restore(source: Path, new_secret_key: bool) -> None:
    """Fill an empty installation from a backup, whichever database and storage either uses."""
    installation.prepare()
    from replay_project.backup import restoring

    manifest = restoring.restore(source, new_secret_key)
    click.echo(f"Restored {_contents(manifest.rows)}, as of {manifest.created_at}.")
    _warn_of(manifest.missing_files)


def _contents(rows: dict[str, int]) -> str:
    sessions, events, files = (rows[label] for label in ("sessions_app.session", "events_app.event", "events_app.blob"))
    return f"{sessions:,} sessions, {events:,} events and {files:,} files"


def _warn_of(missing: list[str]) -> None:
    if missing:
        click.echo(f"Warning: {len(missing):,} files had gone from storage; manifest.json lists them.", err=True)
