"""The one way in. REST, OTLP, imports and the bus's workers all end here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from django.conf import settings
from django.contrib.auth.models import User
from prometheus_client import Counter

from events_app.db import session_rows
from events_app.ingest.prepare import Prepared, Preparer
from events_app.ingest.store import store
from events_app.models import Event
from events_app.storage import blobs
from runreel.errors import InvalidInput, LimitExceeded
from runreel.redaction import Redactor
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import Json, Record
from sessions_app import sessions
from sessions_app.errors import describe
from sessions_app.models import Project, Session
from sessions_app.writing import write_transaction

Batches = dict[str, list[Prepared]]

EVENTS = Counter("runreel_events", "Events, by what this process did with them.", ["outcome"])


@dataclass
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    rejected: dict[int, InvalidInput] = field(default_factory=dict)
    sessions: list[Session] = field(default_factory=list)
    # The names of the sessions whose events went onto the bus, and of which nothing more is known yet.
    queued: list[str] = field(default_factory=list)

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


def check_count(count: int) -> None:
    if count > (limit := settings.RUNREEL_MAX_EVENTS_PER_REQUEST):
        raise LimitExceeded(f"A request may hold {limit:,} events at most (RUNREEL_MAX_EVENTS_PER_REQUEST).")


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
    batches: Batches = defaultdict(list)
    for prepared in usable:
        batches[prepared.event["sessionId"]].append(prepared)
    return batches


def commit(project: Project, user: User | None, batches: Batches, redactor: Redactor | None, receipt: Receipt) -> None:
    if not batches:
        return
    # Slow storage must not hold the transaction open.
    blobs.write(_files_of_new_events(project, batches))
    with write_transaction():
        # In one order for every writer, so that two requests cannot deadlock.
        stored = {name: _append(project, user, name, batches[name], redactor, receipt) for name in sorted(batches)}
    receipt.sessions = [stored[name] for name in batches]
    EVENTS.labels("stored").inc(receipt.accepted)
    EVENTS.labels("duplicate").inc(receipt.duplicates)


def _files_of_new_events(project: Project, batches: Batches) -> blobs.Files:
    """A duplicate's files may have been scrubbed since, and would come back with nothing to hold or delete them."""
    with_files = [(event_id_hash(each.event["id"]), each) for batch in batches.values() for each in batch if each.files]
    if not with_files:
        return {}
    owners = project.sessions.filter(external_id__in=batches)
    stored = Event.objects.filter(session__in=owners, id_hash__in={id_hash for id_hash, _ in with_files})
    seen = set(stored.values_list("id_hash", "digest"))
    return {
        ref: data
        for id_hash, each in with_files
        if (id_hash, each.digest) not in seen
        for ref, data in each.files.items()
    }


def _append(
    project: Project,
    user: User | None,
    name: str,
    batch: Sequence[Prepared],
    redactor: Redactor | None,
    receipt: Receipt,
) -> Session:
    session = None
    while session is None:
        session = session_rows.locked(project, name) or sessions.create_unless_taken(project, user, name)
    accepted = store(session, batch, redactor)
    receipt.accepted += accepted
    receipt.duplicates += len(batch) - accepted
    return session
