"""What `run` and `rerun` both do around their command."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from runreel.cli.terminal import printable, warn
from runreel.recording.log import log_path
from runreel.recording.recorder import EventRecorder
from runreel.schema.values import present

# How long the command waits for a server to give the link to its session.
_LINK_SECONDS = 2

upstream_option = click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[API=]URL",
    help="Where calls go. API is openai, anthropic or gemini.  [default: the base URL's variable, or the vendor]",
)


@contextmanager
def new_run(program: str, session_id: str | None, url: str | None, folder: Path | None) -> Iterator[EventRecorder]:
    """One that fails before it is announced leaves no log and no session."""
    from runreel.proxy.command import CannotStart, require_program

    if session_id and os.path.exists(earlier := log_path(session_id, folder)):  # noqa: PTH110
        warn(f"{earlier} exists, and this run is added to it. To record afresh, choose another --id.")
    try:
        require_program(program)
        with _recording(session_id, url, folder) as recorder:
            yield recorder
    except CannotStart as error:
        say(f"Error: {error}")
        raise SystemExit(error.exit_code) from None


@contextmanager
def _recording(session_id: str | None, url: str | None, folder: Path | None) -> Iterator[EventRecorder]:
    recorder = EventRecorder(session_id, url, folder=folder)
    try:
        yield recorder
    except BaseException as error:
        if recorder.path and not recorder.path.stat().st_size:
            recorder.path.unlink()
        else:
            recorder.fail(str(error) or type(error).__name__)
        raise
    finally:
        recorder.close()


def announce(
    recorder: EventRecorder,
    program: str,
    title: str | None,
    tags: Sequence[str],
    upstreams: Sequence[str],
    continues: tuple[str, int] | None = None,
) -> None:
    from runreel.proxy.upstreams import recordable

    # Not its arguments, which may hold a key.
    metadata = present(command=Path(program).name, cwd=str(Path.cwd()), upstreams=recordable(upstreams) or None)
    recorder.describe(title=title, tags=tags or None, metadata=metadata, continues=continues)
    recorder.status("running")
    if recorder.flush(_LINK_SECONDS):
        say(f"Watch this run at {recorder.url}")


def whereabouts(recorder: EventRecorder) -> str:
    return f"{recorder.path}  {recorder.url or ''}".rstrip()


def say(text: str) -> None:
    """Standard output is the command's."""
    # Its terminal may be gone, and its exit code must still come through.
    with suppress(OSError):
        click.echo(printable(text), err=True)
