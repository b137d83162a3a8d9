"""A session's changes to files, for `git apply`."""

from collections.abc import Iterator

from events_app.export.pieces import gathered
from events_app.insight.overview import changes_in
from events_app.reading.replay import Replay
from runreel.analysis.changes.git_patch import git_patch


def write(replay: Replay) -> Iterator[bytes]:
    return gathered(line.encode() for line in git_patch(changes_in(replay)))
