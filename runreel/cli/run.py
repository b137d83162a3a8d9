import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from runreel.cli.local import url_option
from runreel.cli.terminal import printable, warn
from runreel.recording.log import log_path
from runreel.recording.recorder import EventRecorder

# How long the command waits for a server to give the link to its session.
_LINK_SECONDS = 2

upstream_option = click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[API=]URL",
    help="Where calls go. API is openai, anthropic or gemini.  [default: the base URL's variable, or the vendor]",
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--id", "session_id", help="The run's id.  [default: the time, and random digits]")
@click.option("--title", help="The session's title.  [default: the first prompt]")
@click.option("--tag", "tags", multiple=True, help="A tag for the session.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the log goes.  [default: RUNREEL_LOG_DIR, or replay_logs]",
)
@upstream_option
@url_option
def run(
    command: Sequence[str],
    session_id: str | None,
    title: str | None,
    tags: Sequence[str],
    folder: Path | None,
    upstreams: Sequence[str],
    url: str | None,
) -> None:
    """Run a command, and record its model calls: runreel run -- python agent.py"""
    # Listing the commands loads this file, and should not load a server.
    from runreel.proxy.command import CannotStart, exit_like, record_outcome, require_program, run_command
    from runreel.proxy.hints import no_calls_hint
    from runreel.proxy.server import Proxy

    if session_id and os.path.exists(earlier := log_path(session_id, folder)):  # noqa: PTH110
        warn(f"{earlier} exists, and this run is added to it. To record afresh, choose another --id.")
    try:
        require_program(command[0])
        with _recording(session_id, url, folder) as recorder:
            with Proxy(recorder, upstreams=upstreams) as proxy:
                # Not its arguments, which may hold a key.
                metadata = {"command": Path(command[0]).name, "cwd": str(Path.cwd())}
                recorder.describe(title=title, tags=tags or None, metadata=metadata)
                recorder.status("running")
                if recorder.flush(_LINK_SECONDS):
                    _say(f"Watch this run at {recorder.url}")
                code = run_command(command, proxy)
            record_outcome(recorder, code)
    except CannotStart as error:
        _say(f"Error: {error}")
        raise SystemExit(error.exit_code) from None
    if not proxy.calls:
        warn(no_calls_hint(command, proxy))
    if recorder.path:
        counted = f"{proxy.calls} model call{'' if proxy.calls == 1 else 's'}"
        _say(f"Recorded {counted} in {recorder.path}  {recorder.url or ''}".rstrip())
    exit_like(code)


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


def _say(text: str) -> None:
    """Standard output is the command's."""
    # Its terminal may be gone, and its exit code must still come through.
    with suppress(OSError):
        click.echo(printable(text), err=True)
