"""What a panel shows of the rest of its session."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from django.db.models import QuerySet

from events_app import models
from events_app.insight import comments
from events_app.reading.canvas import CanvasHistory
from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT
from events_app.reading.steps import streamed_ending
from events_app.rendering.media import Media, screenshot_of
from events_app.rendering.moments import Moment, moments
from events_app.storage.log import REPLAY_ORDER
from runreel.analysis.calls import ERROR, WAITING, Call
from runreel.analysis.pairing import CHUNK
from runreel.analysis.tool_details import short_path
from runreel.schema.events import Position
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record, one_line

_RECENT_EVENTS = 48
_SEQS_A_QUERY = 256


class Glance(NamedTuple):
    """What later panels recall of a step."""

    row: int
    seq: int
    url: str = ""
    screenshot: Media | None = None
    edited: str = ""


class Surroundings:
    """Asks the database, which suits a few panels."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay

    @cached_property
    def canvas(self) -> CanvasHistory:
        return CanvasHistory(self.replay)

    @cached_property
    def model_calls(self) -> dict[int, Call]:
        """By row."""
        return {call.row: call for call in self.replay.model_calls()}

    @cached_property
    def steps_under(self) -> dict[int, int]:
        """How many steps each heading stands for, by its row."""
        headings = self.replay.headings()
        counts = Counter(step.lane for step in self.replay.steps()) if headings else Counter()
        return {row: counts[row] for row in headings}

    def comments_on(self, row: int) -> list[Record]:
        return comments.visible(self.replay, row) if row in self._commented else []

    @cached_property
    def _commented(self) -> set[int]:
        return comments.commented_rows(self.replay) if self.replay.audience.sees_comments else set()

    def streamed_by(self, row: int) -> str:
        """The end of a row's terminal output."""
        return streamed_ending(self.replay, row)

    def latest(self, kind: str, until: Position) -> Iterator[int]:
        """The seqs of a kind's events, backwards from a position."""
        while found := list(self._up_to(until).filter(kind=kind).reverse().values_list(*REPLAY_ORDER)[:_SEQS_A_QUERY]):
            yield from (seq for _, seq in found)
            if len(found) < _SEQS_A_QUERY:
                return
            until = (found[-1][0], found[-1][1] - 1)

    def in_lane(self, lane: int, until: Position, most: int) -> list[int]:
        """The seqs of a subagent's first events."""
        return list(self._up_to(until).filter(lane=lane).values_list("seq", flat=True)[:most])

    def recent(self, moment: Moment) -> list[Glance]:
        """The rows of its kind as they last stood, as far as that kind's latest few events tell."""
        by_row: dict[int, Moment] = {}
        for event, place in self.replay.each(self._recent_seqs(moment)):
            by_row.setdefault(place.row, Moment(place, [])).events.append(event)
        return [self._glance_at(each) for each in sorted(by_row.values(), key=lambda each: each.position)]

    def _recent_seqs(self, moment: Moment) -> list[int]:
        return list(islice(self.latest(moment.place.kind, moment.position), _RECENT_EVENTS))[::-1]

    def _glance_at(self, moment: Moment) -> Glance:
        call = moment.call
        if moment.place.kind != ToolKind.TEXT_EDITOR:
            return Glance(moment.place.row, moment.seq, call.url, screenshot_of(self.replay, call))
        is_change = (call.patch or call.edits) and moment.status not in (ERROR, WAITING)
        edited = one_line(short_path(call.path), 200) if is_change else ""
        return Glance(moment.place.row, moment.seq, edited=edited)

    def _up_to(self, until: Position) -> QuerySet[models.Event]:
        return self.replay.between(end=until).filter(WITHOUT_OUTPUT)


class WholeSurroundings(Surroundings):
    """Looks each thing up once, for rendering every panel of a session."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self._kinds: dict[str, list[Position]] = defaultdict(list)
        self._lanes: dict[int, list[Position]] = defaultdict(list)
        self._glances: dict[int, Glance] = {}
        events = replay.between().filter(WITHOUT_OUTPUT)
        for kind, lane, timestamp, seq in events.values_list("kind", "lane", *REPLAY_ORDER):
            self._kinds[kind].append(place := (timestamp, seq))
            self._lanes[lane].append(place)
        self._streaming = set(replay.events().filter(phase=CHUNK).values_list("row", flat=True).distinct())

    def streamed_by(self, row: int) -> str:
        return super().streamed_by(row) if row in self._streaming else ""

    def latest(self, kind: str, until: Position) -> Iterator[int]:
        positions = self._kinds[kind]
        return (positions[at][1] for at in reversed(range(bisect_right(positions, until))))

    def in_lane(self, lane: int, until: Position, most: int) -> list[int]:
        positions = self._lanes[lane]
        return [seq for _, seq in positions[: min(most, bisect_right(positions, until))]]

    def recent(self, moment: Moment) -> list[Glance]:
        if moment.seq not in self._glances:
            of_kind = moments(self.replay, (seq for _, seq in self._kinds[moment.place.kind]))
            self._glances |= {each.seq: self._glance_at(each) for each in of_kind}
        by_row: dict[int, Glance] = {}
        for seq in reversed(self._recent_seqs(moment)):
            by_row.setdefault(self._glances[seq].row, self._glances[seq])
        return list(reversed(by_row.values()))
