"""Takes back what another import of the same run may have stored, and this one does not make."""

from collections.abc import Iterator

from runreel.schema.events import RawEvent
from runreel.schema.retractions import retractions


class Corrections:
    """Every version has named an event by the number of its line and its place in that line."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        # Of a thread's later file, whose ids were those of its first: only events from this time on are meant.
        self.since: int | None = None

    def drop_line(self, line_id: str, most_events: int) -> None:
        self.ids += [*(f"{line_id}:{place}" for place in range(1, most_events + 1)), f"reply-{line_id}"]

    def flush(self, session_id: str, timestamp: int) -> Iterator[RawEvent]:
        ids, self.ids = self.ids, []
        for retraction in retractions(session_id, ids, timestamp):
            if self.since is not None:
                retraction |= {"id": f"{retraction['id']}:{self.since}", "since": self.since}
            yield retraction
