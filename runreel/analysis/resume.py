"""The messages from which a model can carry on, in OpenAI's or Anthropic's form."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from runreel.analysis.calls import MODEL, merge
from runreel.analysis.conversation import Conversation, system_prompt_in
from runreel.analysis.model_inputs import whole_input
from runreel.analysis.pairing import Placement
from runreel.analysis.rows import Row
from runreel.analysis.turns import NO_RESULT, AnsweredCall, Turn, messages_of
from runreel.errors import InvalidInput
from runreel.messages import anthropic, openai_chat
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Message, Text
from runreel.redaction import masks_in
from runreel.schema.events import EventData
from runreel.schema.values import Record, as_list, strings_in

FORMATS = ("openai", "anthropic")
CONTINUE = "Continue from here."
_NO_TASK = "(The task was not recorded.)"
_NOT_ALLOWED = re.compile(r"[^a-zA-Z0-9_-]")
_LONGEST_ID = 40
_GAPS = {
    "unanswered": "Calls with no result, each closed with a note",
    "arguments": "Calls whose arguments were not recorded",
    "result": "Calls whose result was not recorded",
    "retried": "Other calls of the same reply that are left out too, and may be made again",
    "media": "Messages and results whose images or files are left out",
    "cut": "Messages and results that are cut short",
    "missing": "Messages of the first model call's input that were not recorded",
    "hidden": "Steps whose content this link hides",
}


@dataclass
class Resumption:
    messages: list[Record]
    warnings: list[str]
    # Anthropic takes the system prompt beside the messages. In OpenAI's form it is the first of them.
    system: str | None = None


class Resumer:
    """Gives the messages one at a time. `warnings` and `system` are complete after the last."""

    def __init__(self, conversation: Conversation, format: str, closing: str | None, retry: bool) -> None:
        """`closing` is a last message from the user.

        With `retry`, the model's last reply and its calls are left out, so that it takes that step again.
        """
        if format not in FORMATS:
            raise InvalidInput(f"`format` must be one of {', '.join(FORMATS)}.")
        self._conversation, self._format, self._closing, self._retry = conversation, format, closing, retry
        self._masks: Counter[str] = Counter()
        self._unanswered = 0
        self._lacks_task = False
        self._call_ids: set[str] = set()

    @property
    def system(self) -> str | None:
        return self._conversation.system or None if self._format == "anthropic" else None

    @property
    def warnings(self) -> list[str]:
        gaps = {**self._conversation.gaps, "unanswered": self._unanswered}
        warnings = [f"{_GAPS[gap]}: {count}." for gap, count in gaps.items() if count]
        if masks := masks_in(self._conversation.system) + self._masks:
            counts = ", ".join(f"{count} {kind}" for kind, count in masks.items())
            warnings.append(f"Masked in these messages: {counts}.")
        if self._lacks_task:
            warnings.append("The task was not recorded before this point, so a note stands in for it.")
        return warnings

    def messages(self) -> Iterator[Record]:
        recorded = self._recorded_turns()
        opening = [first] if (first := next(recorded, None)) else []
        if first is None or first.role != USER:
            opening.insert(0, Turn(USER, _NO_TASK))
            self._lacks_task = True
        turns = chain(opening, recorded, [Turn(USER, self._closing)] if self._closing else [])
        if self._format == "anthropic":
            for messages in _joinable(turns):
                yield from anthropic.write_messages(messages)
            return
        yield from openai_chat.write_messages([Message(SYSTEM, [Text(self._conversation.system)])])
        for turn in turns:
            yield from openai_chat.write_messages(messages_of(turn))

    def _recorded_turns(self) -> Iterator[Turn]:
        for turn, following in pairwise(chain(self._conversation.turns(), [None])):
            assert turn
            if self._retry and following is None and turn.role == ASSISTANT:
                self._conversation.gaps["retried"] = max(0, len(turn.calls) - 1)
                return
            for text in strings_in([turn.text, *([call.arguments, call.result] for call in turn.calls)]):
                if "[REDACTED:" in text:
                    self._masks += masks_in(text)
            for call in turn.calls:
                self._unanswered += call.result.startswith(NO_RESULT)
                self._make_names_acceptable(call)
            yield turn

    def _make_names_acceptable(self, call: AnsweredCall) -> None:
        """Recorded ids are kept where both APIs would take them, but logs reuse ids and leave them out."""
        if not 0 < len(call.id) <= _LONGEST_ID or _NOT_ALLOWED.search(call.id) or call.id in self._call_ids:
            call.id = f"call_{len(self._call_ids) + 1}"
        while call.id in self._call_ids:
            call.id += "_"
        self._call_ids.add(call.id)
        call.name = _NOT_ALLOWED.sub("_", call.name)[:64] or "tool"


def _joinable(turns: Iterable[Turn]) -> Iterator[list[Message]]:
    """The turns' messages, in groups that Anthropic's form does not join across. Results count as the user's."""
    group: list[Message] = []
    for turn, following in pairwise(chain(turns, [None])):
        assert turn
        group += messages_of(turn)
        if following is None or following.role != (USER if turn.calls else turn.role) or turn.is_full:
            yield group
            group = []


def resume(
    entries: Iterable[tuple[EventData, Placement]],
    format: str = "openai",
    closing: str | None = None,
    retry: bool = False,
) -> Resumption:
    """All at once. `entries` are a run's events in replay order, up to the cut."""
    rows: dict[int, Row] = {}
    for count, (event, place) in enumerate(entries):
        rows.setdefault(place.row, Row(place, (count, 0))).add(event, place, (count, 0))
    resumer = Resumer(_conversation_of(list(rows.values())), format, closing, retry)
    return Resumption(list(resumer.messages()), resumer.warnings, resumer.system)


def _conversation_of(rows: list[Row]) -> Conversation:
    lanes = defaultdict(list)
    for row in rows:
        lanes[row.place.lane].append(row)
    # A subagent's own log has no other agent in it.
    main = lanes.get(0) or next(iter(lanes.values()), [])
    if not (calls := [row for row in main if row.place.kind == MODEL]):
        return Conversation(main, [])
    earlier = (merge(row.events) for row in reversed(rows) if row.place.kind == MODEL and row.first < calls[0].first)
    sent, _ = whole_input(merge(calls[0].events), earlier, lambda call: as_list(call.get("messages")))
    prompts = (system_prompt_in(merge(row.events).get("messages")) for row in calls)
    return Conversation(main, sent, next(filter(None, prompts), ""))
