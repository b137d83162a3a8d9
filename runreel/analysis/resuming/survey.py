"""Finds where a resume starts: the main conversation's last whole input before the cut."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, cast

from runreel.analysis.calls import ERROR, MODEL, merge
from runreel.analysis.model_inputs import PARAMETERS, SETTINGS, TOOLS, Pool, same_as
from runreel.analysis.resuming.input_sketches import Ends, Sketcher, mark_of, marks_of
from runreel.analysis.resuming.replies import asked_in, is_own_step, reply_in_event
from runreel.analysis.resuming.side_calls import Exchange, main_calls
from runreel.analysis.rows import NEVER, Row
from runreel.analysis.text import chat_text
from runreel.messages.definitions import read_definitions
from runreel.messages.message import SYSTEM
from runreel.messages.parameters import continues_at_provider, read_parameters, tool_choice_in
from runreel.schema.event_types import RowKind
from runreel.schema.events import EventData, Position, plain
from runreel.schema.values import Record, as_dict, as_text

# What is sent after the cut shows which of the calls before it were side calls.
_CALLS_AHEAD = 20
# Of a long run, only the beginning and the stretch before the cut are studied: this many events of model calls.
_OPENING_EVENTS, _LATEST_EVENTS = 200, 600
_PROMPTS_KEPT = 8
_DIGITS = re.compile(r"\d+")
_NOT_NEEDED = ("output", "reply", "tool_calls", "usage", "attributes", "spanEvents", "resource")


@dataclass(eq=False, slots=True)
class SurveyedCall:
    row: int
    # Its event, without its reply.
    event: EventData
    exchange: Exchange
    is_whole: bool
    ends: Ends
    # The numbers of its opening system messages.
    prompt: Sequence[int]
    # By name, the events that hold its tools and its parameters.
    settings: dict[str, EventData]
    # Rows of its reply that began before it ended.
    early_rows: list[int] = field(default_factory=list)
    follows_steps: bool = False

    @property
    def has_new_messages(self) -> bool:
        """Whether its input is, uncut, what was added to a conversation that the provider held."""
        return self.exchange.is_continuation and self.event.get("inputCut") is not True

    @property
    def names(self) -> set[str]:
        return names_in(self.event)


@dataclass
class Plan:
    # The call whose input is resumed. With none, all is rebuilt from the steps.
    base: SurveyedCall | None = None
    # The main conversation's calls: those from `base` to the cut, the last of all by then, and the next after `base`.
    later: list[SurveyedCall] = field(default_factory=list)
    last: SurveyedCall | None = None
    following: SurveyedCall | None = None
    settings: dict[str, EventData] = field(default_factory=dict)
    # Rows that began before `base` and are needed all the same.
    early_rows: set[int] = field(default_factory=set)
    # The side calls' rows, and the ids by which other events name them.
    side_rows: set[int] = field(default_factory=set)
    side_names: set[str] = field(default_factory=set)
    # The ids that only failed steps have.
    failed: set[str] = field(default_factory=set)
    gaps: Counter[str] = field(default_factory=Counter)

    @property
    def upcoming(self) -> SurveyedCall | None:
        """The conversation's first call, if the cut is before it."""
        return None if self.last else self.following


def names_in(event: EventData) -> set[str]:
    """The ids of the model call that an event is, or was read from."""
    return {f"{name}:{as_text(value)}" for name in ("callId", "spanId") if (value := plain(event).get(name))}


class Middle(NamedTuple):
    """The part of a long run that is not studied: after one position, and up to another."""

    after: Position
    until: Position


def middle_of(calls: Iterable[Position]) -> Middle | None:
    """`calls` are where the main agent's model calls have their events, in order and up to the cut."""
    remaining = iter(calls)
    opening, latest = list(islice(remaining, _OPENING_EVENTS)), deque(remaining, _LATEST_EVENTS)
    return Middle(opening[-1], latest[0]) if len(latest) == _LATEST_EVENTS else None


