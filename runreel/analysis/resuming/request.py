"""The request with which a model can carry on: messages, tools and parameters, in one API's form."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from runreel.analysis.model_inputs import PARAMETERS, TOOLS
from runreel.analysis.resuming.conversation import NOT_APPROVED
from runreel.analysis.resuming.history import History, Recording
from runreel.analysis.resuming.turns import NO_RESULT, Turn, messages_of, turn_of
from runreel.messages import gemini
from runreel.messages.definitions import declared_together, read_definitions
from runreel.messages.forms import FORMS, form_named
from runreel.messages.message import ASSISTANT, SYSTEM, USER, Media, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.parameters import GEMINI, write_parameters
from runreel.redaction import masks_in
from runreel.schema.values import Json, Record, encode, present, strings_in

FORMATS = tuple(FORMS)
CONTINUE = "Continue from here."
REBUILT = "No whole input of a model call was recorded up to here, so these messages are rebuilt from the steps."
_NOT_YET_CALLED = (
    "The model had not been called by here, so these messages are rebuilt from the steps. "
    "Any system prompt, tools and parameters are those of its first call."
)
_NO_TASK = "(The task was not recorded.)"
_NOT_ALLOWED = re.compile(r"[^a-zA-Z0-9_-]")
_LONGEST_ID = 40
_MASK = "[REDACTED:"
_GAPS = {
    "side": "Later model calls taken for side calls, such as for a title, and passed over",
    "unsent": "Later model calls whose input was not recorded whole, so their turns are rebuilt from the steps",
    "input cut": "Model calls whose input the sender cut short, so the system prompt, the tools and the user's "
    "messages may be incomplete",
    "as text": "Calls given as tool calls, though the model was sent its earlier ones as plain text",
    "arguments": "Calls whose arguments were not recorded",
    "result": "Calls whose result was not recorded",
    "unanswered": "Calls with no result, each closed with a note",
    "orphans": "Results whose call is not in the model's input, left out",
    "provider": "Steps and blocks of tools that the provider ran, left out",
    "thinking": "Blocks of thinking that this API would not take back, left out",
    "unsigned": "Replies whose calls have no signature of Gemini's, given its stand-in for one",
    "retried": "Other calls of the same reply that are left out too, and may be made again",
    "media": "Messages and results whose images or files are left out",
    "foreign": "Messages with parts of a kind that this form has no place for, which are left out",
    "cut": "Messages and results that are cut short",
    "missing": "Messages of a model call's input that were not recorded",
    "hidden": "Steps whose content this link hides",
}


@dataclass
class Resumption:
    messages: list[Record]
    warnings: list[str]
    # Anthropic and Gemini take the system prompt beside the messages. In OpenAI's forms it is the first of them.
    system: str | None = None
    # Each of these is None unless it was recorded.
    model: str | None = None
    tools: list[Record] | None = None
    parameters: Record | None = None


class Resumer:
    """Gives the messages one at a time. `rest` and `warnings` are complete after the last."""

    def __init__(self, recording: Recording, format: str, closing: str | None, retry: bool) -> None:
        """`closing` is a last message from the user.

        With `retry`, the model's last reply and its calls are left out, so that it takes that step again.
        """
        self._form, self._closing, self._retry = form_named(format), closing, retry
        self._history = History(recording)
        self._gaps = self._history.gaps
        self._prompts: list[str] = []
        self._masks: Counter[str] = Counter()
        self._lacks_task = False
        self._call_ids: set[str] = set()
        self.ends_with_model = False

    def all_at_once(self) -> Resumption:
        return Resumption(list(self.messages()), **self.rest)

    @property
    def rest(self) -> Record:
        """The other fields of a `Resumption`."""
        system, model = "\n\n".join(self._prompts) or None, self._history.model or None
        tools, parameters = self._tools[0] or None, self._parameters[0] or None
        return present(warnings=self.warnings, system=system, model=model, tools=tools, parameters=parameters)

    @property
    def warnings(self) -> list[str]:
        plan = self._history.plan
        warnings = [] if plan.base else [_NOT_YET_CALLED if plan.upcoming else REBUILT]
        if self._gaps["afresh"]:
            warnings.append("The model's last input has none of the earlier turns, so these messages have none either.")
        elif self._gaps["unseen"]:
            warnings.append("The model's last input has no tool calls, so the earlier steps are not here as calls.")
        warnings += [f"{words}: {self._gaps[gap]}." for gap, words in _GAPS.items() if self._gaps[gap]]
        left_out = {"Tools that were not recorded whole, or": self._tools[1], "Parameters": self._parameters[1]}
        for kind, names in left_out.items():
            if names:
                warnings.append(f"{kind} that this form has no place for, left out: {', '.join(names)}.")
        if masks := self._masks + _masks_among([self._tools[0], self._parameters[0]]):
            counts = ", ".join(f"{count} {kind}" for kind, count in masks.items())
            warnings.append(f"Masked in these messages: {counts}.")
        if self._lacks_task:
            warnings.append("The task was not recorded before this point, so a note stands in for it.")
        if self.ends_with_model and self._form.is_dialogue:
            warnings.append(
                f"The messages end with the assistant's turn, which current {self._form.label} models refuse. "
                "Add a user message with `--continue`, `continue=true` or `continue_message=True`."
            )
        return warnings

    @cached_property
    def _tools(self) -> tuple[list[Record], list[str]]:
        """Those written, and the names of the others."""
        written, left_out = [], []
        for tool in read_definitions(self._history.setting(TOOLS)):
            if each := self._form.write_tool(tool._replace(name=_acceptable(tool.name))):
                written.append(each)
            else:
                left_out.append(tool.name)
        return declared_together(written), left_out

    @cached_property
    def _parameters(self) -> tuple[Record, list[str]]:
        return write_parameters(self._history.setting(PARAMETERS), self._form.name, has_tools=bool(self._tools[0]))

    def messages(self) -> Iterator[Record]:
        for group in _joinable(self._turns()):
            written = self._form.write_messages(group)
            if _MASK.encode() in encode(written):
                self._masks += _masks_among(written)
            yield from written

    def _turns(self) -> Iterator[Turn]:
        last_role = ""
        for turn in filter(self._make_acceptable, self._history.turns(self._retry)):
            if not last_role and turn.role == SYSTEM:
                if self._form.is_dialogue:
                    self._prompts.append(turn.text)
                    self._masks += _masks_among(turn.text)
                    continue
            # OpenAI's APIs do take an input that begins with the model's turn, as a trimmed one can.
            elif not last_role and turn.role != USER and (self._form.is_dialogue or not self._history.plan.base):
                yield self._stand_in_for_task()
            last_role = turn.role if turn.role != SYSTEM or last_role else ""
            self.ends_with_model = turn.role == ASSISTANT and not turn.calls and not self._closing
            yield turn
        if not last_role:
            yield self._stand_in_for_task()
        if self._closing:
            yield turn_of(USER, self._closing)

    def _stand_in_for_task(self) -> Turn:
        self._lacks_task = True
        return turn_of(USER, _NO_TASK)

    def _make_acceptable(self, turn: Turn) -> bool:
        """In place. Says whether anything is left of the turn."""
        kept, lost = [], set()
        for part in turn.parts:
            if self._can_send(part, turn.role):
                kept.append(part)
            elif type(part) is not Text:
                lost.add(_gap_for(part))
        for gap in lost:
            self._gaps[gap] += 1
        turn.parts = kept
        for call in turn.calls:
            self._close(call)
        self._gaps["unsigned"] += (
            self._form.name == GEMINI and bool(turn.calls) and not gemini.signature_of(turn.calls[0])
        )
        return any(type(part) is not Thinking for part in kept)

    def _can_send(self, part: Part, role: str) -> bool:
        if type(part) is Thinking:
            # A signature holds only for the very words that were signed.
            return role == ASSISTANT and not _masks_among(part.source) and self._form.write_part(part) is not None
        if type(part) is ToolCall:
            return role == ASSISTANT and (not part.provider_only or self._form.write_part(part) is not None)
        return not (type(part) is Media and role == SYSTEM) and self._form.write_part(part) is not None

    def _close(self, call: ToolCall) -> None:
        """Recorded ids are kept where every API would take them, but logs reuse ids and leave them out."""
        if not 0 < len(call.id) <= _LONGEST_ID or _NOT_ALLOWED.search(call.id) or call.id in self._call_ids:
            call.id = f"call_{len(self._call_ids) + 1}"
        while call.id in self._call_ids:
            call.id += "_"
        self._call_ids.add(call.id)
        call.name = _acceptable(call.name)
        result = call.result = call.result or ToolResult(call.id, NO_RESULT, is_error=True)
        self._gaps["unanswered"] += result.content.startswith((NO_RESULT, NOT_APPROVED))
        if files := result.attachments:
            is_sent = self._form.has_files_in_results and all(self._form.write_part(Media([each])) for each in files)
            self._gaps["media"] += not is_sent


def _gap_for(lost: Part) -> str:
    if type(lost) is Thinking:
        return "thinking"
    return "provider" if lost.provider_only else "media" if type(lost) is Media else "foreign"


def _acceptable(name: str) -> str:
    return _NOT_ALLOWED.sub("_", name)[:64] or "tool"


def _masks_among(value: Json) -> Counter[str]:
    return sum((masks_in(text) for text in strings_in(value) if _MASK in text), Counter[str]())


def _joinable(turns: Iterable[Turn]) -> Iterator[list[Message]]:
    """The turns' messages, in groups that no form joins across. Results count as the user's."""
    group: list[Message] = []
    for turn in turns:
        if group and (turn.role == ASSISTANT) != (group[-1].role == ASSISTANT):
            yield group
            group = []
        group += messages_of(turn)
        if turn.is_full:
            yield group
            group = []
    yield group
