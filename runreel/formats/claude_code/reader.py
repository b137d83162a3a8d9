"""Claude Code transcripts: `~/.claude/projects/PROJECT/SESSION.jsonl`, and the files of its subagents."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from runreel.formats.claude_code.copies import copied_from_parent, copied_from_sessions, mark_of
from runreel.formats.claude_code.prompts import INTERRUPTED, read_prompt
from runreel.formats.claude_code.subagents import Subagents, subagent_files
from runreel.formats.claude_code.tools import Plan, result_fields
from runreel.formats.claude_code.tree import Tree
from runreel.formats.reader import Item, LoggedType, Origin, Reader, content_id
from runreel.messages.content import text_of
from runreel.messages.message import USER, Message, Part, Text, Thinking, ToolCall, ToolResult, Unknown
from runreel.messages.reading import read_parts
from runreel.messages.usage import Usage
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, EventFields, RawEvent
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, one_line

_BOOKKEEPING = {"summary", "file-history-snapshot", "queue-operation", "ai-title", "last-prompt", "progress"}
# Attachments that are the same in every session.
_ROUTINE = {"todo_reminder", "task_reminder", "skill_listing", "deferred_tools_delta", "agent_listing_delta"}
_AFTER_TURN = ("turn_duration", "stop_hook_summary")
_LAST_OF_TURN = ("end_turn", "stop_sequence", "refusal")
_ADDED = LoggedType("added-context")


class ClaudeCodeReader(Reader):
    name = "Claude Code"
    plain_records = (
        *("pr-link", "custom-title", "agent-name", "agent-color", "agent-setting", "permission-mode", "mode", "tag"),
        *("worktree-state", "attribution-snapshot", "api_error", _ADDED),
    )

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._first = next(line for line in origin.sample if _is_message(line))
        self.session_id = as_text(self._first["sessionId"])
        self._subagents = Subagents(origin.path, self.session_id)
        self._plan, self._tree = Plan(), Tree()
        self._tools: dict[str, EventFields] = {}
        self._usage_by_reply: dict[str, Usage] = {}
        self._time: Json = self._first.get("timestamp")
        # For each event of the line being read: whose it is, and whether it is a copy.
        self._agent: EventFields = {}
        self._is_copy = self._has_begun = False
        self._status: AgentStatus = "running"
        self._title = ""
        # The marks of lines that another session counts, and of those that this session has in another file.
        self._inherited: set[int] = set()
        self._in_parent: set[int] = set()
        self._seen: set[tuple[str, int]] = set()

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        # Qwen Code has the same lines around Gemini's messages.
        lines = list(filter(_is_message, sample))
        return bool(lines) and not any("parts" in as_dict(line.get("message")) for line in lines)

    def companions(self) -> list[Path]:
        is_main = self.origin.path and not self._first.get("isSidechain")
        return subagent_files(self.origin.path, self.session_id) if self.origin.path and is_main else []

    def read(self, record: Json) -> Iterator[Item]:
        if not self._has_begun:
            yield self._begin()
        line = as_dict(record)
        if self._is_repeated(line):
            return
        self._agent = self._subagents.owner_of(line)
        self._is_copy = bool(line.get("forkedFrom") or (self._inherited and mark_of(line) in self._inherited))
        data = as_dict(line.get("data"))
        if not self._agent and self._tree.goes_back(line):
            self._time, after = line.get("timestamp", self._time), self._tree.tip
            yield self._emit(EventType.BRANCH, f"{line['uuid']}:branch") | {"after": after}
        if line.get("type") == "progress" and data.get("type") == "agent_progress":
            # A copy of a subagent's message. Its events get the ids that they have in the subagent's own file.
            self._agent = {
                "agentId": data.get("agentId") or None,
                "parentActionId": line.get("parentToolUseID") or None,
            }
            line = {"timestamp": line.get("timestamp"), **as_dict(data.get("message"))}
        yield from self._line(line, as_str(line.get("type")))

    def pause(self) -> Iterator[Item]:
        # Only the last name counts.
        title, self._title = self._title, ""
        return self.named(title)

    def finish(self) -> Iterator[Item]:
        return self.pause()

    def _begin(self) -> Item:
        self._has_begun, first = True, self._first
        if first.get("isSidechain"):
            self._in_parent = copied_from_parent(self._subagents.parent, self.origin.sample)
        elif self.origin.path:
            self._inherited = copied_from_sessions(self.origin.path.resolve(), self.origin.sample)
        return self.info(version=first.get("version"), cwd=first.get("cwd"), branch=first.get("gitBranch") or None)

    def _is_repeated(self, line: Record) -> bool:
        if "message" not in line or not (line_id := as_str(line.get("uuid"))):
            return False
        mark = mark_of(line)
        if is_repeated := mark in self._in_parent or (line_id, mark) in self._seen:
            self.passed_over["copy of an earlier message"] += 1
        self._seen.add((line_id, mark))
        return is_repeated

    def _line(self, line: Record, line_type: str) -> Iterator[RawEvent]:
        attachment = as_dict(line.get("attachment"))
        if not line_type:
            self.left_out["record with no type"] += 1
            return
        if line_type in _BOOKKEEPING or as_str(attachment.get("type")) in _ROUTINE:
            self.passed_over[line_type] += 1
            return
        self._time = line.get("timestamp", self._time)
        line_id = as_str(line.get("uuid")) or content_id(line)
        if line_type == "user":
            is_injected = bool(line.get("isMeta") or line.get("isCompactSummary"))
            yield from self._user_line(line, line_id, as_dict(line.get("message")).get("content"), is_injected)
        elif attachment.get("type") == "queued_command":
            is_injected = attachment.get("commandMode", "prompt") != "prompt" or bool(attachment.get("isMeta"))
            yield from self._user_line(line, line_id, attachment.get("prompt"), is_injected)
        elif line_type == "assistant":
            yield from self._assistant_line(line, line_id)
        elif line_type == "system":
            yield from self._system_line(line, line_id)
        elif line_type == "attachment":
            yield self._kept(_ADDED, line_id, line)
        else:
            if line_type == "custom-title" and not self._agent:
                self._title = as_str(line.get("customTitle"))
            yield self._kept(line_type, line_id, line)

    def _emit(self, event_type: EventType | LoggedType, event_id: str, /, **fields: Unpack[EventFields]) -> RawEvent:
        # A record that is kept as it came may have the id of an earlier one, and so does a model call's revision.
        if not self._agent and "data" not in fields and event_id not in self._usage_by_reply:
            self._tree.tip = event_id
        copy: EventFields = {"copied": self._is_copy or None}
        return self.event(event_type, event_id, self._time, **self._agent | copy | fields)

    def _kept(self, kind: str, line_id: str, line: Record) -> RawEvent:
        data = {name: value for name, value in line.items() if name not in ("type", "sessionId", "timestamp")}
        return self._emit(LoggedType(one_line(kind, 80)), line_id, data=data, folded=kind != "pr-link")

    def _turn_is(self, status: AgentStatus, line_id: str) -> Iterator[RawEvent]:
        """A turn that failed has ended already."""
        is_news = status != self._status and (self._status, status) != ("error", "stopped")
        if is_news and not (self._agent or self._is_copy):
            self._status = status
            yield self._emit(EventType.STATUS_UPDATE, f"{line_id}:{status}", agentStatus=status, folded=True)

    def _system_line(self, line: Record, line_id: str) -> Iterator[RawEvent]:
        subtype = as_text(line.get("subtype")).strip() or "system"
        if line.get("content"):
            yield self._emit(EventType.CHAT, line_id, sender="system", content=line["content"])
        elif subtype in _AFTER_TURN:
            self.passed_over[subtype] += 1
        else:
            yield self._kept(subtype, line_id, line)
        if subtype in _AFTER_TURN:
            yield from self._turn_is("stopped", line_id)

    def _user_line(self, line: Record, line_id: str, content: Json, is_injected: bool) -> Iterator[RawEvent]:
        message = Message(USER, read_parts(content))
        results = [part for part in message.parts if isinstance(part, ToolResult)]
        yield from (self._tool_result(result, line.get("toolUseResult")) for result in results)
        prompt = read_prompt([part.text for part in message.parts if isinstance(part, Text) and part.text], is_injected)
        is_interrupted = prompt.context.startswith(INTERRUPTED)
        if context := prompt.context:
            yield self._emit(
                EventType.CHAT, f"{line_id}:context", sender="system", content=context, folded=not is_interrupted
            )
        if prompt.text or message.attachments:
            yield self._emit(
                EventType.CHAT, line_id, sender=prompt.sender, content=prompt.text, attachments=message.attachments
            )
        for number, part in enumerate(message.parts):
            if isinstance(part, Unknown):
                yield self._emit(LoggedType(part.source_type or "block"), f"{line_id}:{number}", data=part.source)
        if prompt.starts_turn or (results and self._status == "waiting" and not is_interrupted):
            yield from self._turn_is("running", line_id)
        elif is_interrupted:
            yield from self._turn_is("stopped", line_id)

    def _tool_result(self, result: ToolResult, details: Json) -> RawEvent:
        call_id = result.call_id
        self._subagents.finished(call_id)
        call: EventFields = {"actionId": call_id, **self._tools.pop(call_id, {})}
        return self._emit(EventType.TOOL_USED, f"{call_id}:result", **call | result_fields(result, details))

    def _assistant_line(self, line: Record, line_id: str) -> Iterator[RawEvent]:
        message = as_dict(line.get("message"))
        if line.get("isApiErrorMessage"):
            yield from self._failure(f"{line_id}:0", text_of(message.get("content")) or as_text(line.get("error")))
            return
        reply_id = as_str(message.get("id")) or line_id
        usage, is_real = self.usage_in(message.get("usage")), message.get("model") != "<synthetic>"
        # A reply is split over lines that each repeat its usage, and only the last figure is true.
        if self._usage_by_reply.get(reply_id) != usage and is_real:
            yield self._emit(
                EventType.LLM_CALL, reply_id, callId=reply_id, status="success", model=message.get("model"), usage=usage
            )
            self._usage_by_reply[reply_id] = usage
        parts = read_parts(message.get("content"))
        for number, part in enumerate(parts):
            yield from self._assistant_part(part, f"{line_id}:{number}", reply_id)
        if any(isinstance(part, ToolCall) and kind_of(part.name) == ToolKind.NEED_ACCEPT for part in parts):
            yield from self._turn_is("waiting", line_id)
        elif message.get("stop_reason") in _LAST_OF_TURN and not any(isinstance(part, ToolCall) for part in parts):
            # Each line of a reply has its reason, and its thinking comes first.
            if not (parts and isinstance(parts[-1], Thinking)):
                yield from self._turn_is("stopped", line_id)
        elif is_real:
            yield from self._turn_is("running", line_id)

    def _failure(self, event_id: str, text: str) -> Iterator[RawEvent]:
        """No model wrote it, and none is sent it. A copy of it is no failure of this run."""
        if self._is_copy:
            yield self._emit(EventType.CHAT, event_id, sender="system", content=text)
            return
        self._status = self._status if self._agent else "error"
        yield self._emit(EventType.STATUS_UPDATE, event_id, agentStatus="error", errorMsg=text)

    def _assistant_part(self, part: Part, part_id: str, reply_id: str) -> Iterator[RawEvent]:
        if isinstance(part, ToolCall):
            tool: EventFields = {"tool": part.name, "copied": self._is_copy or None}
            if part.name == "Workflow":
                tool |= {"tool": ToolKind.SUBAGENT.value, "toolName": part.name}
            self._tools[part.id] = tool
            self._subagents.started(part.id, part.arguments)
            start: EventFields = {
                "status": "start",
                "actionId": part.id,
                "arguments": part.arguments,
                "callId": reply_id,
            }
            yield self._emit(EventType.TOOL_USED, f"{part.id}:call", **start | tool)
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
