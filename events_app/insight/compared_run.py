"""One run as a comparison reads it: its steps and messages as digests, and their text on demand."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from django.db.models import Q
from xxhash import xxh3_64

from events_app.reading.clip_totals import Recent
from events_app.reading.replay import Replay
from events_app.reading.rows import Outline, every_outline, outlines, output_of, read_rows
from events_app.storage import long_values
from events_app.storage.log import REPLAY_ORDER
from runreel.analysis.alignment import Entry
from runreel.analysis.calls import merge
from runreel.analysis.rows import Row
from runreel.analysis.step_text import OUTCOME_FIELDS, message_text
from runreel.errors import LimitExceeded
from runreel.messages.message import SYSTEM, USER
from runreel.messages.sent import read_sent
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position, plain, position
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, as_list, as_records

MOST_STEPS = 10_000
PROMPT, ANSWER = "prompt", "answer"
_ROLES: dict[str, str] = {
    RowKind.SYSTEM: SYSTEM,
    RowKind.USER: PROMPT,
    RowKind.ASSISTANT: ANSWER,
    RowKind.MODEL: ANSWER,
}
# Stands for the row of a prompt that is only in the first model call's input.
_IN_INPUT = 0
# So that a run is read once for all the pages of a comparison.
_ENTRIES = Recent[list[Entry]](30_000, lambda entries: len(entries) + 50)


class ComparedRun:
    def __init__(self, replay: Replay) -> None:
        if replay.session.tool_calls > MOST_STEPS:
            raise LimitExceeded(f"Runs of up to {MOST_STEPS:,} steps can be compared.")
        self.replay, self.session = replay, replay.session

    @cached_property
    def entries(self) -> list[Entry]:
        """In replay order."""
        return _ENTRIES.get((self.session.id, self.session.last_seq, self.replay.version), self._read_entries)

    @cached_property
    def numbers(self) -> dict[int, int]:
        """Of its steps, by row."""
        return {entry.row: number for number, entry in enumerate((each for each in self.entries if each.step), 1)}

    def position_of(self, seq: int) -> Position:
        """Of that event or, if it is not there, of the one that came before."""
        return self.replay.events().filter(seq__lte=seq).order_by("-seq").values_list(*REPLAY_ORDER).first() or (-1, 0)

    def reuses_replies(self) -> bool:
        first = self.replay.between().filter(kind=RowKind.MODEL)[:10]
        return any(event.get("reused") is True for event, _ in self.replay.read(first))

    def rows(self, entries: Iterable[Entry]) -> Iterator[Row]:
        """With their output and their long values."""
        return self._rows(outlines(self.replay, (entry.row for entry in entries if entry.row != _IN_INPUT)), whole=True)

    def texts(self, messages: Sequence[Entry]) -> Iterator[str]:
        rows = self.rows(messages)
        for entry in messages:
            yield self._first_input[1][entry.name] if entry.row == _IN_INPUT else message_text(next(rows).events)

    def _rows(self, found: Iterable[Outline], whole: bool) -> Iterator[Row]:
        return read_rows(self.replay, (outline.without_long_output() for outline in found), whole)

    def _read_entries(self) -> list[Entry]:
        # A live run may have taken more steps since its session was read.
        steps = [step for step in self.replay.steps() if step.seq <= self.session.last_seq]
        rows = self._rows(outlines(self.replay, (step.row for step in steps)), whole=False)
        entries = [
            Entry(step.row, (step.started, step.seq), step.name, step.input_digest, self._outcome_digest(row), step)
            for step, row in zip(steps, rows, strict=True)
        ]
        entries = _each_answer_once(sorted([*entries, *self._messages()], key=lambda entry: entry.at))
        return [*self._prompts_in_input({entry.name for entry in entries if not entry.step}), *entries]

    def _outcome_digest(self, row: Row) -> int:
        """Of all that `outcome_lines` reads. A long value counts by its blob's name, and is not fetched."""
        call, streamed = plain(merge(row.events)), xxh3_64()
        for piece in output_of(self.replay, row):
            streamed.update(piece.encode())
        moved: list[Json] = [each for event in row.events for each in as_records(event.get(long_values.FIELD))]
        return short_hash([call.get(name) for name in ("status", *OUTCOME_FIELDS)], moved, streamed.hexdigest())

    def _messages(self) -> Iterator[Entry]:
        for row in self._rows(every_outline(self.replay, Q(kind__in=_ROLES, folded=False)), whole=True):
            if text := message_text(row.events):
                yield Entry(row.place.row, row.first, _ROLES[row.place.kind], 0, short_hash(text))

    def _prompts_in_input(self, roles_said: set[str]) -> list[Entry]:
        """Most recordings have the system prompt nowhere else, and some the task too."""
        at, prompts = self._first_input
        lacking = [(role, text) for role, text in prompts.items() if text and role not in roles_said]
        return [Entry(_IN_INPUT, at, role, 0, short_hash(text)) for role, text in lacking]

    @cached_property
    def _first_input(self) -> tuple[Position, dict[str, str]]:
        first = self.replay.between().filter(kind=RowKind.MODEL, lane=0)[:2]
        for event, _ in self.replay.read(first, whole=True, inputs=True):
            if sent := list(map(read_sent, as_list(event.get("messages")))):
                system, asked = ([each.text.strip() for each in sent if each.role == role] for role in (SYSTEM, USER))
                return position(event), {SYSTEM: "\n\n".join(system), PROMPT: "".join(asked[-1:])}
        return (0, 0), {}


def _each_answer_once(entries: list[Entry]) -> list[Entry]:
    """A model's reply is often recorded on its call, and again as a message."""
    previous = [None, *entries]
    return [
        entry
        for entry, last in zip(entries, previous, strict=False)
        if entry.step or entry.name != ANSWER or last is None or last.whole() != entry.whole()
    ]
