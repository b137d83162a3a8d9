"""The server's half of the bus."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from events_app.ingest.bus import chunks, shards
from events_app.ingest.bus.entries import BusEntry, BusEvent, pack_files
from events_app.ingest.prepare import Preparer
from events_app.ingest.service import EVENTS, Batches, Receipt, ingest, prepare_all
from runreel.redaction import Redactor
from runreel.schema.events import pieces_of
from runreel.schema.values import Json, encode
from sessions_app.models import Project


def record(project: Project, user: User | None, sent: Iterable[Json]) -> Receipt:
    """Like `ingest`, but through the bus if that is on. The receipt then lists `queued` names, not `sessions`."""
    if not settings.RUNREEL_BUS:
        return ingest(project, user, sent)
    preparer, receipt = Preparer(project), Receipt()
    if batches := prepare_all(preparer, sent, receipt):
        with shards.redis_errors():
            shards.require_room()
            _append(project.pk, user.pk if user else None, batches, preparer.redactor)
        receipt.queued, receipt.accepted = list(batches), sum(map(len, batches.values()))
        EVENTS.labels("queued").inc(receipt.accepted)
    return receipt


def _append(project_id: int, user_id: int | None, batches: Batches, redactor: Redactor) -> None:
    pending_files = {name: pack_files(batch) for name, batch in batches.items()}
    streaming = [name for name, batch in batches.items() if any(pieces_of(each.event) for each in batch)]
    redis_keys = {name: chunks.redis_key(project_id, name) for name in streaming}

    def append_all(transaction: Any) -> None:
        stored = dict(zip(redis_keys, transaction.mget(redis_keys.values()), strict=True)) if redis_keys else {}
        transaction.multi()
        for name, batch in batches.items():
            if name in redis_keys:
                memory = chunks.ChunkMemory.load(stored[name])
                batch = memory.mask(batch, redactor)
                transaction.set(redis_keys[name], memory.dump(), ex=chunks.KEPT_SECONDS)
            body = encode(BusEntry(project_id, user_id, name, list(map(BusEvent.of, batch))))
            shards.append(transaction, shards.shard_of(project_id, name), body, pending_files[name])

    # The entries and the streams' state change together or not at all.
    shards.client().transaction(append_all, *redis_keys.values())
