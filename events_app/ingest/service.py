"""The one way in. REST, OTLP, imports and the bus's workers all end here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from django.contrib.auth.models import User
from django.db.models import Q
from prometheus_client import Counter

from events_app.db import session_rows
from events_app.db.health import noting_the_outcome
from events_app.ingest import strays
from events_app.ingest.prepare import Prepared, Preparer
from events_app.ingest.store import store
from events_app.ingest.streams import ChunkMasker
from events_app.models import Event
from events_app.storage import blobs
from events_app.storage.log import stored_form
from events_app.storage.long_values import LONG_TEXT
from events_app.storage.neighbours import STREAMED_TYPES
from runreel.errors import InvalidInput
from runreel.redaction import Redactor
from runreel.schema.event_types import EventType
from runreel.schema.events import pieces_of
from runreel.schema.hashes import event_id_hash
from runreel.schema.scores import is_score
from runreel.schema.values import Json, Record
from sessions_app import sessions
from sessions_app.access import as_uuid
from sessions_app.errors import describe
from sessions_app.models import Project, Session
from sessions_app.writing import short_transaction, write_transaction

Batches = dict[str, list[Prepared]]

_PIECE_EVENTS, _PIECE_SESSIONS, _PIECE_BYTES = 2000, 40, 2 * 2**20
_QUICKLY_SCANNED = 16 * 1024
EVENTS = Counter("runreel_events", "Events, by what this process did with them.", ["outcome"])


@dataclass
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    rejected: dict[int, InvalidInput] = field(default_factory=dict)
    sessions: list[Session] = field(default_factory=list)
    # The names of the sessions whose events went onto the bus, and of which nothing more is known yet.
    queued: list[str] = field(default_factory=list)

    def count(self, batch: list[Prepared], accepted: int) -> None:
        self.accepted += accepted
        if accepted < len(batch):
            # An importer sends retractions in case there is something to correct.
            self.duplicates += max(0, sum(each.event["type"] != EventType.RETRACTION for each in batch) - accepted)

    def report(self) -> None:
        EVENTS.labels("stored").inc(self.accepted)
        EVENTS.labels("duplicate").inc(self.duplicates)

    def as_json(self, base_url: str) -> Record:
        stored = [(str(each.id), each.external_id, each.last_seq, each.get_absolute_url()) for each in self.sessions]
        queued = [(None, name, None, f"/session/{quote(name, safe='')}") for name in self.queued]
        return {
            "accepted": self.accepted,
            "duplicates": None if self.queued else self.duplicates,
            "rejected": [{"index": index, "error": describe(error)} for index, error in self.rejected.items()],
            "sessions": [
                {"id": session_id, "externalId": name, "lastSeq": last_seq, "url": base_url + path}
                for session_id, name, last_seq, path in (*stored, *queued)
            ],
        }


def ingest(project: Project, user: User | None, sent: Iterable[Json]) -> Receipt:
    """Store what is usable, durably, and say what was not."""
    preparer = Preparer(project)
    receipt = Receipt()
    batches = prepare_all(preparer, sent, receipt)
    commit(project, user, batches, preparer.redactor, receipt)
    return receipt


def prepare_all(preparer: Preparer, sent: Iterable[Json], receipt: Receipt) -> Batches:
    usable, receipt.rejected = preparer(sent)
    EVENTS.labels("rejected").inc(len(receipt.rejected))
    return by_session(usable)


def by_session(usable: Iterable[Prepared]) -> Batches:
    batches: Batches = defaultdict(list)
    for prepared in usable:
        batches[prepared.event["sessionId"]].append(prepared)
    return batches


def commit(project: Project, user: User | None, batches: Batches, redactor: Redactor | None, receipt: Receipt) -> None:
    """In as many transactions as keep each one short. With no `redactor`, chunks are already masked."""
    stored: dict[str, Session] = {}
    masker = ChunkMasker(redactor) if redactor else None
    pieces = list(_in_pieces(batches))
    for piece in pieces:
        work_ahead(project, piece, masker)
        with noting_the_outcome(), short_transaction() if len(pieces) > 1 else write_transaction():
            stored |= store_piece(project, user, piece, masker, receipt)
    for name, batch in batches.items():
        for event in (each.event for each in batch if each.event["type"] == EventType.RETRACTION):
            if isinstance(stray := event.get("absorbs"), str):
                strays.absorb(project, name, stray)
    receipt.sessions = [stored[name] for name in batches]
    receipt.report()


def store_piece(
    project: Project, user: User | None, piece: Batches, masker: ChunkMasker | None, receipt: Receipt
) -> dict[str, Session]:
    """Within a write transaction. Gives each session as it then stands."""
    stored = {}
    for name, batch in piece.items():
        session = stored[name] = locked_or_new(project, user, name)
        receipt.count(batch, 0 if strays.has_absorbed(session, name) else store(session, batch, masker))
    return stored


def locked_or_new(project: Project, user: User | None, name: str) -> Session:
    session = None
    while session is None:
        session = session_rows.locked(project, name) or sessions.create_unless_taken(project, user, name)
    return session


def _in_pieces(batches: Batches) -> Iterator[Batches]:
    """Sessions come in one order for every writer, so that two requests cannot deadlock."""
    piece: Batches = defaultdict(list)
    count = size = 0
    for name in sorted(batches):
        for prepared in batches[name]:
            if count >= _PIECE_EVENTS or size >= _PIECE_BYTES or (len(piece) >= _PIECE_SESSIONS and name not in piece):
                yield piece
                piece, count, size = defaultdict(list), 0, 0
            piece[name].append(prepared)
            count, size = count + 1, size + prepared.size
    if piece:
        yield piece


def work_ahead(project: Project, piece: Batches, masker: ChunkMasker | None) -> None:
    """Whatever is slow and needs no lock: scanning long chunks, shortening large events, and writing files."""
    streamed = []
    for name, batch in piece.items():
        for prepared in (each for each in batch if each.size > LONG_TEXT):
            event = prepared.event
            if not (pieces_of(event) or "messages" in event or "exportedSeq" in event or is_score(event)):
                prepared.form = stored_form(event, prepared.files)
        if masker and sum(each.size for each in batch if each.event["type"] in STREAMED_TYPES) > _QUICKLY_SCANNED:
            states = project.sessions.filter(Q(external_id=name) | Q(pk=as_uuid(name))).values_list(
                "streams", flat=True
            )
            streamed.append((batch, states.first() or {}))
    if masker:
        masker.work_ahead(streamed)
    blobs.write(_files_of_new_events(project, piece))


def _files_of_new_events(project: Project, batches: Batches) -> blobs.Files:
    """A duplicate's files may have been scrubbed since, and would come back with nothing to hold or delete them."""
    with_files = [(event_id_hash(each.event["id"]), each) for batch in batches.values() for each in batch if each.files]
    if not with_files:
        return {}
    owners = project.sessions.filter(external_id__in=batches)
    stored = Event.objects.filter(session__in=owners, id_hash__in={id_hash for id_hash, _ in with_files})
    seen = set(stored.values_list("id_hash", "digest"))
    new = (each for id_hash, each in with_files if (id_hash, each.digest) not in seen)
    return {ref: data for each in new for ref, data in each.files.items()}
