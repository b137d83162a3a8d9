"""A run's conversation up to a cut: the last input that its model was sent whole, and then what followed."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Protocol

from runreel.analysis.branches import Branch, Path, branches_in
from runreel.analysis.calls import MODEL
from runreel.analysis.model_inputs import MOST_MESSAGES, PARAMETERS, SETTINGS, InlinePool, Pool, whole_input
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.resuming.conversation import NOT_APPROVED, Conversation
from runreel.analysis.resuming.survey import Middle, Plan, Survey, SurveyedCall, middle_of
from runreel.analysis.resuming.turns import NO_RESULT, Turn, turn_of, turns_in
from runreel.analysis.rows import NEVER, Row
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, ToolCall
from runreel.messages.parameters import SYSTEM_FIELDS, read_parameters
from runreel.messages.sent import read_sent
from runreel.schema.events import EventData, Position, position
from runreel.schema.values import Json, first_of

# Enough for a reply and the results of all its calls.
_MESSAGES_AHEAD = 300


class Recording(Protocol):
    """A run, as a file or a server holds it."""

    pool: Pool
    cut: Position
    # The main agent's.
    lane: int

    def call_positions(self) -> Iterable[Position]:
        """Of the events of the main agent's model calls, up to the cut. There need be none if no input can be read."""

    def every_row(self, middle: Middle | None) -> Iterable[Row]:
        """For a `Survey`. In the middle it needs only model calls, and if no input can be read, nothing at all."""

    def rows(self, is_wanted: Callable[[int], bool]) -> Iterable[Row]:
        """The main agent's, whole, as they stood at the cut. `is_wanted` is asked about each in turn."""

    def branches(self) -> Iterable[Branch]: ...

    def calls_before(self, at: Position) -> Iterable[EventData]:
        """The events of model calls, the latest first."""

    def with_files(self, message: Json) -> Json:
        """The message with the files that it refers to inside it, where they can be had."""


class History:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._path = Path(recording.branches(), recording.lane, recording.cut)
        self.plan = self._survey(middle_of(recording.call_positions()))
        self.gaps = self.plan.gaps

    def _survey(self, middle: Middle | None) -> Plan:
        recording = self._recording
        rows = map(self._path.set_aside, map(Row.as_seen, recording.every_row(middle)))
        plan = Survey(recording.pool, recording.lane, recording.cut).plan(rows, middle)
        is_settled = not middle or (plan.base and plan.base.exchange.at > middle.until)
        return plan if is_settled else self._survey(None)

    @property
    def model(self) -> str:
        call = self.plan.last or self.plan.upcoming
        return call.exchange.model if call else ""

    def setting(self, name: str) -> Json:
        holder = self.plan.settings.get(name)
        return self._recording.pool.setting(holder, name) if holder else None

    def turns(self, retry: bool) -> Iterator[Turn]:
        """Any system prompt is first. With `retry`, the model's last reply and its calls are left out."""
        plan = self.plan
        continued = {call.row: map(read_sent, self._sent_to(call)) for call in plan.later if call.has_new_messages}
        conversation = Conversation(plan, self.gaps, dict(continued))
        rows = map(Row.as_seen, self._recording.rows(self._from_base()))
        rebuilt = conversation.turns(filter(self._path.holds_row, rows))
        # Taken now, since it settles the system prompt.
        opening = [self._as_next_sent(first)] if (first := next(rebuilt, None)) else []
        sent = turns_in(self._sent_to(plan.base), self.gaps) if plan.base else iter(())
        if prompt := self._later_prompt or (
            not (plan.base and plan.base.prompt) and (self._prompt_beside or conversation.system)
        ):
            yield turn_of(SYSTEM, prompt)
            sent = (turn for at, turn in enumerate(sent) if plan.base and at >= len(plan.base.prompt))
        has_calls = False
        for turn in sent:
            has_calls = has_calls or bool(turn.calls)
            yield self._with_failures(turn)
        parent = plan.base.exchange.parent if plan.base else None
        if opening and parent and parent.calls and not has_calls:
            self.gaps["as text"] += len(opening[0].calls)
        self.gaps["unseen"] = bool(plan.base and plan.base.follows_steps and not has_calls)
        last = None
        for turn in chain(opening, rebuilt):
            if last:
                yield last
            last = turn
        if last and retry and last.role == ASSISTANT:
            self.gaps["retried"] = max(0, len(last.calls) - 1)
        elif last:
            yield last

    def _with_failures(self, turn: Turn) -> Turn:
        """OpenAI's forms and most telemetry cannot flag a failed call's result, but its step does."""
        for call in turn.calls:
            result = call.result
            if result and result.is_error is None and not result.flags_errors and call.id in self.plan.failed:
                result.is_error = True
        return turn

    def _from_base(self) -> Callable[[int], bool]:
        base, is_reached = self.plan.base, self.plan.base is None

        def is_wanted(row: int) -> bool:
            nonlocal is_reached
            is_reached = is_reached or (base is not None and row == base.row)
            return is_reached or row in self.plan.early_rows

        return is_wanted

    def _sent_to(self, call: SurveyedCall, last: int = MOST_MESSAGES) -> Iterator[Json]:
        if len(call.ends.tail) == call.ends.length and all(call.ends.tail):
            yield from self._messages(call.ends.tail)
            return
        earlier = self._recording.calls_before(call.exchange.at)
        numbers, count = whole_input(call.event, earlier, self._recording.pool.numbers, last)
        self.gaps["missing"] += numbers.count(None) + (count - len(numbers) if last == MOST_MESSAGES else 0)
        yield from self._messages(filter(None, numbers))

    def _messages(self, numbers: Iterable[int]) -> Iterator[Json]:
        for _, body in self._recording.pool.read(numbers, whole=True):
            self.gaps["cut"] += "cut" in body
            yield self._recording.with_files(body["message"])

    @cached_property
    def _later_prompt(self) -> str:
        """That of a call whose input is not whole, or is yet to be sent. One cut short may have lost some of it."""
        later = [self.plan.upcoming] if self.plan.upcoming else self.plan.later
        calls = (call for call in reversed(later) if call.has_new_messages or not self.plan.base)
        numbers = next((call.prompt for call in calls if call.prompt), ())
        return "\n\n".join(read_sent(message).text for message in self._messages(numbers))

    @property
    def _prompt_beside(self) -> str:
        call = self.plan.last or self.plan.upcoming
        holders = (read_parameters(self.setting(PARAMETERS)), call and call.event)
        return next(filter(None, (text_of(first_of(each, *SYSTEM_FIELDS)) for each in holders)), "")

    def _as_next_sent(self, reply: Turn) -> Turn:
        """A call after the cut shows how this reply, and the results that had come by then, were put to the model."""
        if not (self.plan.base and self.plan.following and reply.calls):
            return reply
        turns = turns_in(self._sent_to(self.plan.following, _MESSAGES_AHEAD), self.gaps.copy())
        sent = next((turn for turn in reversed(list(turns)) if turn.role == ASSISTANT), None)
        if sent is None or len(sent.calls) != len(reply.calls) or not all(map(_is_same, sent.calls, reply.calls)):
            return reply
        for call, own in zip(sent.calls, reply.calls, strict=True):
            has_ended = own.result is not None and not own.result.content.startswith((NO_RESULT, NOT_APPROVED))
            call.result = call.result or own.result if has_ended else own.result
        return self._with_failures(sent)


