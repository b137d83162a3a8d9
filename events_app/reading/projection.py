"""What an audience sees of an event. With any flag set, only the fields that its type's row names pass."""

import re
from typing import cast

from events_app.reading.audience import Audience
from events_app.storage import long_values, message_pool
from runreel.analysis.calls import ERROR
from runreel.analysis.outcomes import run_status_of, status_of
from runreel.messages.content import text_of
from runreel.messages.usage_sources import provider_of, usage_of
from runreel.schema.event_types import CALL_TYPES, EventType, traits_of
from runreel.schema.events import MAX_NAME_LENGTH, EventData, EventFields, plain
from runreel.schema.hide_flags import HideFlag, any_of
from runreel.schema.tool_kinds import kind_of
from runreel.schema.values import Json, Record, as_dict, as_str, first_of, present, unpacked

# What a hidden event keeps: what it is, when, and how it ended.
_OUTLINE = """id sessionId seq type timestamp sender agentId parentActionId actionId callId shellId targetEventId
    tool toolName status agentStatus durationMs exitCode model folded timeEstimated providerRan copied
    heading unseen reused""".split()  # noqa: SIM905


_IMAGE_FIELDS = {"screenshot", "screenshots", "image", "images", "image_url", "imageUrl", "previewSrc", "thumbnail"}
_IMAGE_IN_TEXT = re.compile(
    r"!\[[^\]\n]{0,300}\]\([^)\s]{0,2000}(?: [^)\n]{0,300})?\)"
    r"|(?:blob|data):(?:image|video)/[\w.+;,=/-]+"
    r"|https?://[^\s\"'<>)]{1,500}?\.(?:png|jpe?g|gif|webp|avif|bmp|svg)\b[^\s\"'<>)]*",
    re.IGNORECASE,
)
_IMAGE_NAME = re.compile(r"\.(png|jpe?g|gif|webp|avif|bmp|svg)$", re.IGNORECASE)


def project(event: EventData, kind: str, audience: Audience) -> EventData:
    """The fields that an outsider may have. `kind` is the stored kind of the event's row. Secrets are masked after."""
    is_cut = bool(event.pop(long_values.FIELD, None))
    event.pop("snapshot", None)
    event.pop("workingFolder", None)
    if audience.is_restricted and _is_hidden(event, kind, audience):
        return _outline(event) | {"hidden": True}
    # Model inputs repeat everything, under `messages` or under a name that only their sender knows.
    if audience.hidden or (audience.clip and event["type"] == EventType.LLM_CALL):
        event = {**_outline(event), **_allowed_fields(event, audience)}
    elif audience.clip:
        event.pop("messages", None)
        event.pop(message_pool.FIELD, None)
    return event | {"cut": True} if is_cut else event


def project_warnings(warnings: list[Record], audience: Audience) -> list[Record]:
    """They can quote anything, so a link that hides their events says only that there are some."""
    if warnings and audience.hidden & EventType.WARNING.traits.hidden_by:
        return [{"code": "hidden", "message": "This recording may be incomplete. This link hides the details."}]
    return warnings


def keep_failure(event: EventData, phase: str) -> None:
    """A failure stays one, though the result that showed it is hidden, masked or cut short."""
    if phase != ERROR:
        return
    if event["type"] in CALL_TYPES and status_of(event) != ERROR:
        event["status"] = ERROR
    elif event["type"] == EventType.STATUS_UPDATE and run_status_of(event) != "error":
        event["agentStatus"] = "error"


def _is_hidden(event: EventData, kind: str, audience: Audience) -> bool:
    event_type = event["type"]
    # Folded plumbing and injected context can quote anything that came before.
    if event.get("folded") is True and event_type not in (
        EventType.PLAN_UPDATE,
        EventType.LLM_CALL,
        EventType.TOOL_USED,
    ):
        return True
    hidden_by = traits_of(event_type).hidden_by
    if event_type == EventType.TOOL_USED:
        hidden_by = kind_of(kind).traits.hidden_by | kind_of(event.get("tool") or kind).traits.hidden_by
    elif event_type == EventType.CHAT_DELTA and as_dict(event.get("delta")).get("thought") is True:
        hidden_by = any_of(HideFlag.THINKING)
    elif event_type in (EventType.FILE, EventType.ATTACHMENT) and _is_image(event):
        hidden_by |= {HideFlag.IMAGES}
    return bool(hidden_by & audience.hidden)


def _outline(event: EventData) -> EventData:
    outline = {name: plain(event)[name] for name in _OUTLINE if _is_label(event.get(name))}
    outline["id"] = event["id"]
    if event["type"] == EventType.LLM_CALL:
        outline |= present(usage=usage_of(event) or None, provider=provider_of(event) or None)
    return cast(EventData, outline)


def _is_label(value: Json) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and len(value) <= MAX_NAME_LENGTH)


def _allowed_fields(event: EventData, audience: Audience) -> EventFields:
    fields = {name: plain(event)[name] for name in traits_of(event["type"]).shown_fields.split() if name in event}
    if event["type"] in (EventType.CHAT, EventType.LLM_CALL):
        # Content blocks can be thinking, tool calls or files. Only plain words pass.
        for name in fields.keys() & {"content", "contents", "output"}:
            words = text_of(unpacked(fields[name]) if name == "output" else fields[name])
            fields[name] = [{"type": "text", "value": words}] if name == "contents" else words
    if "delta" in fields:
        thought = None if HideFlag.THINKING in audience.hidden else first_of(fields["delta"], "thought")
        fields["delta"] = present(content=as_str(first_of(fields["delta"], "content")), thought=thought)
    if HideFlag.FILES in audience.hidden:
        fields.pop("attachments", None)
        fields.pop("diff", None)
    return cast(EventFields, _without_images(fields) if HideFlag.IMAGES in audience.hidden else fields)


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
