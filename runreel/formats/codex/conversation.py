"""What is said and done in a rollout, which logs most of it twice: as the model saw it, and as the screen did."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Unpack

from runreel.analysis.tool_details import ToolDetails
from runreel.formats.codex.history import time_of
from runreel.formats.codex.items import Work, error_in, has_failed
from runreel.formats.codex.scripts import Scripts, gist_of
from runreel.formats.messages import MessageReader
from runreel.formats.reader import Origin
from runreel.schema.event_types import EventType
from runreel.schema.events import EventFields, RawEvent, Sender
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_str, first_of

_TAGGED = re.compile(r"<([a-z]+(?:[_ ][a-z]+)+|skill)>.*</\1>|</?image\b[^>]*>", re.DOTALL)


class ConversationReader(MessageReader):
    failure_prefixes = (
        "apply_patch verification failed",
        "execution error",
        "exec_command failed",
        "write_stdin failed",
        "failed to parse function arguments",
        "patch rejected",
        "exec command rejected",
    )

    def __init__(self, origin: Origin, records_commands: bool) -> None:
        super().__init__(origin)
        self.stream = ""
        self.scripts = Scripts(records_commands)
        self.call_ids: set[str] = set()
        self.may_have_subagents = False
        # Messages that one stream has shown and the other may yet repeat.
        self.shown: Counter[tuple[str, str, str]] = Counter()
        # The `tip` before each turn of the user's that stands.
        self.before_turns: list[str | None] = []
        # None outside a turn, and in logs that do not mark them.
        self.prompts_in_turn: int | None = None

    def model_item(self, item: Record) -> Iterator[RawEvent]:
        source = as_str(item.get("input"))
        self.may_have_subagents |= item.get("name") == "spawn_agent" or "spawn_agent" in source
        if item.get("type") == "custom_tool_call" and item.get("name") == "exec":
            fields: EventFields = {"language": "js", "description": gist_of(source)}
            for start in self.call(item.get("call_id"), "exec", source, ToolKind.SCRIPT, **fields):
                self.scripts.begin(start)
                yield start
            return
        for event in self.message(item):
            if event["type"] != EventType.TOOL_USED:
                yield event
            elif event["status"] != "start":
                yield from self.scripts.answer(event)
            else:
                yield self.scripts.resume(event) if event.get("toolName") == "wait" else event

    def inner_call(self, item: Record, work: Work, began: int | None) -> Iterator[RawEvent]:
        """One that a script made."""
        call_id = first_of(item, "call_id", "id", "event_id")
        script = self.scripts.caller(began, as_str(first_of(work.arguments, "cmd")))
        fields: EventFields = {"unseen": True}
        if script:
            fields["parentActionId"] = script.start["actionId"]
        start, *others = self.call(call_id, work.name, work.arguments, **fields | {"callId": None})
        fields |= {"errorMsg": error_in(item), **work.fields}
        result = self.result(start["actionId"], work.result, has_failed(item), **fields)
        if script:
            yield from self.scripts.note_call(script, result)
        if began is None or self.is_copying or not script:
            yield result | {"arguments": work.arguments}
        else:
            yield start | {"timestamp": min(max(began, script.start["timestamp"]), start["timestamp"])}
            yield result
        yield from others

    def began(self, payload: Record) -> int | None:
        """A copy has new times, but its items keep their own."""
        return None if self.is_copying else time_of(payload.get("started_at_ms") or None)

    def _is_repeat(self, sender: str, text: str) -> bool:
        """The two copies come in either order."""
        other = ("event_msg" if self.stream == "response_item" else "response_item", sender, text.strip())
        is_repeat = self.shown[other] > 0
        self.shown[other if is_repeat else (self.stream, *other[1:])] += -1 if is_repeat else 1
        return is_repeat

    def is_injected(self, text: str) -> bool:
        return super().is_injected(text) or bool(_TAGGED.fullmatch(text))

    def prompt(self, text: str, attachments: Json = None) -> Iterator[RawEvent]:
        # The two copies of a prompt can differ, as when it has an image.
        if (text.strip() or attachments) and not self._is_repeat("user", ""):
            # One that was queued while the agent worked is part of that turn.
            if not self.prompts_in_turn:
                self.before_turns.append(self.tip)
            if self.prompts_in_turn is not None:
                self.prompts_in_turn += 1
            yield from super().prompt(text, attachments)

    def say(self, sender: Sender, text: str, attachments: Json = None, folded: bool = False) -> Iterator[RawEvent]:
        if sender != "assistant" or not self._is_repeat(sender, text):
            yield from super().say(sender, text, attachments, folded)

    def think(self, text: str) -> Iterator[RawEvent]:
        if text.strip() and not self._is_repeat("reasoning", text):
            yield from super().think(text)

    def call(
        self, call_id: Json, name: Json, arguments: Json, kind: ToolKind | None = None, /, **fields: Unpack[EventFields]
    ) -> Iterator[RawEvent]:
        self.call_ids.add(as_str(call_id))
        # Older models apply patches through the shell.
        view = ToolDetails({"tool": name, "arguments": arguments})
        start, end = view.command.find("*** Begin Patch"), view.command.rfind("*** End Patch")
        if view.kind == ToolKind.TERMINAL and view.command.startswith("apply_patch") and 0 < start < end:
            words = view.find("command")
            patch = as_str(words[1]) if isinstance(words, list) and len(words) == 2 else view.command[start:end]
            kind, fields["diff"] = ToolKind.TEXT_EDITOR, patch
        elif name == "wait" and first_of(view.arguments, "cell_id") is not None:
            kind = ToolKind.SCRIPT
        return super().call(call_id, name, arguments, kind, **fields)
