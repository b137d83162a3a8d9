from collections.abc import Sequence
from pathlib import Path

import click

from runreel.cli.local import url_option
from runreel.cli.proxied import announce, new_run, say, upstream_option, whereabouts
from runreel.cli.terminal import warn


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
    from runreel.proxy.command import exit_like, record_outcome, run_command
    from runreel.proxy.hints import no_calls_hint
    from runreel.proxy.server import Proxy

    with new_run(command[0], session_id, url, folder) as recorder:
        with Proxy(recorder, upstreams=upstreams) as proxy:
            announce(recorder, command[0], title, tags, upstreams)
            code = run_command(command, proxy)
        record_outcome(recorder, code)
    if not proxy.calls:
        warn(no_calls_hint(command, proxy, code))
    if recorder.path:
        counted = f"{proxy.calls} model call{'' if proxy.calls == 1 else 's'}"
        failed = f", of which {proxy.failed_calls} failed," if proxy.failed_calls else ""
        say(f"Recorded {counted}{failed} in {whereabouts(recorder)}")
    exit_like(code)