def _is_same(sent: ToolCall, own: ToolCall) -> bool:
    return sent.name == own.name and sent.id in ("", own.id)


class RecordingInMemory:
    def __init__(self, events: Iterable[PlacedEvent], upto: int | None) -> None:
        """`upto` is a seq, and the cut is at that event's place in the replay."""
        self._events = sorted(events, key=lambda placed: position(placed.event))
        calls = [event for event, place in self._events if place.kind == MODEL]
        self.pool: Pool = InlinePool(calls)
        self._has_inputs = any(first_of(call, "messages", *SETTINGS) for call in calls)
        self.cut = NEVER
        if upto is not None and any(event["seq"] >= upto for event, _ in self._events):
            reached = (position(event) for event, _ in self._events if event["seq"] <= upto)
            self.cut = max(reached, key=lambda at: at[1], default=(-1, 0))
        self._reached = self._rows_up_to(self.cut)
        lanes = [row.place.lane for row in self._reached]
        # A subagent's own log has no other agent in it.
        self.lane = 0 if 0 in lanes else next(iter(lanes), 0)

    def call_positions(self) -> Iterable[Position]:
        calls = (position(event) for event, place in self._events if place.kind == MODEL and place.lane == self.lane)
        return (at for at in calls if self._has_inputs and at <= self.cut)

    def every_row(self, middle: Middle | None) -> Iterable[Row]:
        if not self._has_inputs:
            return ()
        return self._reached if self.cut == NEVER else self._rows_up_to(NEVER)

    def rows(self, is_wanted: Callable[[int], bool]) -> Iterable[Row]:
        return (row for row in self._reached if row.place.lane == self.lane and is_wanted(row.place.row))

    def branches(self) -> Iterable[Branch]:
        return branches_in(self._events)

    def calls_before(self, at: Position) -> Iterable[EventData]:
        return (event for event, place in reversed(self._events) if place.kind == MODEL and position(event) < at)

    def with_files(self, message: Json) -> Json:
        return message

    def _rows_up_to(self, end: Position) -> list[Row]:
        rows: dict[int, Row] = {}
        for event, place in self._events:
            if (at := position(event)) <= end:
                if place.row not in rows:
                    rows[place.row] = Row(place, at)
                rows[place.row].add(event, place, at)
        return list(rows.values())
