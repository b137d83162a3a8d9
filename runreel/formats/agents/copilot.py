"""GitHub Copilot CLI sessions: `~/.copilot/session-state/SESSION/events.jsonl`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from runreel.formats.agents.base import AgentReader, exit_code_in
from runreel.formats.reader import Item, Origin
from runreel.messages.usage import counts_in, read_usage
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, as_text, first_of, present

_EXIT_CODE = re.compile(r"<[^<>\n]{0,200}exit code (-?[0-9]{1,9})>\s*\Z")
_REPEATS = ("_delta", ".turn_start", ".turn_end", ".idle", ".message_start", "_partial_result", "_progress")
_NOTES = """session.model_change session.mode_changed session.plan_changed session.info session.warning
    session.truncation session.compaction_start session.task_complete session.handoff session.usage_info
    session.usage_checkpoint session.permissions_changed session.workspace_file_changed session.auto_mode_resolved
    session.tools_updated session.todos_changed system.notification assistant.intent assistant.usage skill.invoked
    hook.start hook.end permission.requested permission.completed user_input.requested user_input.completed
    subagent.started subagent.configured subagent.completed subagent.selected subagent.deselected compaction"""


@dataclass
class _Spending:
    """On one model."""

    # Of the replies, and of the shutdowns that have added to them.
    counted: Counter[str] = field(default_factory=Counter)
    replies: int = 0
    # Since the last shutdown: the replies' own output, and their model calls.
    recent_output: int = 0
    recent: list[RawEvent] = field(default_factory=list)


class CopilotReader(AgentReader):
    name = "GitHub Copilot CLI"
    tools: ClassVar = {
        ToolKind.TEXT_EDITOR: "view create rg str_replace insert show_file",
        ToolKind.TERMINAL: """read_bash write_bash stop_bash list_bash read_powershell write_powershell stop_powershell
            list_powershell""",
        ToolKind.NEED_ACCEPT: "ask_user exit_plan_mode",
        ToolKind.PLAN: "update_todo",
    }
    plain_records = tuple(_NOTES.split())

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.start_session(next(filter(_is_start, origin.sample))["data"]["sessionId"])
        self._spending: dict[str, _Spending] = defaultdict(_Spending)
        self._called: set[str] = set()
        # By subagent, its call; and by the id of each of the user's messages, the event before it.
        self._parents: dict[str, Json] = {}
        self._tips_before: dict[str, str | None] = {}
        self._thought = ""

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(_is_start, sample[:3]))

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        kind, data, agent = as_str(line.get("type")), as_dict(line.get("data")), as_text(line.get("agentId"))
        self.move_to(line_id := as_text(line.get("id")) or self.id_from(record), line.get("timestamp"))
        if kind == "subagent.started" and agent:
            self._parents[agent] = data.get("toolCallId")
        parent = data.get("parentToolCallId") or self._parents.get(agent)
        # A subagent can be announced before the call that starts it.
        is_inside = (parent or agent) and not kind.startswith("subagent.")
        self.scope = {"agentId": agent or parent, "parentActionId": parent} if is_inside else {}
        if kind.startswith("session."):
            yield from self._session_event(kind, data)
        elif kind == "user.message":
            self._tips_before[line_id] = self.tip
            yield from self._user(data)
        elif kind == "system.message":
            yield from self.say("system", as_str(data.get("content")), folded=self.has_prompt)
        elif kind == "assistant.message":
            yield from self._reply(data)
        elif kind == "assistant.reasoning":
            yield from self._think_once(as_str(data.get("content")))
        elif kind in ("tool.execution_start", "tool.user_requested"):
            yield from self._call_once(data.get("toolCallId"), data.get("toolName"), data.get("arguments"))
        elif kind == "tool.execution_complete":
            yield self._outcome(data)
        elif kind == "abort":
            yield from self.turn("stopped", data.get("reason") or "aborted")
        elif kind == "subagent.failed":
            self.scope = {"agentId": agent or data.get("toolCallId"), "parentActionId": data.get("toolCallId")}
            yield from self.turn("error", data.get("error"))
        else:
            yield from self._other(kind, data or record)

    def _other(self, kind: str, data: Json) -> Iterator[RawEvent]:
        if kind.endswith(_REPEATS):
            self.passed_over[kind] += 1
        else:
            yield self.plain(kind, data)

    def _session_event(self, kind: str, data: Record) -> Iterator[Item]:
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = as_dict(data.get("context")) or data
            self.model = data.get("selectedModel") or self.model
            yield self.info(version=data.get("copilotVersion"), cwd=context.get("cwd"), branch=context.get("branch"))
        elif kind == "session.title_changed":
            yield from self.named(as_str(data.get("title")))
        elif kind == "session.error":
            yield from self.turn("error", data.get("message"))
        elif kind == "session.compaction_complete":
            yield from self.compacted(first_of(data, "summaryContent", "error"))
        elif kind == "session.snapshot_rewind" and as_text(data.get("upToEventId")) in self._tips_before:
            yield from self.branch(self._tips_before[as_text(data["upToEventId"])])
        elif kind == "session.shutdown":
            for model, metrics in as_dict(data.get("modelMetrics")).items():
                yield from self._settle(model, as_dict(metrics))
            if data.get("shutdownType") == "error":
                yield from self.turn("error", data.get("errorReason"))
        else:
            self.model = data.get("newModel") or self.model
            yield from self._other(kind, data)

    def _user(self, data: Record) -> Iterator[RawEvent]:
        text = as_str(data.get("content"))
        if data.get("isAutopilotContinuation") or as_str(data.get("source")).startswith("skill"):
            yield from self.say("system", text, folded=True)
        else:
            files = [_attachment(each) for each in as_records(data.get("attachments"))]
            yield from self.prompt(text, files)
        yield from self.turn("running")

    def _reply(self, data: Record) -> Iterator[RawEvent]:
        output = as_count(data.get("outputTokens"))
        yield (event := self.reply(present(outputTokens=output), data.get("model")))
        spent = self._spending[as_str(self.model)]
        spent.counted["outputTokens"] += output or 0
        spent.replies, spent.recent_output = spent.replies + 1, spent.recent_output + (output or 0)
        spent.recent.append(event)
        yield from self._think_once(as_str(data.get("reasoningText")))
        yield from self.say("assistant", as_str(data.get("content")))
        requests = as_records(data.get("toolRequests"))
        for request in requests:
            self._called.discard(as_text(request.get("toolCallId")))
            yield from self._call_once(request.get("toolCallId"), request.get("name"), request.get("arguments"))
        yield from self.turn("running" if requests else "stopped")

    def _think_once(self, text: str) -> Iterator[RawEvent]:
        if text and text != self._thought:
            self._thought = text
            yield from self.think(text)

    def _call_once(self, call_id: Json, name: Json, arguments: Json) -> Iterator[RawEvent]:
        if as_text(call_id) not in self._called:
            self._called.add(as_text(call_id))
            yield from self.call(call_id, name, arguments)

    def _outcome(self, data: Record) -> RawEvent:
        result, error = as_dict(data.get("result")), data.get("error")
        text = as_text(first_of(error, "message") or error or result.get("content"))
        tool = self._tools.get(as_text(data.get("toolCallId")), {})
        code = exit_code_in(_EXIT_CODE, text) if tool.get("toolName", "") != "view" else None
        # A file that was only viewed is given as a diff too.
        shown = as_str(result.get("detailedContent")).lstrip()
        is_edit = tool.get("toolName") != "view" and tool.get("tool") in ("text_editor", "edit", "apply_patch")
        diff = shown if is_edit and shown.startswith("diff --git") else None
        return self.result(
            data.get("toolCallId"), text, bool(code) or data.get("success") is False, exitCode=code, diff=diff
        )

    def _settle(self, model: str, metrics: Record) -> Iterator[RawEvent]:
        """Input is told only at a shutdown. It goes to the model's latest reply."""
        spent, totals = self._spending[model], Counter(counts_in(read_usage(metrics.get("usage"))))
        requests = as_count(as_dict(metrics.get("requests")).get("count")) or 0
        # After a resume, some versions carry their totals on and others start again.
        carries_on = requests >= spent.replies and all(totals[name] >= count for name, count in spent.counted.items())
        rest = totals - (spent.counted if carries_on else Counter(outputTokens=spent.recent_output))
        # Reasoning is part of the output, most of which is on the other replies.
        del rest["outputReasoningTokens"]
        recent, spent.recent, spent.recent_output = spent.recent, [], 0
        spent.counted += rest
        if not recent:
            yield from self.side_call(dict(rest), model)
        elif rest:
            # The others' input is now counted, so their costs leave nothing out.
            for earlier in recent[:-1] if rest["inputTokens"] else ():
                yield earlier | {"usage": as_dict(earlier.get("usage")) | {"inputTokens": 0}}
            yield recent[-1] | {"usage": dict(rest + Counter(recent[-1].get("usage")))}


def _is_start(record: Json) -> bool:
    return as_dict(record).get("type") == "session.start" and "sessionId" in as_dict(record.get("data"))


def _attachment(given: Record) -> Record:
    media_type, data = as_str(given.get("mimeType")), as_str(given.get("data"))
    return present(
        type="image" if media_type.startswith("image/") else "document",
        fileName=as_text(first_of(given, "displayName", "path", "title", "type")),
        url=f"data:{media_type};base64,{data}" if media_type and data else None,
    )
