"""What these readers share: each agent's own tools, the ends of turns, and output that stands in for a log."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar, Unpack

from runreel.formats.messages import MessageReader
from runreel.formats.reader import content_id
from runreel.schema.event_types import EventType
from runreel.schema.events import MAX_NAME_LENGTH, AgentStatus, EventFields, RawEvent
from runreel.schema.retractions import end_of_provisional
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, as_str, as_text, one_line


class AgentReader(MessageReader):
    # Names, with spaces between, that are too common to mean the same in every agent.
    tools: ClassVar[dict[ToolKind, str]] = {}

    def start_session(self, session_id: Json) -> None:
        super().start_session(one_line(as_text(session_id), MAX_NAME_LENGTH) or self.session_id)
        self._uses: Counter[str] = Counter()

    def id_from(self, *content: Json) -> str:
        """For a record with no id, in a file that is rewritten, where its place may change."""
        digest = content_id(*content)
        self._uses[digest] += 1
        return f"{digest}-{self._uses[digest]}"

    def call(
        self, call_id: Json, name: Json, arguments: Json, kind: ToolKind | None = None, /, **fields: Unpack[EventFields]
    ) -> Iterator[RawEvent]:
        own = (each for each, names in self.tools.items() if name in names.split())
        return super().call(call_id, name, arguments, kind or next(own, None), **fields)

    def turn(self, status: AgentStatus, why: Json = None) -> Iterator[RawEvent]:
        """How the run stands after this record. It shows only if there is a reason to give."""
        if self.is_copying or (self.scope.get("agentId") and status != "error"):
            return
        fields: EventFields = {"agentStatus": status, "folded": not (why or status == "error") or None}
        fields["errorMsg" if status == "error" else "description"] = as_text(why) or None
        yield self.event(EventType.STATUS_UPDATE, f"{self._record_id}:{status}", self.time, **self.scope | fields)

    def failed_reply(self, usage: Json, model: Json, why: Json) -> RawEvent:
        return self.reply(usage, model) | {"status": "error", "errorMsg": as_text(why)}

    def side_call(self, usage: Json, model: Json) -> Iterator[RawEvent]:
        """Tokens that belong to no reply, as those of a summary or a router do."""
        if counts := self.usage_in(usage):
            yield self.emit(EventType.LLM_CALL, status="success", model=as_str(model) or None, usage=counts)

    def compacted(self, summary: Json) -> Iterator[RawEvent]:
        # A summary quotes commands and files, so it is hidden with them.
        yield self.plain("compaction", as_text(summary) or "The context was compacted.", folded=False)

    def stand_in(self) -> None:
        """For an agent's headless output, which gives way to the same run's own log."""
        self.scope = {"provisional": True}

    def replace_stand_in(self) -> RawEvent:
        return end_of_provisional(self.session_id, self.origin.modified)


def exit_code_in(pattern: re.Pattern[str], text: str) -> int | None:
    """Agents add it after the output, which may itself quote such a line."""
    codes = pattern.findall(text[-400:])
    return int(codes[-1]) if codes else None


def between(text: str, tag: str) -> str:
    """What a tag wraps; "" if it is not there."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
