"""Masks stored events again, for a link or a scrub, and leaves them able to play."""

from collections.abc import Sequence
from typing import cast

from runreel.analysis.text import current_revisions
from runreel.messages.usage import read_usage, with_models_masked
from runreel.redaction import Redactor
from runreel.schema.event_types import EventType
from runreel.schema.events import FIGURES, SENDERS, EventData, pieces_of, plain
from runreel.schema.statuses import CALL_WORDS, RUN_WORDS
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Json, Record, as_dict, strings_in

_FIELD_NAMES = EventData.__annotations__.keys()
# Our own words, by field. They give nothing away, though a phrase such as "user" or "error" matches them.
_OWN_WORDS = {
    "type": frozenset(EventType),
    "sender": SENDERS,
    "status": (*CALL_WORDS, "argumentsFinished"),
    "agentStatus": RUN_WORDS,
    "tool": TOOL_KINDS,
}


def mask_event(redactor: Redactor, event: EventData) -> EventData:
    """The event itself if nothing changes. A chunk should have been through `mask_chunks`."""
    fields = plain(event)
    recorded = {name: value for name, value in fields.items() if not _is_ours(name, value)}
    if (masked := redactor.value(recorded)) is recorded or masked == recorded:
        return event
    masked = _with_our_names(recorded, masked)
    if isinstance(delta := fields.get("delta"), dict):
        masked["delta"] = _with_our_names(delta, masked["delta"])
    if counts := read_usage(fields.get("usage")):
        masked["usage"] = as_dict(masked["usage"]) | with_models_masked(counts, redactor.text)
    return cast(EventData, {name: value for name, value in fields.items() if name not in recorded} | masked)


def _is_ours(name: str, value: Json) -> bool:
    if name in _OWN_WORDS:
        return isinstance(value, str) and value in _OWN_WORDS[name]
    return name == "sessionId" or (name in FIGURES and (type(value) is int or not strings_in(value)))


def _with_our_names(original: Record, masked: Record) -> Record:
    pairs = zip(original, masked.items(), strict=True)
    return {old if old in _FIELD_NAMES else new: value for old, (new, value) in pairs}


def mask_chunks(
    redactor: Redactor, chunks: Sequence[EventData], before: Sequence[EventData] = (), may_go_on: bool = False
) -> None:
    """In place: neighbouring chunks of one row, in replay order, as the one text that follows `before`."""
    revised = current_revisions(chunks)
    # A reader sees a revision in the place of what it revises.
    for order in (chunks, revised) if len(revised) < len(chunks) else (chunks,):
        pieces = [piece for event in order for piece in pieces_of(event)]
        for field in {piece.field for piece in pieces}:
            holders = [piece.holder for piece in pieces if piece.field == field]
            earlier = "".join(p.holder[field] for event in before for p in pieces_of(event) if p.field == field)
            texts = redactor.chunks([holder[field] for holder in holders], earlier[-redactor.reach :], None, may_go_on)
            for holder, text in zip(holders, texts, strict=True):
                holder[field] = text
