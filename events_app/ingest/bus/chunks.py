"""Masks streamed chunks before they reach the bus, with each session's state kept in Redis."""

import copy
from collections import Counter
from collections.abc import Sequence

import msgspec
from django.conf import settings
from django.db import transaction

from events_app.ingest.bus import shards
from events_app.ingest.prepare import Prepared
from events_app.ingest.streams import ChunkMasker
from runreel.redaction import Redactor
from runreel.schema.events import pieces_of
from runreel.schema.hashes import short_hash
from sessions_app.models import Session

KEPT_SECONDS = 24 * 3600
_CHUNKS_REMEMBERED = 1000


class ChunkMemory(msgspec.Struct):
    """A chunk that is sent again must not be scanned again.

    Its stream has moved on, so the end of a secret would pass unmasked, and the stream would lose its place.
    """

    streams: dict[str, list] = {}
    # What masking made of each recent chunk: its texts and the masks that it added, or None if it changed nothing.
    recent: dict[int, tuple[list[str], dict[str, int]] | None] = {}

    @classmethod
    def load(cls, stored: bytes | None) -> "ChunkMemory":
        return msgspec.msgpack.decode(stored, type=cls) if stored else cls()

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def mask(self, batch: Sequence[Prepared], redactor: Redactor) -> list[Prepared]:
        """The batch itself is left as it is, in case another server gets in first and this has to be done again."""
        masked = [self._mask(prepared, redactor) if pieces_of(prepared.event) else prepared for prepared in batch]
        self.recent = dict(list(self.recent.items())[-max(_CHUNKS_REMEMBERED, len(batch)) :])
        return masked

    def _mask(self, sent: Prepared, redactor: Redactor) -> Prepared:
        masked = Prepared(copy.deepcopy(sent.event), sent.digest, files=sent.files)
        identity = short_hash(sent.event["id"], sent.digest)
        if identity not in self.recent:
            ChunkMasker(redactor).mask([masked], self.streams)
            texts = [holder[field] for _, holder, field in pieces_of(masked.event)]
            self.recent[identity] = None if masked.event == sent.event else (texts, masked.masks)
        elif earlier := self.recent[identity]:
            for (_, holder, field), text in zip(pieces_of(masked.event), earlier[0], strict=True):
                holder[field] = text
            masked.masks = earlier[1]
        masked.count(Counter(sent.masks))
        return masked


def redis_key(project_id: int, session: str) -> str:
    return f"{shards.PREFIX}chunks:{project_id}:{session}"


def forget(session: Session) -> None:
    """For a scrub or a deletion: the state holds the last lines of each stream."""
    if settings.RUNREEL_BUS:
        name = redis_key(session.project_id, session.external_id)
        transaction.on_commit(lambda: shards.client().delete(name), robust=True)
