import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from runreel.analysis.alignment import SAME_UNTIL
from runreel.cli.local import url_option
from runreel.cli.proxied import announce, new_run, say, upstream_option, whereabouts
from runreel.cli.terminal import printable, warn
from runreel.errors import InvalidInput

if TYPE_CHECKING:
    from runreel.recording.recorder import EventRecorder
    from runreel.rerun.answering import Answerer
    from runreel.rerun.recorded import Recording


@click.command()
@click.argument("run")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--upto",
    "--upto-seq",
    type=click.IntRange(0),
    help="Reuse replies up to this seq, then call the real model.  [default: reuse all, and never call it]",
)
@click.option("--retry", is_flag=True, help="With --upto: ask the real model for the last of those replies too.")
@click.option("--noise", multiple=True, metavar="REGEX", help="Text that may differ between runs.")
@click.option("--recorded-in", metavar="FOLDER", help="Where the run was made, if it does not say.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before rerunning a run from a server.")
@click.option("--id", "session_id", help="The new run's id.  [default: the time, and random digits]")
@click.option("--title", help="The new session's title.  [default: the first prompt]")
@click.option("--tag", "tags", multiple=True, help="A tag for the new session.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the new log goes.  [default: RUNREEL_LOG_DIR, or replay_logs]",
)
@upstream_option
@url_option
def rerun(
    run: str,
    command: Sequence[str],
    upto: int | None,
    retry: bool,
    noise: Sequence[str],
    recorded_in: str | None,
    yes: bool,
    session_id: str | None,
    title: str | None,
    tags: Sequence[str],
    folder: Path | None,
    upstreams: Sequence[str],
    url: str | None,
) -> None:
    """Run a command again, and answer its model calls from a recording: runreel rerun RUN -- python agent.py

    RUN is a log file, a run id, or a server's session. The command's tools run for real. Without --upto no provider
    is contacted, and any difference from the recording gives exit code 1.
    """
    # Listing the commands loads this file, and should not load a server.
    from runreel.proxy.command import exit_like, record_outcome, run_command
    from runreel.proxy.hints import no_calls_hint
    from runreel.proxy.server import Proxy
    from runreel.recording.recorder import RERUN_AS, RERUN_OF
    from runreel.rerun.answering import Answerer
    from runreel.rerun.noise import Noise
    from runreel.rerun.recorded import Recording

    if retry and upto is None:
        raise click.UsageError("--retry needs --upto.")
    recording = Recording(run, Noise(noise), url, recorded_in and os.path.abspath(recorded_in))  # noqa: PTH100
    _check_and_ask(recording, run, url, session_id, yes)
    answerer = Answerer(recording, None if upto is None else recording.cut_at(upto, retry))
    # With --upto, a stand-in would hide the real key from a program that reads it from a file.
    missing_keys = answerer.missing_keys(os.environ)
    environ = os.environ | (missing_keys if upto is None else {})
    continues = recording.session_id, min(recording.last_seq, recording.last_seq if upto is None else upto)
    with new_run(command[0], session_id, url, folder) as recorder:
        environ |= {RERUN_OF: recording.session_id, RERUN_AS: recorder.session_id}
        with Proxy(recorder, answerer, upstreams, environ, offline=upto is None) as proxy:
            announce(recorder, command[0], title, tags, upstreams, continues)
            code = run_command(command, proxy)
        found = answerer.describe()
        recorder.describe(metadata={SAME_UNTIL: answerer.same_until})
        if found and upto is None and code == 0:
            recorder.fail(f"The run differs from its recording.\n{found}")
        else:
            record_outcome(recorder, code)
    if not proxy.calls:
        warn(no_calls_hint(command, proxy, code))
        if code > 0 and upto is not None and missing_keys:
            warn(f"With --upto the command needs its real key, and {' or '.join(missing_keys)} is not set.")
    _tell_outcome(answerer, recorder, found, code, is_offline=upto is None)
    # Ctrl-C is no verdict on the run.
    exit_like(1 if found and upto is None and code != -signal.SIGINT else code)


def _tell_outcome(answerer: "Answerer", recorder: "EventRecorder", found: str, code: int, is_offline: bool) -> None:
    from runreel.proxy.command import ending

    if found:
        say(found)
    elif is_offline:
        say(f"The model calls were as recorded. {ending(code)}" if code else "The run went as it was recorded.")
    say(answerer.report.savings())
    if recorder.path:
        say(f"The new run is {whereabouts(recorder)}")


def _check_and_ask(recording: "Recording", run: str, url: str | None, session_id: str | None, yes: bool) -> None:
    from runreel.runs.reading import server_session

    if not recording.calls:
        raise InvalidInput(f"{run} holds no model call that could be answered from it.")
    if session_id == recording.session_id:
        raise InvalidInput("--id names the recording itself, and the new run would be added to it. Choose another.")
    for warning in recording.warnings:
        warn(warning)
    say(f"Only the model is replayed. The command's tools run for real, in {Path.cwd()}.")
    if not yes and (found := server_session(run, url)):
        question = f"This run comes from {found[0]}, and whoever recorded it chose what the tools will do. Go on?"
        click.echo(f"{printable(question)} [y/N] ", err=True, nl=False)
        # Unbuffered, since the rest of the input is the command's.
        answer = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer).readline() if sys.stdin else b""
        if answer.strip().lower() not in (b"y", b"yes"):
            if not answer:
                say("")
            raise InvalidInput("Nothing was run. To go on without being asked, pass --yes.")
