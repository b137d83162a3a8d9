"""Gathers a run's events into the turns of a conversation, in no provider's form yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from runreel.analysis.calls import MODEL, RUNNING, merge
from runreel.analysis.pairing import CHUNK, Placement
from runreel.analysis.text import chat_text, current_revisions, streamed_output
from runreel.analysis.tool_details import ToolDetails
from runreel.analysis.turns import NO_RESULT, AnsweredCall, Turn, turns_in
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, USER
from runreel.redaction import masks_in
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData, pieces_of
from runreel.schema.values import Json, as_records, as_text, first_of, strings_in

# OpenAI's limit on the calls in one message.
_MOST_CALLS = 128


@dataclass
class _Row:
    place: Placement
    first: int
    events: list[EventData] = field(default_factory=list)
    # Where its result came, counted in events.
    ended: float = float("inf")


class Conversation:
    def __init__(self, entries: Iterable[tuple[EventData, Placement]]) -> None:
        """`entries` are in replay order, up to the cut."""
        self.system = ""
        self.turns: list[Turn] = []
        self.gaps: Counter[str] = Counter()
        self._preamble: list[str] = []
        self._reply: Json = None
        self._group: tuple[Json, float] = (None, 0)
        for row in _rows_of_main_agent(entries):
            self._take(row)
        # A slash command, or the summary of an earlier session, can be all the task there was.
        if (preamble := "\n\n".join(self._preamble).strip()) and not (self.turns and self.turns[0].role == USER):
            self.turns.insert(0, Turn(USER, preamble))

    @property
    def masks(self) -> Counter[str]:
        texts = [self.system, *(turn.text for turn in self.turns)]
        texts += [
            text for turn in self.turns for call in turn.calls for text in strings_in([call.arguments, call.result])
        ]
        return sum((masks_in(text) for text in texts if "[REDACTED:" in text), Counter())

    def _take(self, row: _Row) -> None:
        last, kind = row.events[-1], row.place.kind
        if kind in (RowKind.USER, RowKind.ASSISTANT):
            self._note_gaps(last)
            self._say(USER if kind == RowKind.USER else ASSISTANT, _words(row.events))
        elif kind == RowKind.SYSTEM:
            text = chat_text(last)
            if not (self.turns or self.system or row.place.folded or text.startswith("/")):
                self.system = text
            elif not self.turns:
                self._preamble.append(text)
        elif kind == MODEL:
            call = merge(row.events)
            if self._reply is None:
                self._inherit(turns_in(call.get("messages")))
            self._reply = row.place.row
            prompts = (message for message in as_records(call.get("messages")) if message.get("role") == SYSTEM)
            self.system = self.system or text_of(list(prompts))
            self._say(ASSISTANT, text_of(call.get("output")))
        elif any(event["type"] == EventType.TOOL_USED for event in row.events):
            self._call(row)

    def _inherit(self, sent: list[Turn]) -> None:
        """A run that was itself resumed has its earlier turns only in what its first model call was sent."""
        if sum(turn.role == ASSISTANT for turn in sent) > sum(turn.role == ASSISTANT for turn in self.turns):
            self.turns = sent

    def _say(self, role: str, text: str) -> None:
        last = self.turns[-1] if self.turns else None
        if not text.strip():
            return
        if last and last.role == role and not last.calls:
            # A reply is often recorded twice: as the model's output, and as chat.
            if role == USER or not last.text.endswith(text.strip()):
                last.text += f"\n\n{text.strip()}"
        else:
            self.turns.append(Turn(role, text.strip()))

    def _call(self, row: _Row) -> None:
        event = merge(row.events)
        self._note_gaps(event)
        reply = first_of(event, "callId", "step") or self._reply
        last = self.turns[-1] if self.turns else None
        group_reply, group_first_result = self._group
        # Calls are parallel if one reply asked for them or, where that is not recorded, if none had ended yet.
        is_parallel = (reply is not None and reply == group_reply) or row.first < group_first_result
        if not (last and last.role == ASSISTANT and (not last.calls or is_parallel) and len(last.calls) < _MOST_CALLS):
            self.turns.append(last := Turn(ASSISTANT, ""))
        self._group = (reply, min(row.ended, group_first_result) if last.calls else row.ended)
        if "arguments" not in event:
            self.gaps["arguments"] += 1
        name = as_text(first_of(event, "sourceTool", "toolName", "tool"))
        is_error = event["status"] in ("error", RUNNING)
        last.calls.append(
            AnsweredCall(
                as_text(event.get("actionId")), name, event.get("arguments"), self._result(event, row), is_error
            )
        )

    def _result(self, event: EventData, row: _Row) -> str:
        streamed = without_escape_codes(streamed_output(row.events))
        if event["status"] == RUNNING:
            return f"{NO_RESULT}\n\nIts output so far:\n{streamed}" if streamed else NO_RESULT
        text = (
            as_text(event.get("result"))
            or ToolDetails(event).output
            or streamed
            or as_text(first_of(event, "feedback", "detail"))
        )
        error = ToolDetails(event).error
        text = "\n".join(filter(None, (text, "" if error in text else error)))
        if not text and "result" not in event:
            self.gaps["result"] += 1
        return text if text.strip() else "(no output)"

    def _note_gaps(self, event: EventData) -> None:
        fields = {"media": ("attachments", "screenshot"), "cut": ("longValues", "cut"), "hidden": ("hidden",)}
        self.gaps.update(gap for gap, names in fields.items() if first_of(event, *names))


def _rows_of_main_agent(entries: Iterable[tuple[EventData, Placement]]) -> list[_Row]:
    rows: dict[int, _Row] = {}
    for count, (event, place) in enumerate(entries):
        row = rows.setdefault(place.row, _Row(place, count))
        row.events.append(event)
        if place.phase != CHUNK:
            row.place = place._replace(lane=place.lane or row.place.lane)
        if place.phase not in (CHUNK, RUNNING):
            row.ended = min(row.ended, count)
    lanes = defaultdict(list)
    for row in rows.values():
        lanes[row.place.lane].append(row)
    # A subagent's own log has no other agent in it.
    return lanes.get(0) or next(iter(lanes.values()), [])


def _words(events: list[EventData]) -> str:
    if events[-1]["type"] != EventType.CHAT_DELTA:
        return chat_text(events[-1])
    pieces = (piece for event in current_revisions(events) for piece in pieces_of(event))
    return "".join(holder[field] for _, holder, field in pieces if field == "content")
