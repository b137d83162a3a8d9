"""Gathers a run's events into the turns of a conversation, in no provider's form yet."""

from collections import Counter
from collections.abc import Iterable, Iterator

from runreel.analysis.calls import MODEL, merge
from runreel.analysis.rows import Row
from runreel.analysis.text import chat_text, current_revisions
from runreel.analysis.tool_details import ToolDetails
from runreel.analysis.turns import NO_RESULT, AnsweredCall, Turn, turns_in
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, USER
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData, Position, pieces_of
from runreel.schema.statuses import OPEN
from runreel.schema.values import Json, as_records, as_text, first_of

# OpenAI's limit on the calls in one message.
_MOST_CALLS = 128
_NEVER: Position = (2**63, 0)


class Conversation:
    def __init__(self, rows: Iterable[Row], sent: list[Json], prompt: str = "") -> None:
        """`rows` are the main agent's, in the order in which they began, up to the cut.

        `sent` is the whole input of its first model call, and `prompt` a system prompt for when that has none.
        """
        # Known once the first turn has been given out.
        self.system = ""
        self.gaps: Counter[str] = Counter(missing=sent.count(None))
        self._rows = rows
        self._prompt = system_prompt_in(sent) or prompt
        self._sent = turns_in(sent)
        # Those not given out yet.
        self._turns: list[Turn] = []
        self._preamble: list[str] = []
        self._reply: Json = None
        self._group: tuple[Json, Position] = (None, (0, 0))

    def turns(self) -> Iterator[Turn]:
        """Each as soon as no later row can change it, so that a long run is never in memory whole."""
        for row in self._rows:
            self._take(row)
            # At least every other turn is the model's, so past this many `_inherit` would replace none.
            if len(self._turns) > 2 * len(self._sent) + 1:
                self._settle_opening()
                *finished, last = self._turns
                self._turns = [last]
                yield from finished
        self._settle_opening()
        yield from self._turns

    def _settle_opening(self) -> None:
        # A slash command, or the summary of an earlier session, can be all the task there was.
        if (preamble := "\n\n".join(self._preamble).strip()) and not (self._turns and self._turns[0].role == USER):
            self._turns.insert(0, Turn(USER, preamble))
        self.system = self.system or self._prompt
        self._preamble, self._sent = [], []

    def _take(self, row: Row) -> None:
        if not row.events:
            return
        last, kind = row.events[-1], row.place.kind
        if kind in (RowKind.USER, RowKind.ASSISTANT):
            self._note_gaps(last)
            self._say(USER if kind == RowKind.USER else ASSISTANT, _words(row.events))
        elif kind == RowKind.SYSTEM:
            text = chat_text(last)
            if not (self._turns or self.system or row.place.folded or text.startswith("/")):
                self.system = text
            elif not self._turns:
                self._preamble.append(text)
        elif kind == MODEL:
            if self._reply is None:
                self._inherit()
            self._reply = row.place.row
            self.system = self.system or self._prompt
            self._say(ASSISTANT, text_of(merge(row.events).get("output")))
        elif any(event["type"] == EventType.TOOL_USED for event in row.events):
            self._call(row)

    def _inherit(self) -> None:
        """A run that was itself resumed has its earlier turns only in what its first model call was sent."""
        if sum(turn.role == ASSISTANT for turn in self._sent) > sum(turn.role == ASSISTANT for turn in self._turns):
            self._turns = self._sent
        self._sent = []

    def _say(self, role: str, text: str) -> None:
        last = self._turns[-1] if self._turns else None
        if not text.strip():
            return
        if last and last.role == role and not (last.calls or last.is_full):
            # A reply is often recorded twice: as the model's output, and as chat.
            if role == USER or not last.text.endswith(text.strip()):
                last.text += f"\n\n{text.strip()}"
        else:
            self._turns.append(Turn(role, text.strip()))

    def _call(self, row: Row) -> None:
        event = merge(row.events)
        self._note_gaps(event)
        reply = first_of(event, "callId", "step") or self._reply
        last = self._turns[-1] if self._turns else None
        group_reply, group_first_result = self._group
        # Calls are parallel if one reply asked for them or, where that is not recorded, if none had ended yet.
        is_parallel = (reply is not None and reply == group_reply) or row.first < group_first_result
        has_room = last and len(last.calls) < _MOST_CALLS and not last.is_full
        if not (last and has_room and last.role == ASSISTANT and (not last.calls or is_parallel)):
            self._turns.append(last := Turn(ASSISTANT, ""))
        ended = row.ended or _NEVER
        self._group = (reply, min(ended, group_first_result) if last.calls else ended)
        if "arguments" not in event:
            self.gaps["arguments"] += 1
        name = as_text(first_of(event, "sourceTool", "toolName", "tool"))
        is_error = event["status"] in ("error", *OPEN)
        last.calls.append(
            AnsweredCall(
                as_text(event.get("actionId")), name, event.get("arguments"), self._result(event, row), is_error
            )
        )

    def _result(self, event: EventData, row: Row) -> str:
        if event["status"] in OPEN:
            streamed = self._streamed(row)
            return f"{NO_RESULT}\n\nIts output so far:\n{streamed}" if streamed else NO_RESULT
        text = (
            as_text(event.get("result"))
            or ToolDetails(event).output
            or self._streamed(row)
            or as_text(first_of(event, "feedback", "detail"))
        )
        error = ToolDetails(event).error
        text = "\n".join(filter(None, (text, "" if error in text else error)))
        if not text and "result" not in event:
            self.gaps["result"] += 1
        return text if text.strip() else "(no output)"

    def _streamed(self, row: Row) -> str:
        if row.is_output_cut:
            self.gaps["cut"] += 1
        return without_escape_codes(row.output)

    def _note_gaps(self, event: EventData) -> None:
        fields = {"media": ("attachments", "screenshot"), "cut": ("longValues", "cut"), "hidden": ("hidden",)}
        self.gaps.update(gap for gap, names in fields.items() if first_of(event, *names))


def system_prompt_in(messages: Json) -> str:
    return text_of([message for message in as_records(messages) if message.get("role") == SYSTEM])


def _words(events: list[EventData]) -> str:
    if events[-1]["type"] != EventType.CHAT_DELTA:
        return chat_text(events[-1])
    pieces = (piece for event in current_revisions(events) for piece in pieces_of(event))
    return "".join(holder[field] for _, holder, field in pieces if field == "content")
