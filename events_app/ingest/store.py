"""The half of ingestion that runs in the transaction: drop duplicates, number the rest, and write them."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

from django.utils import timezone

from events_app.db import lookups, session_rows
from events_app.derive import retracting, titles, totals
from events_app.derive.placing import derive
from events_app.ingest import rereading
from events_app.ingest.prepare import Prepared
from events_app.ingest.provisional import has_fuller_record, provisional_seqs
from events_app.ingest.scores import store_scores
from events_app.ingest.streams import ChunkMasker
from events_app.live import changes
from events_app.storage import log
from runreel.analysis.pairing import Placement
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData
from runreel.schema.hashes import event_id_hash
from runreel.schema.retractions import retracted_by
from runreel.schema.scores import is_score
from runreel.schema.values import as_count
from sessions_app.models import Session
from sessions_app.provenance import PROVENANCE_FIELDS

Versions = Sequence[lookups.StoredVersion]

_SAVED_FIELDS = (
    *totals.FIELDS,
    *("title", "message_count", "masks", "streams", "updated_at", "review_due", "retracted_count", "rewrites"),
)


def store(session: Session, batch: Sequence[Prepared], masker: ChunkMasker | None, revives: bool = False) -> int:
    """Append to a locked session's log, and count the new events. With no `masker`, chunks are already masked.

    An event that was retracted is a duplicate if it is sent again, unless the sender knows that it `revives` it.
    """
    scores = [each for each in batch if is_score(each.event)]
    if not scores:
        return _store_in_log(session, batch, masker, revives)
    rest = [each for each in batch if not is_score(each.event)]
    return _store_in_log(session, rest, masker, revives) + store_scores(session, scores)


def _store_in_log(session: Session, batch: Sequence[Prepared], masker: ChunkMasker | None, revives: bool) -> int:
    count, rewrites = 0, session.rewrites
    for are_retractions, group in groupby(batch, lambda each: each.event["type"] == EventType.RETRACTION):
        some = list(group)
        count += _retract(session, some, revives) if are_retractions else _append(session, some, masker, revives)
    if not count and session.rewrites == rewrites:
        return 0
    if session.has_branches:
        _follow_branches(session, {each.event["type"] for each in batch})
    if session.retracted_count:
        retracting.move_comments(session)
    session.updated_at = timezone.now()
    session.review_due = session.review_due or session.next_review()
    has_spans = any("span" in each.event for each in batch)
    session_rows.save(session, (*_SAVED_FIELDS, *PROVENANCE_FIELDS, "tags") if has_spans else _SAVED_FIELDS)
    changes.announce(session.pk)
    return count


def _follow_branches(session: Session, new_types: set[str]) -> None:
    # Rows that viewers already have may now be undone.
    session.rewrites += EventType.BRANCH in new_types
    if new_types & {EventType.BRANCH, EventType.CHAT, EventType.RETRACTION}:
        titles.retitle(session)


def _versions(session: Session, id_hashes: Collection[int]) -> tuple[Versions, Versions]:
    """The stored events with these ids: all of them, and those that stand."""
    versions = lookups.stored_versions(session, id_hashes) if session.last_seq and id_hashes else []
    if not (versions and session.retracted_count):
        return versions, versions
    retracted = lookups.retracted_among(session, [version.seq for version in versions])
    return versions, [version for version in versions if version.seq not in retracted]


def _retract(session: Session, batch: Sequence[Prepared], revives: bool) -> int:
    """One that finds nothing to take back is not stored."""
    id_hashes = [event_id_hash(prepared.event["id"]) for prepared in batch]
    seqs: set[int] = set()
    new = []
    for id_hash, prepared in _without_duplicates(batch, id_hashes, [] if revives else _versions(session, id_hashes)[0]):
        if found := _taken_back(session, prepared.event):
            seqs.update(found)
            prepared.event["seq"] = session.last_seq = session.last_seq + 1
            new.append(log.NewEvent(prepared.event, id_hash, prepared.digest, prepared.files, prepared.form))
    if new:
        log.append(session, new, [Placement(each.id_hash, 0, RowKind.NOTE.value, "", True) for each in new])
        retracting.mark_retracted(session, [each.event["seq"] for each in new])
        retracting.retract(session, seqs)
    return len(new)


def _taken_back(session: Session, retraction: EventData) -> set[int]:
    if retraction.get("provisional") is True:
        return provisional_seqs(session)
    seqs = {version.seq for version in _versions(session, set(map(event_id_hash, retracted_by(retraction))))[1]}
    if seqs and (since := as_count(retraction.get("since"))) is not None:
        return set(log.standing(session).filter(seq__in=seqs, timestamp__gte=since).values_list("seq", flat=True))
    return seqs


def _append(session: Session, batch: Sequence[Prepared], masker: ChunkMasker | None, revives: bool) -> int:
    if session.last_seq and any("provisional" in each.event for each in batch) and has_fuller_record(session):
        batch = [each for each in batch if each.event.get("provisional") is not True]
    batch, replaced = rereading.make_way(session, batch) if session.reread_seq else (batch, ())
    id_hashes = [event_id_hash(prepared.event["id"]) for prepared in batch]
    earlier, standing = _versions(session, set(id_hashes))
    if replaced:
        earlier = [version for version in earlier if version.seq not in replaced]
    if not (fresh := _without_duplicates(batch, id_hashes, standing if revives else earlier)):
        return 0
    for seq, (_, prepared) in enumerate(fresh, session.last_seq + 1):
        prepared.event["seq"] = seq
    if masker:
        masker.mask((prepared for _, prepared in fresh), session.streams)

    new = [
        log.NewEvent(prepared.event, id_hash, prepared.digest, prepared.files, prepared.form)
        for id_hash, prepared in fresh
    ]
    rows_by_id = {version.id_hash: version.row for version in standing}
    log.append(session, new, derive(session, [each.event for each in new], [each.id_hash for each in new], rows_by_id))

    if masks := [Counter(prepared.masks) for _, prepared in fresh if prepared.masks]:
        session.masks = dict(sum(masks, Counter(session.masks)))
    return len(fresh)


def _without_duplicates(
    batch: Sequence[Prepared], id_hashes: Sequence[int], earlier: Versions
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
