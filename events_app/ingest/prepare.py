"""The half of ingestion that needs no database: validate, clean, digest and redact each event."""

import hashlib
import uuid
from collections import Counter
from dataclasses import dataclass

import msgspec
from django.conf import settings
from django.utils.crypto import salted_hmac

from events_app import long_values, message_pool
from events_app.blobs import Files
from runreel.events import IDENTIFIERS, MAX_NAME_LENGTH, Event, Normaliser, pieces_of
from runreel.redaction import masks_in, redactor_for
from runreel.steps import short_hash
from runreel.values import Json, as_text, first_of
from sessions_app.api.body import too_large
from sessions_app.models import Project
from sessions_app.sessions import masked_identifier

_LONGEST_IDENTIFIER = 1024
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


@dataclass(slots=True)
class Prepared:
    """An event that is fit to store, except for a streamed chunk's text, which is masked with its stream."""

    event: Event
    digest: int
    size: int
    masks: Counter[str]
    files: Files


class Preparer:
    def __init__(self, project: Project) -> None:
        self.redactor = redactor_for(project.redaction_policy)
        self._normalise = Normaliser(settings.RUNREEL_MAX_JSON_DEPTH)
        # Keyed, or the digest would let someone confirm a guess at a masked secret.
        self._digest_key = salted_hmac("event digest", "", algorithm="sha256").digest()
        self._max_bytes = settings.RUNREEL_MAX_EVENT_BYTES

    def __call__(self, sent: Json) -> Prepared:
        event = self._normalise(sent)
        content = self._content_of(event, is_timed=first_of(sent, "timestamp", "ts") is not None)
        if len(content) > self._max_bytes:
            raise too_large("RUNREEL_MAX_EVENT_BYTES", "The event")
        digest = hashlib.blake2b(content, digest_size=8, key=self._digest_key).digest()
        prepared = Prepared(event, int.from_bytes(digest, signed=True), len(content), Counter(), {})
        if message_pool.FIELD in event:
            event["clientMessageRanges"] = event.pop(message_pool.FIELD)
        event["id"] = _usable_id(event.get("id"))
        self._redact(prepared, has_data_uri=b'"data:' in content)
        if b"[REDACTED:" in content:
            # The recorder masks before it sends.
            prepared.masks += masks_in(content.decode())
        return prepared

    @staticmethod
    def _content_of(event: Event, is_timed: bool) -> bytes:
        """What makes two events the same. A time that was filled in or moved can differ when one is sent again."""
        content = event.copy()
        del content["sessionId"]
        if not is_timed or "timeEstimated" in event or "sourceTimestamp" in event:
            del content["timestamp"]
            content.pop("timeEstimated", None)
        return _encode_sorted(content)

    def _redact(self, prepared: Prepared, has_data_uri: bool) -> None:
        event = prepared.event
        chunks = {piece.field: piece.holder.pop(piece.field) for piece in pieces_of(event)}
        if has_data_uri:
            event = long_values.extract_data_uris(event, prepared.files, self.redactor, prepared.masks)
        masked = self.redactor.value(event, prepared.masks)
        if prepared.masks:
            ids = {name: event[name] for name in IDENTIFIERS if isinstance(event.get(name), str)}
            masked |= {name: masked_identifier(self.redactor, value) for name, value in ids.items()}
            # A project's own pattern can match anything, even the fields that make this an event.
            masked["type"] = as_text(masked.get("type", "masked"))[:MAX_NAME_LENGTH]
            masked["timestamp"] = event["timestamp"]
        if chunks:
            holder = masked.setdefault("delta", {}) if event["type"] == "chatDelta" else masked
            holder.update(chunks)
            masked["type"] = event["type"]
        if event["type"] == "canvas":
            masked["snapshot"] = str(
                long_values.keep(_encode_sorted(masked.get("shapes")), "application/json", prepared.files)
            )
        prepared.event = masked


def _usable_id(sent: Json) -> str:
    text = as_text(sent) or uuid.uuid4().hex
    return text if len(text) <= _LONGEST_IDENTIFIER else f"long-{short_hash(text):x}"
