"""The half of ingestion that needs no database: validate, clean, digest and redact each event."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Iterable

import msgspec
from django.conf import settings
from django.utils.crypto import salted_hmac
from xxhash import xxh3_128_digest

from events_app.storage import long_values, message_pool
from events_app.storage.blobs import Files
from runreel.errors import InvalidInput
from runreel.formats.normalising import Normaliser
from runreel.otlp import provenance
from runreel.redaction import masks_in, redactor_for
from runreel.schema.event_types import EventType
from runreel.schema.events import IDENTIFIERS, MAX_NAME_LENGTH, EventData, pieces_of, plain
from runreel.schema.hashes import short_hash
from runreel.schema.scores import LONGEST_LABEL, LONGEST_NAME, is_score
from runreel.schema.values import Json, Record, as_text, first_of
from sessions_app.errors import too_large
from sessions_app.models import Project
from sessions_app.sessions import masked_identifier

_LONGEST_IDENTIFIER = 1024
_DATA_URI, _MASK = b"\0data:", b"[REDACTED:"
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Prepared(msgspec.Struct):
    """An event that is fit to store, except for a streamed chunk's text, which is masked with its stream."""

    event: EventData
    digest: int
    masks: dict[str, int] = {}
    files: Files = {}
    # Its length as JSON.
    size: int = 0
    # For a large event, what `stored_form` gives, worked out before the transaction.
    form: tuple[str, set[str]] | None = None

    def count(self, masks: Counter[str]) -> None:
        if masks:
            self.masks = dict(masks + Counter(self.masks))


class Preparer:
    def __init__(self, project: Project) -> None:
        self.redactor = redactor_for(project.redaction_policy)
        self._normalise = Normaliser(settings.RUNREEL_MAX_JSON_DEPTH)
        # Keyed, or the digest would let someone confirm a guess at a masked secret.
        self._digest = hashlib.blake2b(digest_size=8, key=salted_hmac("event digest", "", algorithm="sha256").digest())
        self._max_bytes = settings.RUNREEL_MAX_EVENT_BYTES

    def __call__(self, sent: Iterable[Json]) -> tuple[list[Prepared], dict[int, InvalidInput]]:
        """The usable events, and by position why the others are not. An item that did not parse comes as its error."""
        usable, texts, rejected = [], [], {}
        for index, item in enumerate(sent):
            try:
                if isinstance(item, InvalidInput):
                    raise item
                event, text = self._normalise(item)
                usable.append(self._identify(event, is_timed=first_of(item, "timestamp", "ts") is not None))
                texts.append(text)
            except InvalidInput as error:
                rejected[index] = error
        suspects = self.redactor.suspects(texts)
        for at, (prepared, text) in enumerate(zip(usable, texts, strict=True)):
            if at in suspects or _DATA_URI in text or _MASK in text:
                self._redact(prepared, text)
            if prepared.event["type"] == EventType.CANVAS:
                shapes = _encode_sorted(prepared.event.get("shapes"))
                prepared.event["snapshot"] = str(long_values.keep(shapes, "application/json", prepared.files))
        return usable, rejected

    def _identify(self, event: EventData, is_timed: bool) -> Prepared:
        content = self._content_of(event, is_timed)
        if len(content) > self._max_bytes:
            raise too_large("RUNREEL_MAX_EVENT_BYTES", "The event")
        digest = self._digest.copy()
        digest.update(xxh3_128_digest(content))
        if message_pool.FIELD in event:
            event["clientMessageRanges"] = event.pop(message_pool.FIELD)
        name = as_text(event.get("id")) or uuid.uuid4().hex
        event["id"] = name if len(name) <= _LONGEST_IDENTIFIER else f"long-{short_hash(name):x}"
        return Prepared(event, int.from_bytes(digest.digest(), signed=True), size=len(content))

    @staticmethod
    def _content_of(event: EventData, is_timed: bool) -> bytes:
        """What makes two events the same. A time that was filled in or moved can differ when one is sent again."""
        content = plain(event).copy()
        del content["sessionId"]
        if not is_timed or "timeEstimated" in event or "sourceTimestamp" in event:
            del content["timestamp"]
            content.pop("timeEstimated", None)
        return _encode_sorted(content)

    def _redact(self, prepared: Prepared, text: bytes) -> None:
        event, found = prepared.event, Counter[str]()
        chunks = {piece.field: piece.holder.pop(piece.field) for piece in pieces_of(event)}
        # A score has no place in the log, and so none for a file.
        if _DATA_URI in text and not is_score(event):
            event = long_values.extract_data_uris(event, prepared.files, self.redactor, found)
        masked = self.redactor.value(event, found)
        if found:
            ids = {name: value for name in IDENTIFIERS if isinstance(value := event.get(name), str)}
            masked |= {name: masked_identifier(self.redactor, value) for name, value in ids.items()}
            # A project's own pattern can match anything, even the fields that make this an event.
            masked["type"] = as_text(masked.get("type", "masked"))[:MAX_NAME_LENGTH]
            masked["timestamp"] = event["timestamp"]
            if is_score(event):
                masked |= self._masked_score(event)
            elif "span" in event:
                self._keep_users_apart(event, masked)
        if chunks:
            holder = masked.setdefault("delta", {}) if event["type"] == EventType.CHAT_DELTA else masked
            holder.update(chunks)
            masked["type"] = event["type"]
        prepared.event = masked
        # The recorder masks before it sends.
        prepared.count(found + masks_in(text.decode()) if _MASK in text else found)

    def _masked_score(self, event: EventData) -> Record:
        """It stays a score, though a mask is longer than what it hides, or its name is one such as `password`."""
        mask, value = self.redactor.text, event["value"]
        value = mask(value)[:LONGEST_LABEL] if isinstance(value, str) else value
        return {"type": event["type"], "name": mask(event["name"])[:LONGEST_NAME], "value": value}

    def _keep_users_apart(self, event: EventData, masked: EventData) -> None:
        """Two whose ids are masked stay two, as when the ids are given outright."""
        for sent, kept in zip(provenance.holders_in(event), provenance.holders_in(masked), strict=False):
            for name in provenance.NAMES["user_id"]:
                if isinstance(user := sent.get(name), str) and kept.get(name, user) != user:
                    kept[name] = masked_identifier(self.redactor, user)
