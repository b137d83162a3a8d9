"""Rebuilds the turns of a conversation from a run's steps and messages, in no provider's form yet."""

from collections import Counter
from collections.abc import Iterable, Iterator

from runreel.analysis.calls import ERROR, MODEL, RUNNING, WAITING, merge
from runreel.analysis.resuming.input_sketches import mark_of
from runreel.analysis.resuming.replies import asked_in, is_own_step, is_step, reply_in_event, with_whole_replies
from runreel.analysis.resuming.survey import Plan, names_in
from runreel.analysis.resuming.turns import NO_RESULT, Turn, answer, turn_of
from runreel.analysis.rows import NEVER, Row
from runreel.analysis.text import chat_text, standing_deltas
from runreel.analysis.tool_details import ToolDetails
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Text, ToolCall, ToolResult, arguments_object
from runreel.messages.sent import compact_text
from runreel.schema.ansi import moves_cursor, on_screen
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData, Position, pieces_of
from runreel.schema.statuses import OPEN
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, as_text, first_of

NO_OUTPUT = "(no output)"
NOT_APPROVED = "This call was waiting for approval, and has not been run."
# OpenAI's limit on the calls in one message.
_MOST_CALLS = 128
# How many turns may come between a reply and the steps that it asked for.
_TURNS_HELD = 8
_GAP_BY_FIELD = {"attachments": "media", "screenshot": "media", "longValues": "cut", "cut": "cut", "hidden": "hidden"}


