import os
from contextlib import closing
from pathlib import Path

import click

from runreel.cli.local import url_option
from runreel.cli.terminal import printable
from runreel.formats.peeking import first_record
from runreel.recording.client import Client
from runreel.recording.log import default_folder
from runreel.recording.log_sender import LogSender


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--all", "resend", is_flag=True, help="Also send what this server has acknowledged before.")
@url_option
def push(paths: tuple[Path, ...], resend: bool, url: str | None) -> None:
    """Send what recorders left behind in these logs or folders (default: replay_logs). Nothing is stored twice."""
    if not (url or os.environ.get("RUNREEL_API_KEY")):
        raise click.ClickException("Set RUNREEL_URL and RUNREEL_API_KEY to say where the logs should go.")
    named = paths or (default_folder(),)
    logs = [log for path in named for log in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])]
    if not (logs := [log for log in logs if log.is_file()]):
        raise click.ClickException(f"There is no run log in {', '.join(map(str, named))}.")
    with closing(Client(url)) as client:
        outcomes = [_push_log(log, client, resend, is_named=log in paths) for log in logs]
    if not all(outcomes):
        raise SystemExit(1)


def _push_log(log: Path, client: Client, resend: bool, is_named: bool) -> bool:
    """Whether all of it reached the server."""
    problems: list[str] = []
    sender = LogSender(log, client, lambda cause: problems.append(f"Rejected: {cause}"), resend)
    try:
        # Only lines with `run` and `seq` are safe to send twice.
        if (first := first_record(log)) is not None and not first.keys() >= {"run", "seq"}:
            click.echo(printable(f"{log.name}: skipped, not being a run log. Try `runreel import`."), err=True)
            return not is_named
        while sender.send_batch():
            pass
    except OSError as error:
        problems.append(str(error))
    known = f", {sender.duplicates} already there" if sender.duplicates else ""
    click.echo(printable(f"{log.name}: {sender.accepted} new events{known}  {sender.session_url or ''}".rstrip()))
    for problem in dict.fromkeys(problems):
        click.echo(printable(f"  {problem}"), err=True)
    return not problems
