"""Running a command as if nothing stood between it and the shell."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from runreel.errors import RunreelError
from runreel.proxy.agents import Launch, pointed
from runreel.proxy.server import Proxy
from runreel.recording.base_recorder import BaseRecorder

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_PASSED_ON = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
# With Python's 5 ms, a busy scribe would hold up each step of a call by that much.
_SWITCH_SECONDS = 0.0002


class CannotStart(RunreelError):
    def __init__(self, program: str, error: OSError) -> None:
        is_missing = isinstance(error, FileNotFoundError)
        super().__init__(f"{program}: {'command not found' if is_missing else error.strerror}")
        # As a shell gives them.
        self.exit_code = 127 if is_missing else 126


def require_program(program: str) -> None:
    if not (shutil.which(program) or (os.sep in program and Path(program).exists())):
        raise CannotStart(program, FileNotFoundError())


def run_command(command: Sequence[str], proxy: Proxy) -> int:
    """Its exit code, or minus the number of the signal that ended it."""
    interval = sys.getswitchinterval()
    with tempfile.TemporaryDirectory(prefix="runreel-") as folder:
        try:
            launch = pointed(command, proxy, Path(folder))
            sys.setswitchinterval(_SWITCH_SECONDS)
            return _run(launch)
        except OSError as error:
            raise CannotStart(command[0], error) from None
        finally:
            sys.setswitchinterval(interval)


def _run(launch: Launch) -> int:
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        if child is None:
            early.append(number)
        # The terminal sends these to the command too, and many agents quit on a second Ctrl-C.
        elif not (signal.Signals(number).name in _FROM_KEYBOARD and _is_in_foreground()):
            child.send_signal(number)

    with _handling(pass_on):
        # It keeps the process group, the terminal, and any file that the shell opened for it.
        child = subprocess.Popen(launch.command, env=launch.environment, close_fds=False)
        for number in early:
            child.send_signal(number)
        return child.wait()


@contextmanager
def _handling(handler: "signal._HANDLER") -> Iterator[None]:
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so for the command.
    earlier = {each: signal.signal(each, handler) for each in numbers if signal.getsignal(each) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


def _is_in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def ending(code: int) -> str:
    if code < 0:
        return f"The command was ended by signal {-code} ({signal.strsignal(-code)})."
    return f"The command exited with code {code}."


def record_outcome(recorder: BaseRecorder, code: int) -> None:
    if code == 0:
        recorder.finish()
    else:
        recorder.record("run_error", err=ending(code), **({"exitCode": code} if code > 0 else {}))


def exit_like(code: int) -> NoReturn:
    """A shell's loop stops on Ctrl-C only if the program died of it."""
    if code < 0 and -code in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        sys.stdout.flush()
        signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    raise SystemExit(code if code >= 0 else 128 - code)