class Conversation:
    def __init__(self, plan: Plan, gaps: Counter[str], continued: dict[int, Iterable[Message]]) -> None:
        """`continued` has, by row, the new messages of each call whose earlier ones the provider held."""
        # From a system message before the first turn. Known once that turn has been given out.
        self.system = ""
        self._plan, self._gaps, self._continued = plan, gaps, continued
        # Those not given out yet.
        self._turns: list[Turn] = []
        self._preamble: list[str] = []
        self._reply: Json = None
        # The reply that the last turn is, and when its first result came.
        self._group: tuple[Json, Position] = (None, (0, 0))
        # The latest reply's calls for which no step has been seen.
        self._asked: list[ToolCall] = []

    def turns(self, rows: Iterable[Row]) -> Iterator[Turn]:
        """`rows` are the main agent's, in the order in which they began, up to the cut.

        Each turn comes as soon as no later row can change it, so that a long run is never in memory whole.
        """
        for row in with_whole_replies(row for row in rows if row.events and not self._is_aside(row)):
            self._take(row)
            if self._turns and not self._turns[-1].began:
                self._turns[-1].began = row.first
            if len(self._turns) > _TURNS_HELD:
                self._settle_opening()
                yield self._turns.pop(0)
        self._settle_opening()
        yield from self._turns

    def _settle_opening(self) -> None:
        # A slash command, or the summary of an earlier session, can be all the task there was.
        preamble, self._preamble = "\n\n".join(self._preamble).strip(), []
        if preamble and not self._plan.base and not (self._turns and self._turns[0].role == USER):
            self._turns.insert(0, turn_of(USER, preamble))

    def _is_aside(self, row: Row) -> bool:
        plan, first = self._plan, row.events[0]
        if not (plan.base or plan.side_rows):
            return False
        if row.place.kind != RowKind.USER:
            return row.place.row in plan.side_rows or not plan.side_names.isdisjoint(names_in(first))
        if plan.side_names.isdisjoint(names_in(first)):
            return plan.base is not None and not plan.base.names.isdisjoint(names_in(first))
        # A router is the first to be sent the user's own prompt.
        mark, next_call = mark_of(chat_text(first)), next(iter(plan.later), plan.following)
        is_next = next_call is not None and any(each.mark == mark for each in next_call.exchange.latest[-1:])
        return not is_next

    def _take(self, row: Row) -> None:
        last, kind = row.events[-1], row.place.kind
        if kind in (RowKind.USER, RowKind.ASSISTANT):
            self._note_gaps(last)
            self._say(USER if kind == RowKind.USER else ASSISTANT, _words(row.events), last.get("callId"))
        elif kind == RowKind.SYSTEM:
            text = chat_text(last)
            if not (self._turns or self.system or row.place.folded or text.startswith("/")):
                self.system = text
            elif not self._turns:
                self._preamble.append(text)
        elif kind == MODEL:
            self._take_input(self._continued.get(row.place.row, ()))
            self._take_reply(row)
        elif is_own_step(row):
            self._take_step(row)
        elif is_step(row):
            self._gaps["provider"] += 1

    def _take_input(self, messages: Iterable[Message]) -> None:
        """What was really sent takes the place of what the steps say."""
        calls = next((turn.calls for turn in reversed(self._turns) if turn.role == ASSISTANT), [])
        for message in messages:
            for result in message.results:
                for call in (call for call in calls if call.id == result.call_id):
                    call.result = None
                self._gaps["orphans"] += not answer(calls, result)
            parts = [part for part in message.parts if type(part) is not ToolResult or part.provider_only]
            last = self._turns[-1] if self._turns else None
            is_said = last is not None and last.role == message.role and message.text.strip() in last.text
            if parts and message.role != SYSTEM and not (message.text and is_said):
                self._turns.append(Turn(ASSISTANT if message.role == ASSISTANT else USER, parts))

    def _take_reply(self, row: Row) -> None:
        event = merge(row.events)
        self._reply = event.get("callId") or row.place.row
        self._gaps["cut"] += bool(first_of(event, "longValues", "cut"))
        reply = reply_in_event(event)
        self._asked = reply.calls
        if all(type(part) is Text for part in reply.parts):
            self._say(ASSISTANT, reply.text, self._reply)
            return
        last = self._turns[-1] if self._turns else None
        if last and last.role == ASSISTANT and not last.calls and last.text == reply.text.strip() != "":
            self._turns.pop()
        self._turns.append(Turn(ASSISTANT, reply.parts))
        self._group = (self._reply, (0, 0))

    def _say(self, role: str, text: str, reply: Json) -> None:
        last = self._turns[-1] if self._turns else None
        if not (text := text.strip()):
            return
        is_same_reply = bool(reply and reply == self._group[0]) or bool(last and last.calls == self._asked)
        if not (last and last.role == role and (is_same_reply or not last.calls) and not last.is_full):
            self._turns.append(turn_of(role, text))
        # A reply is often recorded twice: as the model's output, and as chat.
        elif role == USER or not last.text.strip().endswith(text):
            at = next((at for at, part in enumerate(last.parts) if type(part) is ToolCall), len(last.parts))
            if at and type(words := last.parts[at - 1]) is Text and not words.source:
                words.text += f"\n\n{text}"
            else:
                last.parts.insert(at, Text(text))

    def _take_step(self, row: Row) -> None:
        event = merge(row.events)
        call = asked_in(row, event)
        self._note_gaps(event)
        call.result = ToolResult(call.id, self._result(event, row), event["status"] in (ERROR, *OPEN))
        if asked := self._take_asked(call):
            asked.result = call.result
            return
        reply = first_of(event, "callId", "step") or self._reply
        last = self._turns[-1] if self._turns else None
        group_reply, group_first_result = self._group
        calls = last.calls if last else []
        # Calls are parallel if one reply asked for them or, where that is not recorded, if none had ended yet.
        is_parallel = (reply is not None and reply == group_reply) or row.first < group_first_result
        has_room = last and len(calls) < _MOST_CALLS and not last.is_full
        if not (last and has_room and last.role == ASSISTANT and (not calls or is_parallel)):
            self._turns.append(last := Turn(ASSISTANT, []))
        ended = row.ended or NEVER
        self._group = (reply, min(ended, group_first_result) if last.calls else ended)
        self._gaps["arguments"] += "arguments" not in event
        last.parts.append(call)

    def _take_asked(self, step: ToolCall) -> ToolCall | None:
        """The call of the latest reply that a step carries out. An agent may give it an id or a name of its own."""

        def likeness(call: ToolCall) -> tuple[bool, bool, bool]:
            arguments = arguments_object(call.arguments)
            return call.id == step.id != "", call.name == step.name, arguments == arguments_object(step.arguments) != {}

        if not self._asked or not any(likeness(best := max(self._asked, key=likeness))):
            return None
        self._asked = [call for call in self._asked if call is not best]
        return best

    def _result(self, event: EventData, row: Row) -> str:
        if event["status"] == WAITING:
            return NOT_APPROVED
        if event["status"] == RUNNING:
            streamed = self._streamed(row)
            return f"{NO_RESULT}\n\nIts output so far:\n{streamed}" if streamed else NO_RESULT
        details = ToolDetails(event)
        text = (
            (compact_text if "spanId" in event else as_text)(event.get("result"))
            or details.output
            or self._streamed(row)
            or as_text(first_of(event, "feedback", "detail"))
        )
        error = details.error
        is_told = error in text or error == as_text(event.get("result"))
        text = "\n".join(filter(None, (text, "" if is_told else error)))
        if row.place.kind == ToolKind.TERMINAL and moves_cursor(text):
            text = on_screen(text)
        self._gaps["result"] += not text and "result" not in event
        return text if text.strip() else NO_OUTPUT

    def _streamed(self, row: Row) -> str:
        self._gaps["cut"] += row.is_output_cut
        return on_screen(row.output)

    def _note_gaps(self, event: EventData) -> None:
        for gap in {_GAP_BY_FIELD[name] for name in _GAP_BY_FIELD.keys() & event.keys() if first_of(event, name)}:
            self._gaps[gap] += 1


def _words(events: list[EventData]) -> str:
    if events[-1]["type"] != EventType.CHAT_DELTA:
        return chat_text(events[-1])
    pieces = (piece for event in standing_deltas(events) for piece in pieces_of(event))
    return "".join(holder[field] for _, holder, field in pieces if field == "content")
