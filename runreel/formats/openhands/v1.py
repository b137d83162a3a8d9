"""The OpenHands SDK's events: a list, or `~/.openhands/conversations/ID/events/`, with one file for each."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from runreel.errors import InvalidInput
from runreel.formats import acp
from runreel.formats.openhands.base import OpenHandsReader, exit_code_in, total_usage
from runreel.messages.attachments import attachments_in, image_url
from runreel.messages.content import text_of
from runreel.messages.openai_chat import thinking_in
from runreel.messages.tools import read_call
from runreel.messages.usage import counts_in, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import EventFields, RawEvent
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text, first_of, parse

_REFUSALS = ("AgentErrorEvent", "UserRejectObservation")
_OTHER_KINDS = ("UserRejectObservation", "Condensation", "CondensationRequest")


class OpenHandsV1Reader(OpenHandsReader):
    name = "OpenHands V1"

    def start_session(self, session_id: str) -> None:
        super().start_session(session_id)
        # By call, the id of its outcome's event; "" while it has none.
        self._acp_results: dict[str, str] = {}

    @staticmethod
    def is_event(record: Record) -> bool:
        kind = as_str(record.get("kind"))
        return "source" in record and (kind.endswith("Event") or kind in _OTHER_KINDS)

    def read_event(self, event: Record) -> Iterator[RawEvent]:
        kind = event["kind"]
        if kind == "SystemPromptEvent":
            yield from self.say("system", text_of(event.get("system_prompt")))
            yield from self.say("system", text_of(event.get("dynamic_context")), folded=True)
        elif kind == "MessageEvent":
            yield from self._message(event, as_dict(event.get("llm_message")))
        elif kind == "ActionEvent":
            yield from self._action(event)
        elif kind == "ObservationEvent":
            yield self._observation(event, as_dict(event.get("observation")))
        elif kind == "ACPToolCallEvent":
            yield from self._acp_call(event)
        elif kind in _REFUSALS:
            reason = as_text(first_of(event, "error", "rejection_reason"))
            yield self.result(event.get("tool_call_id"), reason, True, event.get("tool_name"))
        elif kind == "ConversationErrorEvent":
            yield self.emit(EventType.STATUS_UPDATE, agentStatus="error", description=first_of(event, "detail", "code"))
        elif kind == "ConversationStateUpdateEvent":
            yield from self._state_update(as_dict(event.get("value")))
        else:
            yield self.plain(kind, event)

    def _reply(self, event: Record) -> Iterator[RawEvent]:
        reply_id = as_str(event.get("llm_response_id"))
        if not reply_id or reply_id != self.reply_id:
            usage = _saved_usage(self.folder / "base_state.json").get(reply_id, {}) if self.folder else {}
            yield self.reply(usage, usage.get("model"), reply_id)

    def _message(self, event: Record, message: Record) -> Iterator[RawEvent]:
        text, attachments = text_of(message.get("content")), attachments_in(message.get("content"))
        if event["source"] == "user":
            yield from self.prompt(text, attachments)
        elif event["source"] == "agent":
            yield from self._reply(event)
            yield from self.think(thinking_in(message))
            yield from self.say("assistant", text, attachments)
        else:
            yield from self.say("system", text, attachments)
        yield from self.say("system", text_of(event.get("extended_content")), folded=True)

    def _action(self, event: Record) -> Iterator[RawEvent]:
        yield from self._reply(event)
        yield from self.think(thinking_in(event))
        yield from self.say("assistant", text_of(event.get("thought")))
        call = read_call(as_dict(event.get("tool_call")))
        yield from self.call(
            event.get("tool_call_id") or call.id,
            event.get("tool_name") or call.name,
            call.arguments or event.get("action"),
            description=as_str(event.get("summary")) or None,
        )

    def _observation(self, event: Record, observation: Record) -> RawEvent:
        content, exit_code = first_of(observation, "content", "output", "message", "error"), exit_code_in(observation)
        return self.result(
            event.get("tool_call_id"),
            text_of(content),
            bool(observation.get("is_error") is True or observation.get("error") or exit_code),
            event.get("tool_name"),
            exitCode=exit_code,
            screenshot=image_url(observation.get("screenshot_data")),
            attachments=attachments_in(content),
        )

    def _acp_call(self, event: Record) -> Iterator[RawEvent]:
        """Each event says all that is known of the call so far."""
        call_id, state = as_text(first_of(event, "tool_call_id", "id")), event.get("status")
        failed = state == "failed" or event.get("is_error") is True
        fields: EventFields = {**acp.call_fields(event), "actionId": call_id}
        if not failed and state in ("pending", "in_progress"):
            # A second start would be another call, and a file read alone cannot tell whether it is the first.
            fields["status"] = "running" if self.folder or call_id in self._acp_results else "start"
            self._acp_results.setdefault(call_id, "")
            yield self.emit(EventType.TOOL_USED, **fields)
            return
        fields |= {"status": "error" if failed else "success", **acp.outcome_fields(event)}
        result = self.emit(EventType.TOOL_USED, **fields)
        # A later outcome revises the first.
        result["id"] = self._acp_results[call_id] = self._acp_results.get(call_id) or result["id"]
        yield result

    def _state_update(self, state: Record) -> Iterator[RawEvent]:
        totals: Counter[str] = Counter()
        for metrics in _metrics_in(state):
            totals.update(counts_in(read_usage(total_usage(metrics))))
        # A file read alone cannot tell how much of the totals is new.
        if self.folder or not self.uncounted(totals):
            self.passed_over["state update"] += 1
        else:
            yield from self.catch_up(totals)


def _metrics_in(state: Json) -> list[Record]:
    stats = as_dict(state).get("stats", state)
    return as_records(list(as_dict(first_of(stats, "usage_to_metrics", "service_to_metrics")).values()))


def _saved_usage(state_file: Path) -> dict[str, Record]:
    """Each response's usage, which a saved conversation keeps apart from its events."""
    try:
        return _usage_by_response(state_file, state_file.stat().st_mtime_ns)
    except (OSError, InvalidInput):
        return {}


@lru_cache(maxsize=1)
def _usage_by_response(state_file: Path, _version: int) -> dict[str, Record]:
    metrics = _metrics_in(parse(state_file.read_bytes()))
    usages = (usage for each in metrics for usage in as_records(each.get("token_usages")))
    return {name: usage for usage in usages if (name := as_str(usage.get("response_id")))}
