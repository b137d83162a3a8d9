import sys
import time
from collections.abc import Iterable
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress, TaskID

from runreel.cli.local import local_installation, url_option
from runreel.cli.terminal import printable
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile, UnknownFormat, logs_in
from runreel.recording.client import Client
from runreel.runs.importing import Destination, Import

_FOLLOW_SECONDS = 0.5
_FEWEST_EVENTS_REPORTED = 5


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--follow", "-f", is_flag=True, help="Keep importing as the logs grow and new ones appear.")
@click.option("--project", default="default", show_default=True, help="Without a server: the project, made if new.")
@click.option("--user", help="Without a server: the sessions' creator.  [default: the first admin]")
@url_option
def import_logs(paths: tuple[Path, ...], follow: bool, project: str, user: str | None, url: str | None) -> None:
    """Import agents' log files, or folders of them. Importing again adds only what is new."""
    importer = Importer(Client(url) if url else local_installation().destination(project, user), paths, follow)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        importer.import_changed(progress)
    if len(importer.announced) > 1:
        click.echo(f"{len(importer.announced):,} sessions in all.")
    try:
        if follow:
            click.echo("Following. Press Ctrl-C to stop.", err=True)
        while follow:
            time.sleep(_FOLLOW_SECONDS)
            importer.import_changed(Progress(disable=True))
    except KeyboardInterrupt:
        importer.close()
    if importer.has_failed:
        raise SystemExit(1)
    if not importer.announced and not follow:
        raise UnknownFormat("No log was found.")


class Importer:
    def __init__(self, destination: Destination, paths: Iterable[Path], follow: bool) -> None:
        self._destination = destination
        self._named = [path.resolve() for path in paths]
        self._follow = follow
        self._jobs: dict[Path, Import] = {}
        self._versions: dict[Path, tuple[int, int]] = {}
        self._said: set[str] = set()
        self.announced: set[str] = set()
        self.has_failed = False

    def import_changed(self, progress: Progress) -> None:
        waiting = [path for named in self._named for path in logs_in(named)]
        task = progress.add_task("Importing", total=sum(_version(path)[0] for path in waiting))
        # A log's companions join the list as it is read.
        for path in waiting:
            job = self._jobs.setdefault(path, Import(self._destination, LogFile(path)))
            version = _version(path)
            if version != self._versions.get(path):
                self._versions[path] = version
                self._import(path, job, progress, task)
            if job.log.reader and path in self._named:
                waiting += [companion for companion in job.log.reader.companions() if companion not in waiting]
            if not self._follow:
                del self._jobs[path]

    def close(self) -> None:
        for job in self._jobs.values():
            job.close()

    def _import(self, path: Path, job: Import, progress: Progress, task: TaskID) -> None:
        done = progress.tasks[0].completed
        try:
            with job.log.open() as stream:
                job.take(
                    job.log.read(stream, self._follow), lambda: progress.update(task, completed=done + stream.tell())
                )
        except (InvalidInput, OSError) as error:
            is_stray = isinstance(error, UnknownFormat) and (self._follow or path not in self._named)
            self._say(f"{path}: {'skipped, being in no known format.' if is_stray else error}", is_problem=True)
            self.has_failed |= not is_stray
            return
        finally:
            progress.update(task, completed=done + self._versions[path][0])
        if not self._follow:
            job.close()
        self._report(path, job)

    def _report(self, path: Path, job: Import) -> None:
        # A format with a file for each event would otherwise get a line for each.
        is_part = job.accepted + job.duplicates < _FEWEST_EVENTS_REPORTED and path not in self._named
        if job.log.reader and (job.sessions.keys() - self.announced or not (self._follow or is_part)):
            known = f", {job.duplicates} already there" if job.duplicates else ""
            self._say(f"{path.name}: {job.log.reader.name}, {job.accepted} new events{known}")
        for name, session in job.sessions.items():
            self._say(f"  {session['url']}")
            self.announced.add(name)
        for warning in job.warnings:
            if not (self._follow and warning.startswith("Left out")):
                self._say(f"  {path.name}: {warning}", is_problem=True)
        self.has_failed |= bool(job.warnings) and not job.sessions and path in self._named and not self._follow

    def _say(self, line: str, is_problem: bool = False) -> None:
        if line not in self._said:
            self._said.add(line)
            print(printable(line), file=sys.stderr if is_problem else sys.stdout, flush=True)


def _version(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns
