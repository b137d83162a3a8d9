"""What an audience sees of an event. With any flag set this is an allow-list: a field not named here stays behind."""

import re

from events_app.reading.audience import FILES, IMAGES, TERMINAL, THINKING, Audience
from events_app.storage import long_values, message_pool
from runreel.messages.usage import read_usage
from runreel.schema import tool_kinds
from runreel.schema.events import MAX_NAME_LENGTH, Event, text_of
from runreel.schema.values import Json, as_dict, as_str, first_of, present, unpacked

_ALL = frozenset((TERMINAL, FILES, THINKING, IMAGES))
_WORK = frozenset((TERMINAL, FILES))
_NONE: frozenset[str] = frozenset()

# What a hidden event keeps: what it is, when, and how it ended.
_OUTLINE = """id sessionId seq type timestamp sender agentId parentActionId actionId callId shellId targetEventId
    tool toolName status agentStatus durationMs exitCode model folded timeEstimated""".split()  # noqa: SIM905
_TOOL_FIELDS = """arguments argumentsDetail content description brief message result detail errorMsg feedback platform
    diff searchResults attachments url screenshot consoleMessages fromMyBrowser isYtbVideo"""
_FILE_FIELDS = "fileName path contentType content url"

# Event type: the flags that hide it, and its fields when none of them is set.
_TYPES = {
    "chat": (_NONE, "content contents messageType taskMode attachments"),
    "chatDelta": (_NONE, "delta finished rollback"),
    "explanation": (frozenset([THINKING]), "content"),
    "toolUsed": (_NONE, _TOOL_FIELDS),
    "terminalUpdate": (frozenset([TERMINAL]), "content cols rows"),
    "statusUpdate": (_WORK, "brief description errorMsg"),
    "liveStatus": (_WORK, "text"),
    "llmCall": (_NONE, "output"),
    "planUpdate": (_NONE, "tasks"),
    "newPlanStep": (_NONE, "stepId title"),
    "canvasImage": (frozenset([IMAGES]), "uid fileName width height src"),
    "canvas": (frozenset([IMAGES]), "shapes"),
    "file": (frozenset([FILES]), _FILE_FIELDS),
    "attachment": (frozenset([FILES]), _FILE_FIELDS),
    "speechGenerationUpdate": (frozenset([FILES]), "url"),
    "videoGenerationUpdate": (frozenset([FILES, IMAGES]), "url"),
}
_FIELDS = {event_type: fields.split() for event_type, (_, fields) in _TYPES.items()}
_TOOL_HIDDEN_BY = {
    "terminal": frozenset([TERMINAL]),
    "text_editor": frozenset([FILES]),
    "slides": frozenset([FILES]),
    "media_viewer": frozenset([FILES, IMAGES]),
    "search_image": frozenset([IMAGES]),
    "webdev": _WORK,
    "computer_use": _WORK,
    tool_kinds.OTHER: _ALL,
}

_IMAGE_FIELDS = {"screenshot", "screenshots", "image", "images", "image_url", "imageUrl", "previewSrc", "thumbnail"}
_IMAGE_IN_TEXT = re.compile(
    r"!\[[^\]\n]{0,300}\]\([^)\s]{0,2000}(?: [^)\n]{0,300})?\)"
    r"|(?:blob|data):(?:image|video)/[\w.+;,=/-]+"
    r"|https?://[^\s\"'<>)]{1,500}?\.(?:png|jpe?g|gif|webp|avif|bmp|svg)\b[^\s\"'<>)]*",
    re.IGNORECASE,
)
_IMAGE_NAME = re.compile(r"\.(png|jpe?g|gif|webp|avif|bmp|svg)$", re.IGNORECASE)


def project(event: Event, kind: str, audience: Audience) -> Event:
    """The fields that an outsider may have. `kind` is the stored kind of the event's row. Secrets are masked after."""
    is_cut = bool(event.pop(long_values.FIELD, None))
    event.pop("snapshot", None)
    if audience.is_restricted and _is_hidden(event, kind, audience):
        return _outline(event) | {"hidden": True}
    # Model inputs repeat everything, under `messages` or under a name that only their sender knows.
    if audience.hidden or (audience.clip and event["type"] == "llmCall"):
        event = _outline(event) | _allowed_fields(event, audience)
    elif audience.clip:
        event.pop("messages", None)
        event.pop(message_pool.FIELD, None)
    return event | {"cut": True} if is_cut else event


def _is_hidden(event: Event, kind: str, audience: Audience) -> bool:
    event_type = event["type"]
    # Folded plumbing and injected context can quote anything that came before.
    if event.get("folded") is True and event_type not in ("planUpdate", "llmCall", "toolUsed"):
        return True
    hidden_by = _TYPES[event_type][0] if event_type in _TYPES else _ALL
    if event_type == "toolUsed":
        own_kind = tool_kinds.kind_of(event["tool"]) if event.get("tool") else kind
        hidden_by = _TOOL_HIDDEN_BY.get(kind, _NONE) | _TOOL_HIDDEN_BY.get(own_kind, _NONE)
    elif event_type == "chatDelta" and as_dict(event.get("delta")).get("thought") is True:
        hidden_by = frozenset([THINKING])
    elif event_type in ("file", "attachment") and _is_image(event):
        hidden_by |= {IMAGES}
    return bool(hidden_by & audience.hidden)


def _outline(event: Event) -> Event:
    outline = {name: event[name] for name in _OUTLINE if _is_label(event.get(name))}
    outline["id"] = event["id"]
    if event["type"] == "llmCall" and (usage := read_usage(event.get("usage"))):
        outline["usage"] = usage
    return outline


def _is_label(value: Json) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and len(value) <= MAX_NAME_LENGTH)


def _allowed_fields(event: Event, audience: Audience) -> Event:
    fields = {name: event[name] for name in _FIELDS[event["type"]] if name in event}
    if event["type"] in ("chat", "llmCall"):
        # Content blocks can be thinking, tool calls or files. Only plain words pass.
        for name in fields.keys() & {"content", "contents", "output"}:
            words = text_of(unpacked(fields[name]) if name == "output" else fields[name])
            fields[name] = [{"type": "text", "value": words}] if name == "contents" else words
    if "delta" in fields:
        thought = None if THINKING in audience.hidden else first_of(fields["delta"], "thought")
        fields["delta"] = present(content=as_str(first_of(fields["delta"], "content")), thought=thought)
    if FILES in audience.hidden:
        fields.pop("attachments", None)
        fields.pop("diff", None)
    return _without_images(fields) if IMAGES in audience.hidden else fields


def _is_image(value: Json) -> bool:
    fields = as_dict(value)
    types = (as_str(fields.get(name)) for name in ("type", "contentType", "media_type", "mimeType"))
    name = as_str(first_of(fields, "fileName", "filename"))
    return any("image" in label.lower() for label in types) or bool(_IMAGE_NAME.search(name))


def _without_images(value: Json) -> Json:
    if isinstance(value, str):
        return _IMAGE_IN_TEXT.sub("[image hidden]", value)
    if isinstance(value, list):
        return [_without_images(member) for member in value if not _is_image(member)]
    if isinstance(value, dict):
        kept = (name for name, member in value.items() if name not in _IMAGE_FIELDS and not _is_image(member))
        return {name: _without_images(value[name]) for name in kept}
    return value
