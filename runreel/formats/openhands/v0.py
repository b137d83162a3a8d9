"""OpenHands before its SDK: actions and observations, as a saved trajectory or in evaluation records."""

from collections.abc import Iterator

from runreel.formats.openhands.base import OpenHandsReader, exit_code_in, total_usage
from runreel.messages.attachments import image_url, images
from runreel.messages.content import text_of
from runreel.messages.openai_chat import calls_in, thinking_in
from runreel.messages.reading import reply_in
from runreel.messages.usage_sources import usage_in_reply
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_str, as_text, first_of

_KINDS = {
    **dict.fromkeys(("run", "run_ipython"), ToolKind.TERMINAL),
    **dict.fromkeys(("read", "write", "edit"), ToolKind.TEXT_EDITOR),
    **dict.fromkeys(("browse", "browse_interactive"), ToolKind.BROWSER),
    "delegate": ToolKind.SUBAGENT,
}
_NOISE = ("null", "change_agent_state", "agent_state_changed")
_PLUMBING = ("recall", "condensation", "condensation_request", "condense", "initialize")
_NOT_ARGUMENTS = ("action", "id", "source", "timestamp", "message", "thought")


class OpenHandsV0Reader(OpenHandsReader):
    name = "OpenHands V0"
    plain_records = tuple(_PLUMBING)

    def start_session(self, session_id: str) -> None:
        super().start_session(session_id)
        # By the action's id. None marks an action that the model did not ask for.
        self._call_ids: dict[str, str | None] = {}
        self._awaits_user = True

    @staticmethod
    def is_event(record: Record) -> bool:
        kind = as_str(first_of(record, "action", "observation"))
        has_body = any(name in record for name in ("args", "extras", "content", "command", "thought", "source"))
        return kind.isidentifier() and has_body and not ("role" in record or {"action", "observation"} <= record.keys())

    def read_event(self, event: Record) -> Iterator[RawEvent]:
        kind = as_str(first_of(event, "action", "observation"))
        fields = as_dict(first_of(event, "args", "extras")) or event
        if kind == "agent_state_changed" and fields.get("agent_state") == "error":
            yield self.emit(EventType.STATUS_UPDATE, agentStatus="error", description=fields.get("reason") or None)
        elif kind in _NOISE:
            self.passed_over["empty event" if kind == "null" else "change of state"] += 1
        elif kind in _PLUMBING:
            yield self.plain(kind, fields)
        elif "observation" in event:
            yield from self._observation(kind, event, fields)
        elif kind == "system":
            yield from self.say("system", as_text(fields.get("content")))
        elif kind == "message":
            yield from self._message(event, fields)
        elif event.get("source", "agent") == "agent":
            yield from self._action(kind, event, fields)
        else:
            self._call_ids[as_text(event.get("id"))] = None
            yield self.plain(kind, fields, folded=False)

    def _message(self, event: Record, fields: Record) -> Iterator[RawEvent]:
        text = as_text(fields.get("content") or event.get("message"))
        attachments = images(first_of(fields, "image_urls", "images_urls"))
        is_user = event["source"] == "user" if "source" in event else self._awaits_user
        self._awaits_user = not is_user and fields.get("wait_for_response") is not False
        if is_user:
            yield from self.prompt(text, attachments)
        else:
            # A plain message has no usage of its own, only the run's totals so far.
            yield self.reply(None if self.folder else self.uncounted(total_usage(event.get("llm_metrics"))))
            yield from self.say("assistant", text, attachments)

    def _action(self, kind: str, event: Record, fields: Record) -> Iterator[RawEvent]:
        metadata = as_dict(event.get("tool_call_metadata"))
        response = as_dict(metadata.get("model_response"))
        message, reply_id = reply_in(response), as_str(response.get("id"))
        self._awaits_user = kind == "finish"
        if not reply_id or reply_id != self.reply_id:
            yield self.reply(usage_in_reply(response), response.get("model"), reply_id)
            yield from self.think(thinking_in(message))
            yield from self.say("assistant", text_of(message.get("content") if message else fields.get("thought")))
        call_id = as_text(metadata.get("tool_call_id") or event.get("id"))
        own = {name: value for name, value in fields.items() if name not in _NOT_ARGUMENTS and value is not None}
        arguments = next((call.arguments for call in calls_in(message) if call_id and call.id == call_id), own)
        name, task = metadata.get("function_name") or kind, first_of(fields.get("inputs"), "task")
        yield from self.call(call_id, name, arguments, _KINDS.get(kind), task=task)
        call_id = self._call_ids[as_text(event.get("id"))] = self.unanswered[-1]
        if kind == "delegate":
            self.scope = {"agentId": as_text(fields.get("agent")) or call_id, "parentActionId": call_id}
        elif kind == "finish":
            # Nothing answers this call, and it would look as if it never ended.
            yield self.result(call_id, "")
            yield from self.say("assistant", as_str(fields.get("final_thought")))

    def _observation(self, kind: str, event: Record, fields: Record) -> Iterator[RawEvent]:
        metadata, cause = as_dict(event.get("tool_call_metadata")), as_text(event.get("cause"))
        text = as_text(event.get("content"))
        call_id: Json = metadata.get("tool_call_id") or self._call_ids.get(cause, cause if self.folder else None)
        if kind == "delegate":
            call_id, self.scope = self.scope.get("parentActionId", call_id), {}
            text = text or as_text(fields.get("outputs"))
        if not call_id and (cause or not self.unanswered):
            yield self.plain(kind, {"content": text} | fields, folded=False)
            return
        exit_code = exit_code_in(fields)
        is_refused = kind in ("error", "user_rejected") or fields.get("error") is True or text.startswith("ERROR:")
        yield self.result(
            call_id,
            text,
            is_refused or bool(exit_code),
            metadata.get("function_name"),
            exitCode=exit_code,
            diff=as_str(fields.get("diff")) or None,
            url=as_str(fields.get("url")) or None,
            screenshot=image_url(fields.get("screenshot")),
            attachments=images(fields.get("image_urls")) or None,
        )
