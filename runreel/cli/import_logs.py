import signal
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress

from runreel.cli.import_listing import ask_before_sending, list_found, list_sessions
from runreel.cli.local import local_installation, url_option
from runreel.cli.terminal import printable
from runreel.collecting.agents import known_sources
from runreel.collecting.choosing import Chooser, Found, size_of
from runreel.collecting.follower import Follower
from runreel.collecting.importer import Importer
from runreel.collecting.journal import Journal, journal_path
from runreel.collecting.piped import import_piped
from runreel.collecting.report import Report
from runreel.collecting.selection import Selection
from runreel.collecting.sources import Source
from runreel.formats.logfile import UnknownFormat
from runreel.recording.client import Client

_TICK_SECONDS = 0.4


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--auto", is_flag=True, help="Import from the folders of all known agents on this machine.")
@click.option("--follow", "-f", is_flag=True, help="Keep importing as the logs grow and new ones appear.")
@click.option("--since", metavar="WHEN", help="Only sessions active since then: 12h, 7d, or a date.")
@click.option(
    "--exclude",
    "excludes",
    metavar="PATTERN",
    multiple=True,
    help="Leave out an agent, a working folder, a log or a session. May be repeated.",
)
@click.option("--dry-run", is_flag=True, help="List what would be imported, and import nothing.")
@click.option("--yes", "-y", is_flag=True, help="With --auto: send to a server without asking.")
@click.option("--project", default="default", show_default=True, help="Without a server: the project, made if new.")
@click.option("--user", help="Without a server: the sessions' creator.  [default: the first admin]")
@url_option
def import_logs(
    paths: tuple[Path, ...],
    auto: bool,
    follow: bool,
    since: str | None,
    excludes: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    project: str,
    user: str | None,
    url: str | None,
) -> None:
    """Import agents' log files, folders of them, or `-` for standard input. Importing again adds only what is new."""
    selection, report = Selection(since, excludes), Report(_say, is_brief=auto)
    if not (paths or auto):
        raise click.UsageError("Name a log or a folder, or `-` for standard input, or use --auto.")
    is_piped = Path("-") in paths
    if is_piped and (len(paths) > 1 or auto or dry_run or not selection.is_all):
        raise click.UsageError("Standard input cannot go with other logs, --auto, --since, --exclude or --dry-run.")

    def destination() -> Any:
        # A follower has its own way to wait for a server.
        attempts = 1 if follow and not is_piped else 5
        return Client(url, attempts=attempts) if url else local_installation().destination(project, user)

    if follow or is_piped:
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, usual))
    sources = [*(known_sources() if auto else ()), *(Source(path.resolve()) for path in paths)]
    chooser = Chooser(sources, selection, report)
    if is_piped:
        import_piped(sys.stdin.buffer, destination(), report)
    elif dry_run:
        list_sessions(chooser, _surveyed(chooser, _find(chooser, auto), report), report)
    else:
        try:
            _import(destination(), chooser, report, auto=auto, follow=follow, yes=yes)
        except KeyboardInterrupt:
            if not follow:
                raise
            return
    if report.has_failed:
        raise SystemExit(1)


def _import(destination: Any, chooser: Chooser, report: Report, *, auto: bool, follow: bool, yes: bool) -> None:
    logs = _find(chooser, auto)
    journal = _journal(destination.fingerprint, report) if auto or follow else None
    importer = Importer(destination, chooser, report, journal)
    if journal and isinstance(destination, Client) and auto and (logs or follow):
        ask_before_sending(chooser, destination.url, journal, yes, lambda: _surveyed(chooser, logs, report))
    if journal and follow:
        _follow(Follower(importer, journal), chooser, logs, report)
    if not chooser.selection.is_all:
        _surveyed(chooser, logs, report)
    with _progress("Importing", logs, report):
        importer.import_all(logs)
    report.sum_up()
    if not (report.links or report.has_failed or report.counts["--since"] or report.counts["--exclude"]):
        raise UnknownFormat("No log was found.")


def _follow(follower: Follower, chooser: Chooser, logs: list[Found], report: Report) -> None:
    from runreel.collecting.watching import Watcher

    with closing(Watcher(chooser.sources, report.note_once)) as watcher:

        def tick() -> None:
            time.sleep(_TICK_SECONDS)
            follower.notice(Found(*each) for each in watcher.changed())
            follower.work()

        try:
            due = follower.start(logs)
            if not chooser.selection.is_all:
                _surveyed(chooser, due, report)
            with _progress("Importing", due, report):
                follower.work()
                while follower.is_held_up:
                    tick()
            report.sum_up()
            report.is_following = True
            report.note("Following. Press Ctrl-C to stop.")
            while True:
                tick()
        except KeyboardInterrupt:
            follower.endings.send_last()
            raise


def _find(chooser: Chooser, auto: bool) -> list[Found]:
    logs = chooser.find()
    if auto:
        list_found(chooser.sources, logs)
    return logs


def _surveyed(chooser: Chooser, logs: list[Found], report: Report) -> list[Found]:
    with _progress("Reading", logs, report):
        chooser.survey(logs)
    if not report.counts["unchanged"]:
        for pattern in sorted(chooser.selection.unused_patterns):
            report.note_once(f"Warning: --exclude {pattern} matches nothing so far.")
    return logs


def _journal(fingerprint: str, report: Report) -> Journal:
    try:
        journal = Journal(path := journal_path(fingerprint))
    except (OSError, sqlite3.Error) as error:
        report.note(f"Warning: {path} cannot be used ({error}), so the next start will read everything again.")
        journal = Journal()
    return click.get_current_context().with_resource(closing(journal))


@contextmanager
def _progress(label: str, logs: list[Found], report: Report) -> Iterator[None]:
    console = Console(stderr=True)
    # What is piped to another program must not be drawn above the bar.
    is_shared = sys.stdout.isatty()
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=is_shared
    ) as progress:
        task = progress.add_task(label, total=sum(map(size_of, logs)))
        report.advance = lambda count: progress.advance(task, count)
        yield
    report.advance = lambda count: None


def _say(line: str, is_problem: bool) -> None:
    print(printable(line), file=sys.stderr if is_problem else sys.stdout, flush=True)
