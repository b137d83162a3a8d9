"""Hands a stored session, row by row, to the resume code that the command line also uses."""

import base64
from collections.abc import Callable, Iterable, Iterator

from django.db.models import Q
from django.http import Http404

from events_app.db.streaming import streamed
from events_app.reading.files import access_blob
from events_app.reading.model_inputs import StoredPool
from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, every_outline, read_rows
from events_app.storage.branches import stored_branches
from events_app.storage.log import REPLAY_ORDER, up_to_position
from runreel.analysis.branches import Branch
from runreel.analysis.calls import MODEL
from runreel.analysis.model_inputs import Pool
from runreel.analysis.resuming.request import Resumer
from runreel.analysis.resuming.survey import Middle
from runreel.analysis.rows import NEVER, Row
from runreel.schema.blobrefs import parse_ref
from runreel.schema.events import EventData, Position
from runreel.schema.values import Json, map_strings

# For the files of one message, which is held in memory whole. No API takes a larger request.
_MOST_FILE_BYTES = 32 * 2**20
_CALLS_FIRST_READ = 16
_POSITIONS_A_QUERY = 2000


def resume_session(replay: Replay, upto: int | None, format: str, closing: str | None, retry: bool) -> Resumer:
    """`upto` is a seq, and the cut is at that event's place in the replay."""
    upto = upto and replay.moved().get(upto, upto)
    return Resumer(_StoredRecording(replay, upto), format, closing, retry)


class _StoredRecording:
    def __init__(self, replay: Replay, upto: int | None) -> None:
        self._replay, self._reached = replay, Q()
        self.pool: Pool = StoredPool(replay)
        self._has_inputs = replay.session.message_count > 0 and not replay.audience.is_restricted
        self.cut = NEVER
        if upto is not None and upto <= replay.session.last_seq:
            last = replay.events().filter(seq__lte=upto).order_by("-seq").values_list(*REPLAY_ORDER).first()
            self.cut = last or (-1, 0)
            self._reached = up_to_position(self.cut)
        self.lane = self._main_lane()

    def call_positions(self) -> Iterator[Position]:
        if self._has_inputs:
            calls = self._replay.events().filter(self._reached, kind=MODEL, lane=self.lane).order_by(*REPLAY_ORDER)
            with streamed(calls.values_list(*REPLAY_ORDER), _POSITIONS_A_QUERY) as positions:
                yield from positions

    def every_row(self, middle: Middle | None) -> Iterable[Row]:
        if not self._has_inputs:
            return ()
        needed = Q(kind=MODEL) | up_to_position(middle.after) | ~up_to_position(middle.until) if middle else Q()
        return read_rows(self._replay, every_outline(self._replay, WITHOUT_OUTPUT, needed))

    def rows(self, is_wanted: Callable[[int], bool]) -> Iterable[Row]:
        outlines = every_outline(self._replay, self._reached)
        wanted = (outline for outline in outlines if outline.lane == self.lane and is_wanted(outline.row))
        return read_rows(self._replay, wanted, whole=True)

    def branches(self) -> Iterable[Branch]:
        return stored_branches(self._replay.session, self._replay.events())

    def calls_before(self, at: Position) -> Iterator[EventData]:
        earlier = self._replay.events().filter(up_to_position(at), kind=MODEL).order_by("-timestamp", "-seq")
        for event, _ in self._replay.each(earlier.values_list("seq", flat=True), first_read=_CALLS_FIRST_READ):
            yield event

    def with_files(self, message: Json) -> Json:
        room = _MOST_FILE_BYTES

        def as_data_uri(text: str) -> str:
            nonlocal room
            if not (ref := parse_ref(text)):
                return text
            try:
                blob = access_blob(self._replay, ref.digest)
            except Http404:
                return text
            if (room := room - blob.size) < 0:
                return text
            with blob.open() as stored:
                return f"data:{ref.content_type};base64,{base64.b64encode(stored.read()).decode()}"

        return map_strings(message, as_data_uri)

    def _main_lane(self) -> int:
        """A subagent's own log has no other agent in it."""
        first = 0
        for outline in every_outline(self._replay, self._reached):
            if not outline.lane:
                return 0
            first = first or outline.lane
        return first