class Survey:
    def __init__(self, pool: Pool, lane: int, cut: Position) -> None:
        self._pool, self._lane, self._cut = pool, lane, cut
        self._sketcher = Sketcher(pool)
        self._calls: list[SurveyedCall] = []
        self._by_id: dict[str, SurveyedCall] = {}
        self._early_rows: dict[str, list[int]] = {}
        self._holders: dict[str, dict[str, EventData]] = {name: {} for name in SETTINGS}
        self._prompts: deque[int] = deque(maxlen=_PROMPTS_KEPT)
        self._system_row: set[int] = set()
        # The latest call that asked for a tool.
        self._asker: SurveyedCall | None = None
        # Whether any step has come, and any that names no model call.
        self._has_steps = self._has_loose_steps = False
        # By id, which a log may use for several steps.
        self._has_failed: dict[str, bool] = {}

    def plan(self, rows: Iterable[Row], middle: Middle | None) -> Plan:
        """`rows` are the run's, past the cut too. They need no terminal output and no long values."""
        ahead = 0
        for row in rows:
            if middle and middle.after < row.first <= middle.until:
                self._pass_over(row)
            elif row.events and row.place.kind == MODEL:
                self._take_call(row)
                if (ahead := ahead + (row.first > self._cut and row.place.lane == self._lane)) > _CALLS_AHEAD:
                    break
            elif row.events and row.place.lane == self._lane:
                self._take_other(row)
        known = [call.exchange for call in self._calls if call.exchange.latest]
        main = main_calls(known)
        if self._has_loose_steps and all(
            each.sounds_aside and not (each.is_kept or each.calls or each.is_prompted) for each in main
        ):
            # The agent's own calls were not recorded with their inputs.
            main = set()
        return self._plan({call for call in self._calls if call.exchange.latest and call.exchange not in main})

    def _plan(self, side: set[SurveyedCall]) -> Plan:
        plan = Plan(early_rows=self._system_row, failed={name for name, has in self._has_failed.items() if has})
        for call in self._calls:
            is_reached = call.exchange.at <= self._cut
            if call in side:
                plan.side_rows.add(call.row)
                plan.side_names |= call.names
                plan.gaps["side"] += is_reached
            elif is_reached:
                self._reach(plan, call)
            elif not plan.later:
                plan.following = plan.following or call
        if plan.base:
            plan.early_rows |= set(plan.base.early_rows)
            plan.following = plan.following if plan.following and plan.following.is_whole else None
        if plan.upcoming:
            plan.settings = plan.upcoming.settings
        used = [plan.upcoming] if plan.upcoming else plan.later
        plan.gaps["input cut"] = sum(call.event.get("inputCut") is True for call in used)
        plan.gaps["unsent"] = sum(not call.has_new_messages for call in plan.later) if plan.base else 0
        return plan

    def _reach(self, plan: Plan, call: SurveyedCall) -> None:
        exchange, last = call.exchange, plan.last
        if call.is_whole:
            is_alone = exchange.parent is None and len(exchange.latest) == 1
            is_afresh = is_alone and last is not None and last.exchange.first not in (None, exchange.first)
            plan.base, plan.later, plan.gaps = call, [], Counter(afresh=int(is_afresh))
        else:
            plan.later.append(call)
        # Some logs give them with an agent's first call only.
        is_other_agent = last and exchange.agent and last.exchange.agent and exchange.agent != last.exchange.agent
        plan.settings = (
            call.settings if is_other_agent and not exchange.is_continuation else plan.settings | call.settings
        )
        plan.last = call

    def _pass_over(self, row: Row) -> None:
        """A later call may refer to its input."""
        if row.events and row.place.kind == MODEL:
            event = merge(row.events)
            self._sketcher.ends_of(event)
            self._settings_of(event)

    def _take_call(self, row: Row) -> None:
        whole_event = merge(row.events)
        event = whole_event.copy()
        for name in _NOT_NEEDED:
            plain(event).pop(name, None)
        ends, settings = self._sketcher.ends_of(event), self._settings_of(event)
        if row.place.lane != self._lane:
            return
        head = self._sketcher.sketches(ends.head)
        count = next((at for at, each in enumerate(head) if each.role != SYSTEM), len(head))
        exchange = Exchange(row.first, as_text(event.get("model")), prompt=head[0] if count else None)
        exchange.first = head[count] if count < len(head) else None
        is_cut = event.get("inputCut") is True
        if exchange.prompt or not is_cut:
            exchange.latest = [each for each in self._sketcher.sketches(ends.tail) if each.role != SYSTEM] or head[:1]
        if exchange.latest:
            self._describe(exchange, event, settings)
        reply = reply_in_event(whole_event)
        self._note_reply(exchange, reply.text)
        exchange.calls = marks_of(reply.calls)
        is_whole = bool(ends.length) and ends.is_whole and not (is_cut or exchange.is_continuation)
        call_id = as_text(event.get("callId"))
        call = SurveyedCall(row.place.row, event, exchange, is_whole, ends, ends.head[:count], settings)
        call.early_rows, call.follows_steps = self._early_rows.pop(call_id, []), self._has_steps
        self._calls.append(call)
        self._by_id[call_id] = call
        self._asker = call if exchange.calls else self._asker

    def _describe(self, exchange: Exchange, event: EventData, settings: dict[str, EventData]) -> None:
        given: Record = {name: self._pool.setting(holder, name) for name, holder in settings.items()}
        parameters = read_parameters(given.get(PARAMETERS))
        opening = exchange.prompt.opening if exchange.prompt else exchange.first.opening[:40] if exchange.first else ""
        exchange.agent = _DIGITS.sub("0", opening.partition("\n")[0])
        exchange.is_prompted = exchange.latest[-1].mark in self._prompts
        exchange.tools_offered = sum(1 for _ in read_definitions(given.get(TOOLS)))
        choice = tool_choice_in(parameters)
        exchange.is_tool_forced = bool(choice.name) or (choice.mode == "required" and exchange.tools_offered == 1)
        # No API takes a result whose call it has not seen.
        starts_with_result = exchange.first is not None and exchange.first.has_results
        exchange.is_continuation = starts_with_result or any(map(continues_at_provider, (parameters, plain(event))))

    def _settings_of(self, event: EventData) -> dict[str, EventData]:
        found = {}
        for name, holders in self._holders.items():
            if name in event or name in as_dict(event.get("settingRanges")):
                holder = {key: plain(event)[key] for key in (name, "settingRanges") if key in event}
                found[name] = holders[as_text(event.get("callId"))] = cast(EventData, holder)
            elif (earlier := as_text(plain(event).get(same_as(name)))) and earlier in holders:
                found[name] = holders[earlier]
        return found

    def _take_other(self, row: Row) -> None:
        event, kind = row.events[-1], row.place.kind
        call_id = next((as_text(each["callId"]) for each in row.events if each.get("callId")), "")
        latest = self._calls[-1] if self._calls else None
        if call_id and call_id not in self._by_id and kind != RowKind.USER:
            self._early_rows.setdefault(call_id, []).append(row.place.row)
        elif kind == RowKind.USER and not names_in(event):
            self._prompts.append(mark_of(chat_text(event)))
        elif kind == RowKind.SYSTEM and not (self._system_row or self._calls or self._prompts or row.place.folded):
            self._system_row = {row.place.row}
        elif kind == RowKind.ASSISTANT and (call := self._by_id[call_id] if call_id else latest):
            self._note_reply(call.exchange, chat_text(event))
        elif is_own_step(row):
            self._has_steps = True
            self._has_loose_steps |= not call_id
            step = merge(row.events)
            if step_id := as_text(step.get("actionId")):
                self._has_failed[step_id] = self._has_failed.get(step_id, True) and step["status"] == ERROR
            is_awaited = self._asker is not None and self._asker.exchange.steps_end is None
            if call := self._by_id[call_id] if call_id else self._asker if is_awaited else latest:
                self._note_step(call.exchange, row, step, is_asked=bool(call_id))

    @staticmethod
    def _note_reply(exchange: Exchange, text: str) -> None:
        if not exchange.reply:
            exchange.reply, exchange.reply_length = text.strip()[:100], len(text)

    @staticmethod
    def _note_step(exchange: Exchange, row: Row, step: EventData, is_asked: bool) -> None:
        # Where the reply was recorded with no call, a step that follows it may be any call's.
        if is_asked or not exchange.reply:
            exchange.calls |= marks_of([asked_in(row, step)])
        exchange.steps_end = max(exchange.steps_end or (0, 0), row.ended or NEVER)
        exchange.has_finished_step |= row.ended is not None
