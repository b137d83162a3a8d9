"""A span without its content: all that is needed to decide what it adds to a conversation.

A span's own event holds its node, under `span`, so that a later request can go on from the stored events.
"""

import msgspec

from runreel.otlp.conventions import Role, digest
from runreel.otlp.meaning import Flaw, Outcome
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent
from runreel.schema.values import Record, as_count, as_dict, as_str

_USUAL_ROLES = {EventType.LLM_CALL: Role.MODEL, EventType.TOOL_USED: Role.TOOL}
# These are worked out, or are the event's own fields.
_NOT_IN_SPAN = ("traceId", "id", "start", "end", "key", "parentKey", "prefix", "isSettled", "texts", "conversation")


class Mention(msgspec.Struct, array_like=True, omit_defaults=True):
    """A tool call as one span knows of it."""

    id: str
    name: str
    # A digest of its arguments; "" if they are not known.
    arguments: str
    # For a result: its place in the model's input, and whether it says that the call failed.
    place: int = 0
    is_error: bool = False


class Prompt(msgspec.Struct, array_like=True, omit_defaults=True):
    # What its event's id ends with, and a digest of its words.
    id: str
    words: str
    # Whether a framework wrote it, and not a person.
    is_context: bool = False
    has_template: bool = False


class Reply(msgspec.Struct, array_like=True, omit_defaults=True):
    # A digest; "" for a message with no words.
    words: str
    has_thought: bool = False
    # The id of the first tool call that it makes or that follows it.
    next_call: str = ""


class Node(msgspec.Struct, eq=False, omit_defaults=True, rename="camel", kw_only=True):
    trace_id: str
    id: str
    # Microseconds
    start: int
    end: int
    name: str = ""
    parent_id: str = ""
    role: Role = Role.PLUMBING
    outcome: Outcome = Outcome.DONE
    has_remote_parent: bool = False
    is_named: bool = False
    # A digest of the instrumentation's name.
    scope: str = ""
    flaws: list[Flaw] = []
    # The tool's span
    ran: Mention | None = None
    is_name_guessed: bool = False
    # The agent's or the model's
    agent: str = ""
    model: str = ""
    usage: Record = {}
    is_running_total: bool = False
    response_id: str = ""
    is_from_logs: bool = False
    # How many messages it was sent, negative if they are not all there.
    sent: int = 0
    told: list[Mention] = []
    prompts: list[Prompt] = []
    replies: list[Reply] = []
    asks: list[Mention] = []
    provider_ran: list[Mention] = []

    # Span ids are unique only within a trace, and a session can hold many traces.
    prefix: str = ""
    key: str = ""
    parent_key: str = ""
    # The session that it names or is stored in.
    conversation: str = ""
    # Stored with no more than its place and figures, so its events cannot be made again and stay as they are.
    is_settled: bool = False
    # Its prompts' words by their ids, where they are at hand.
    texts: dict[str, str] = {}

    def __post_init__(self) -> None:
        self.prefix = self.prefix or digest(self.trace_id)
        self.key, self.parent_key = f"{self.prefix}:{self.id}", self.parent_id and f"{self.prefix}:{self.parent_id}"

    @property
    def order(self) -> tuple[int, int, str]:
        return self.start, -self.end, self.key

    @property
    def tokens(self) -> tuple[int, int] | None:
        return tokens_in(self.usage)

    @property
    def has_output(self) -> bool:
        return bool(self.replies or self.asks or self.provider_ran)

    def contains(self, other: "Node") -> bool:
        # Instrumentations round their times differently.
        return self.start - 1000 <= other.start and other.end <= self.end + 1000

    def describe_in(self, event: RawEvent, is_settled: bool) -> None:
        """Make this the span's own event. What the event says already goes unsaid."""
        span = msgspec.to_builtins(self)
        for name in _NOT_IN_SPAN:
            span.pop(name, None)
        span |= {"name": self.name, "role": self.role.value}
        if self.end // 1000 != event["timestamp"]:
            span["end"] = self.end // 1000
        for name, usual in _said_by(event).items():
            if (value := span.pop(name, type(usual)())) != usual:
                span[name] = value
        if is_settled:
            span = {
                name: span[name] for name in ("name", "parentId", "role", "agent", "responseId", "end") if name in span
            } | {"settled": True}
        else:
            span["micros"] = [self.start % 1000, self.end % 1000]
        event["span"] = span
        if self.end > self.start or not self.is_from_logs:
            event["durationMs"] = self.end // 1000 - self.start // 1000


def tokens_in(usage: Record) -> tuple[int, int] | None:
    tokens = as_count(usage.get("inputTokens")) or 0, as_count(usage.get("outputTokens")) or 0
    return tokens if any(tokens) else None


def _said_by(event: RawEvent) -> Record:
    return {
        "role": str(_USUAL_ROLES.get(event["type"], "")),
        "model": as_str(event.get("model")),
        "usage": as_dict(event.get("usage") or event.get("totalUsage")),
    }


def node_of(event: RawEvent) -> Node | None:
    """None unless this is a span's own event. Any client can send an event that only looks like one."""
    if not isinstance(span := event.get("span"), dict):
        return None
    end = as_count(span.get("end")) or event["timestamp"]
    start = end - (as_count(event.get("durationMs")) or 0)
    try:
        micros = msgspec.convert(span.get("micros", (0, 0)), tuple[int, int])
        place = {"start": start * 1000 + micros[0], "end": end * 1000 + micros[1], "isSettled": "micros" not in span}
        ids = {"traceId": event.get("traceId"), "id": event.get("spanId"), "prefix": ""}
        node = msgspec.convert(_said_by(event) | span | place | ids, Node)
    except msgspec.ValidationError:
        return None
    if node.role == Role.TOOL and node.ran is None:
        node.ran = Mention(as_str(event.get("actionId")), as_str(event.get("toolName") or event.get("tool")), "")
    return node


def is_no_work(event: EventData) -> bool:
    """Whether it only tells of a span that is no agent, chain, model call or tool, such as a web request's."""
    span = as_dict(event.get("span"))
    # Version 1 wrote neither of these, and took for plumbing some work that it could not read.
    is_plumbing = span.get("role") == Role.PLUMBING and ("micros" in span or "settled" in span)
    return "traceId" in event and (is_plumbing or event["type"] in (EventType.STATUS_UPDATE, EventType.WARNING))
