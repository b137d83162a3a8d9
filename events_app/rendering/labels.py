"""Words for the types and states that logs give as identifiers."""

import re

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from runreel.analysis.mcp_names import mcp_name
from runreel.analysis.tool_details import ToolDetails
from runreel.messages.reading import read_message
from runreel.schema.event_types import EventType, traits_of
from runreel.schema.statuses import CALL_WORDS, word_of
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import Json, Record, as_text, first_of

_BETWEEN_WORDS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s_.:/-]+")
_ACRONYMS = {"ai", "api", "ci", "cli", "http", "id", "ide", "json", "llm", "mcp", "pr", "sdk", "sql", "ui", "url"}
# Records that agents' logs have, and that are kept under their own type.
_RECORD_NAMES = {
    "pr-link": _("Pull request"),
    "api_error": _("API error"),
    "custom-title": _("Renamed"),
    "model_change": _("Model changed"),
    "session.model_change": _("Model changed"),
    "subagent.started": _("Subagent started"),
    "subagent.completed": _("Subagent finished"),
    "info": _("Notice"),
    "notice": _("Notice"),
}
_ROLE_NAMES = {"system": _("System"), "user": _("User"), "assistant": _("Assistant"), "tool": _("Tool")}
STATUS_NAMES = {
    "running": _("Running"),
    "success": _("Succeeded"),
    "error": _("Failed"),
    "fallback": _("Fell back"),
    "stopped": _("Finished"),
    "waiting": _("Waiting"),
}
_STATE_NAMES = {
    "pending": _("Pending"),
    "queued": _("Queued"),
    "generating": _("Generating"),
    "loading": _("Generating"),
    "loaded": _("Ready"),
    "ready": _("Ready"),
    "done": _("Done"),
    "failed": _("Failed"),
}


def as_words(identifier: str) -> str:
    """`apiRetry` and `API_RETRY` are both "API retry"."""
    words = [word.lower() for word in _BETWEEN_WORDS.split(identifier[:200]) if word]
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[:1].upper() + text[1:] or identifier


def type_name(event_type: str) -> str:
    label = traits_of(event_type).label
    return gettext(label) if label else str(_RECORD_NAMES.get(event_type) or as_words(event_type))


def source_name(event: Record) -> str:
    """Of an event on its own, as in a search hit: its tool, its sender, its model or its type."""
    sender = as_text(event.get("sender")) if event["type"] in (EventType.CHAT, EventType.CHAT_DELTA) else ""
    if event["type"] == EventType.TERMINAL_UPDATE:
        return gettext(ToolKind.TERMINAL.traits.label)
    named = as_text(first_of(event, "toolName", "tool")) or _ROLE_NAMES.get(sender) or as_text(event.get("model"))
    return str(named or type_name(event["type"]))


def state_name(state: str) -> str:
    """A sentence is left as it is."""
    word = word_of(state)
    known = _STATE_NAMES.get(word) or STATUS_NAMES.get(word)
    return str(known or (as_words(state) if word in CALL_WORDS or re.fullmatch(r"[A-Za-z_-]+", state) else state))


def role_name(message: Json) -> str:
    role = read_message(message).role if isinstance(message, dict) else ""
    return str(_ROLE_NAMES.get(role) or as_words(role[:30]) or gettext("Message"))


def tool_name(call: ToolDetails) -> str:
    """The agent's own name for it. One that gave only a kind is called as the filter calls that kind."""
    if named := mcp_name(call):
        return str(named)
    kind = TOOL_KINDS.get(call.name)
    is_only_kind = kind and kind != ToolKind.OTHER and not call.event.get("toolName")
    return gettext(kind.traits.label) if kind and is_only_kind and kind.traits.label else call.name
