"""The half of ingestion that runs in the transaction: drop duplicates, number the rest, and write them."""

from collections import Counter
from collections.abc import Sequence

from django.utils import timezone

from events_app.db import lookups, session_rows
from events_app.derive import totals
from events_app.derive.placing import derive
from events_app.ingest.prepare import Prepared
from events_app.ingest.streams import ChunkMasker
from events_app.live import changes
from events_app.storage import log
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import as_count
from sessions_app.models import Session

_SAVED_FIELDS = (*totals.FIELDS, "title", "message_count", "masks", "streams", "updated_at", "review_due")


def store(session: Session, batch: Sequence[Prepared], masker: ChunkMasker | None) -> int:
    """Append to a locked session's log, and count the new events. With no `masker`, chunks are already masked."""
    id_hashes = [event_id_hash(prepared.event["id"]) for prepared in batch]
    earlier = lookups.stored_versions(session, set(id_hashes)) if session.last_seq else []
    if not (fresh := _without_duplicates(batch, id_hashes, earlier)):
        return 0
    for seq, (_, prepared) in enumerate(fresh, session.last_seq + 1):
        prepared.event["seq"] = seq
    if masker:
        masker.mask((prepared for _, prepared in fresh), session.streams)

    new = [
        log.NewEvent(prepared.event, id_hash, prepared.digest, prepared.files, prepared.form)
        for id_hash, prepared in fresh
    ]
    rows_by_id = {version.id_hash: version.row for version in earlier}
    log.append(session, new, derive(session, [each.event for each in new], [each.id_hash for each in new], rows_by_id))

    if masks := [Counter(prepared.masks) for _, prepared in fresh if prepared.masks]:
        session.masks = dict(sum(masks, Counter(session.masks)))
    session.updated_at = timezone.now()
    session.review_due = session.review_due or session.next_review()
    session_rows.save(session, _SAVED_FIELDS)
    changes.announce(session.pk)
    return len(fresh)


def _without_duplicates(
    batch: Sequence[Prepared], id_hashes: Sequence[int], earlier: Sequence[lookups.StoredVersion]
) -> list[tuple[int, Prepared]]:
    seen = {(version.id_hash, version.digest) for version in earlier}
    # An export holds events as they were stored, not as they were sent, so their digests differ from the originals'.
    originals = {(version.id_hash, version.seq) for version in earlier}
    fresh = []
    for id_hash, prepared in zip(id_hashes, batch, strict=True):
        event = prepared.event
        is_own_export = "exportedSeq" in event and (id_hash, as_count(event.pop("exportedSeq"))) in originals
        if (id_hash, prepared.digest) not in seen and not is_own_export:
            seen.add((id_hash, prepared.digest))
            fresh.append((id_hash, prepared))
    return fresh
