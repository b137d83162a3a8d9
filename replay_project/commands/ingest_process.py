"""A process that `serve` starts, to take batches in on another core."""

import os
import signal
import sys
from importlib import import_module

from replay_project.commands import installation

# It is given the server's own path, to which -P adds no working directory.
COMMAND = [sys.executable, "-P", "-m", "replay_project.commands.ingest_process"]


def main() -> None:
    # A service manager signals every process. This one finishes the server's last requests, and ends with it.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Nothing that is printed may get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    installation.set_up_django()
    from events_app.ingest.processes import work_for_the_server

    import_module("events_app.api.otlp")
    installation.settle_heap()
    work_for_the_server(sys.stdin.buffer, answers)


if __name__ == "__main__":
    main()
