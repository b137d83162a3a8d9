from collections.abc import Sequence
from pathlib import Path

import click

from runreel.cli.local import url_option
from runreel.cli.terminal import printable, warn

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
    from runreel.proxy.command import CannotStart, exit_like, record_outcome, run_command
    from runreel.proxy.hints import no_calls_hint
    from runreel.proxy.server import Proxy
    from runreel.recording.recorder import EventRecorder

    recorder = EventRecorder(session_id, url, title=title, tags=tags or None, folder=folder)
    try:
        with Proxy(recorder, upstreams=upstreams) as proxy:
            code = run_command(command, proxy)
        record_outcome(recorder, code)
    except CannotStart as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        raise SystemExit(error.exit_code) from None
    finally:
        recorder.close()
    if not proxy.calls:
        warn(no_calls_hint(command, proxy))
    exit_like(code)
