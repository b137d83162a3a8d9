"""Claude Code transcripts: `~/.claude/projects/PROJECT/SESSION.jsonl`, and the files of its subagents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Unpack

from runreel.formats.claude_code_subagents import Subagents, subagent_files
from runreel.formats.claude_code_tools import Plan, result_fields
from runreel.formats.reader import Item, LoggedType, Origin, Reader, content_id
from runreel.messages.message import USER, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.reading import read_parts
from runreel.messages.usage import Usage, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import EventFields, RawEvent, Sender
from runreel.schema.values import Json, Record, as_dict, as_str, as_text

_BOOKKEEPING = {"summary", "file-history-snapshot", "queue-operation", "ai-title", "last-prompt", "attachment"}
_QUEUED = "message that was queued while the agent worked"
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_NOT_TYPED = (
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<bash-stdout>",
    "<ide_",
    "[Request interrupted",
    "This session is being continued from a previous conversation",
)


class ClaudeCodeReader(Reader):
    name = "Claude Code"
    plain_records = ("pr-link",)
    remedies: ClassVar = {_QUEUED: "Look for `queued_command` in the file to read it."}

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._first = next(line for line in origin.sample if _is_message(line))
        self.session_id = as_text(self._first["sessionId"])
        self._subagents = Subagents(origin.path, self.session_id)
        self._plan = Plan()
        self._tool_names: dict[str, str] = {}
        self._usage_by_reply: dict[str, Usage] = {}
        self._time: Json = self._first.get("timestamp")
        self._agent: EventFields = {}

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(_is_message, sample))

    def companions(self) -> list[Path]:
        is_main = self.origin.path and not self._first.get("isSidechain")
        return subagent_files(self.origin.path, self.session_id) if self.origin.path and is_main else []

    def read(self, record: Json) -> Iterator[Item]:
        if record is self._first:
            yield self.info(
                version=record.get("version"), cwd=record.get("cwd"), branch=record.get("gitBranch") or None
            )
        line = as_dict(record)
        line_type = as_str(line.get("type"))
        data = as_dict(line.get("data"))
        if line_type == "progress" and data.get("type") == "agent_progress":
            # A copy of a subagent's message. Its events get the ids that they have in the subagent's own file.
            self._agent = {
                "agentId": data.get("agentId") or None,
                "parentActionId": line.get("parentToolUseID") or None,
            }
            line = {"timestamp": line.get("timestamp"), **as_dict(data.get("message"))}
            line_type = as_str(line.get("type"))
        else:
            self._agent = self._subagents.owner_of(line)
        if not line_type or as_dict(line.get("attachment")).get("type") == "queued_command":
            self.left_out[_QUEUED if line_type else "record with no type"] += 1
            return
        if line_type in _BOOKKEEPING or line_type == "progress":
            self.passed_over[line_type] += 1
            return
        self._time = line.get("timestamp", self._time)
        line_id = as_str(line.get("uuid")) or content_id(line)
        if line_type == "user":
            yield from self._user_line(line, line_id)
        elif line_type == "assistant":
            yield from self._assistant_line(as_dict(line.get("message")), line_id)
        elif line_type == "system" and not line.get("content"):
            self.passed_over[as_text(line.get("subtype")) or "system"] += 1
        elif line_type == "system":
            yield self._emit(EventType.CHAT, line_id, sender="system", content=line["content"])
        else:
            kept = {name: value for name, value in line.items() if name not in ("type", "sessionId", "timestamp")}
            yield self._emit(LoggedType(line_type), line_id, data=kept, folded=line_type != "pr-link")

    def _emit(self, event_type: EventType | LoggedType, event_id: str, /, **fields: Unpack[EventFields]) -> RawEvent:
        return self.event(event_type, event_id, self._time, **self._agent | fields)

    def _user_line(self, line: Record, line_id: str) -> Iterator[RawEvent]:
        message = Message(USER, read_parts(as_dict(line.get("message")).get("content")))
        texts = []
        for part in message.parts:
            if isinstance(part, ToolResult):
                yield self._tool_result(part, line.get("toolUseResult"))
            elif isinstance(part, Text) and part.text:
                texts.append(part.text)
        injected = line.get("isMeta") or line.get("isCompactSummary")
        typed = [text for text in texts if not injected and not text.lstrip().startswith(_NOT_TYPED)]
        if context := "\n\n".join(text for text in texts if text not in typed):
            shown = context.startswith("[Request interrupted") or None
            yield self._emit(EventType.CHAT, f"{line_id}:context", sender="system", content=context, folded=not shown)
        text = "\n\n".join(typed)
        sender: Sender = "user"
        if text.lstrip().startswith("<command-"):
            command = dict(_COMMAND_PART.findall(text))
            text = f"{command.get('name', '')} {command.get('args', '')}".strip() or text
            sender = "user" if command.get("args", "").strip() else "system"
        attachments = message.attachments
        if text or attachments:
            yield self._emit(EventType.CHAT, line_id, sender=sender, content=text, attachments=attachments)

    def _tool_result(self, result: ToolResult, details: Json) -> RawEvent:
        call_id = result.call_id
        tool = self._tool_names.pop(call_id, None)
        self._subagents.finished(call_id)
        call: EventFields = {"actionId": call_id, "tool": tool}
        return self._emit(EventType.TOOL_USED, f"{call_id}:result", **call | result_fields(result, details))

    def _assistant_line(self, message: Record, line_id: str) -> Iterator[RawEvent]:
        reply_id = as_str(message.get("id")) or line_id
        usage = read_usage(message.get("usage"))
        # A reply is split over lines that each repeat its usage, and only the last figure is true.
        if self._usage_by_reply.get(reply_id) != usage and message.get("model") != "<synthetic>":
            self._usage_by_reply[reply_id] = usage
            yield self._emit(
                EventType.LLM_CALL, reply_id, callId=reply_id, status="success", model=message.get("model"), usage=usage
            )
        for number, part in enumerate(read_parts(message.get("content"))):
            yield from self._assistant_part(part, f"{line_id}:{number}", reply_id)

    def _assistant_part(self, part: Part, part_id: str, reply_id: str) -> Iterator[RawEvent]:
        if isinstance(part, ToolCall):
            self._tool_names[part.id] = part.name
            self._subagents.started(part.id, part.arguments)
            yield self._emit(
                EventType.TOOL_USED,
                f"{part.id}:call",
                status="start",
                actionId=part.id,
                tool=part.name,
                arguments=part.arguments,
                callId=reply_id,
            )
            if (tasks := self._plan.after(part.name, as_dict(part.arguments))) is not None:
                yield self._emit(EventType.PLAN_UPDATE, f"{part.id}:plan", tasks=tasks, folded=True)
        elif isinstance(part, ToolResult):
            yield self._tool_result(part, None)
        elif not isinstance(part, (Text, Thinking)):
            yield self._emit(LoggedType(part.source_type or "block"), part_id, data=part.source)
        elif not (words := part.text.strip()):
            self.passed_over[f"empty {part.source_type or 'text'}"] += 1
        elif isinstance(part, Text):
            yield self._emit(EventType.CHAT, part_id, sender="assistant", content=words)
        else:
            yield self._emit(EventType.EXPLANATION, part_id, content=words)


def _is_message(record: Json) -> bool:
    return isinstance(record, dict) and "parentUuid" in record and bool(record.get("sessionId"))
