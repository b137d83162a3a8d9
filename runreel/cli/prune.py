import time
from pathlib import Path

import click

from runreel.cli.local import local_installation
from runreel.cli.terminal import printable
from runreel.formats.peeking import first_record
from runreel.recording.log_sender import bookmark_path

_DEFAULT_DAYS = 14


@click.command()
@click.option("--logs", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A folder of run logs.")
@click.option(
    "--days", type=click.FloatRange(0), help=f"With --logs: the age to delete at.  [default: {_DEFAULT_DAYS}]"
)
@click.option("--dry-run", is_flag=True, help="Only list what would be deleted.")
def prune(logs: Path | None, days: float | None, dry_run: bool) -> None:
    """Delete sessions that are past their project's retention or, with --logs, old run logs."""
    if logs:
        names = _prune_logs(logs, _DEFAULT_DAYS if days is None else days, dry_run)
    elif days is None:
        names = local_installation().prune(dry_run)
    else:
        raise click.UsageError("--days goes with --logs. A project's retention is set in the admin.")
    for name in names:
        click.echo(printable(name))
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {len(names)} {'logs' if logs else 'sessions'}.")


def _prune_logs(folder: Path, days: float, dry_run: bool) -> list[str]:
    oldest_kept = time.time() - days * 86_400
    old = [path for path in sorted(folder.glob("*.jsonl")) if path.is_file() and path.stat().st_mtime < oldest_kept]
    # The folder may hold other people's JSONL.
    logs = [path for path in old if (first_record(path) or {}).keys() >= {"run", "type"}]
    for path in [] if dry_run else logs:
        path.unlink()
        bookmark_path(path).unlink(missing_ok=True)
    return list(map(str, logs))
