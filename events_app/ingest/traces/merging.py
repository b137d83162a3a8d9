"""Joins a session to the conversation that it turns out to be a part of, as when only a late root gives the name."""

from contextlib import suppress

from django.db import IntegrityError

from events_app.db import session_rows
from events_app.db.names import lock_names
from events_app.ingest.prepare import Preparer
from events_app.ingest.service import work_ahead
from events_app.ingest.store import store
from events_app.ingest.traces.sorting import openings_of
from events_app.ingest.traces.stored import StoredSpans
from events_app.live import changes
from events_app.models import Comment, Event, Holding
from events_app.storage import message_pool
from events_app.storage.log import fill_in, standing, stored_events, stored_page
from runreel.analysis.pairing import PlacedEvent
from runreel.errors import Unavailable
from runreel.otlp.drafts import opening_id
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position, RawEvent, plain
from runreel.schema.retractions import retractions
from runreel.schema.values import as_str
from sessions_app import sessions
from sessions_app.access import named
from sessions_app.models import Project, Scrub, Session
from sessions_app.writing import lock, short_transaction, write_transaction

_EVENTS_A_PAGE, _PAGE_BYTES = 1000, 4 * 2**20


def merge(project: Project, preparer: Preparer, source: Session, name: str) -> None:
    """It can be cut short and begun again. If either session changes hands meanwhile, the caller has to look again."""
    with suppress(Session.DoesNotExist, IntegrityError):
        if target := named(project.sessions.all(), name):
            _Merger(project, preparer, source, target).run()
            return
        with write_transaction():
            lock_names(project, {source.external_id, name})
            if (locked := lock(source)).external_id == source.external_id:
                sessions.rename(locked, name)
                changes.announce(source.pk)


def _is_opening(placed: PlacedEvent) -> bool:
    return placed.event["id"] == opening_id(as_str(placed.event.get("traceId")))


class _Merger:
    def __init__(self, project: Project, preparer: Preparer, source: Session, target: Session) -> None:
        self._project, self._preparer, self._source, self._target = project, preparer, source, target
        self._copied = 0
        self._trace_ids: set[str] = set()

    def run(self) -> None:
        self._claim_traces()
        while True:
            last_seq = self._source.last_seq
            events, has_more = self._next_page()
            batch, _ = self._preparer(events)
            work_ahead(self._project, {self._target.external_id: batch}, None)
            with short_transaction():
                self._lock()
                store(self._target, batch, None)
                if not has_more and self._source.last_seq == last_seq:
                    return self._finish()

    def _claim_traces(self) -> None:
        """Once both sessions hold a trace, a span of it has to merge first, and cannot retract what is being copied."""
        with write_transaction():
            self._lock()
            source, target = self._source, self._target
            statuses = stored_events(standing(source).filter(kind=RowKind.STATUS), target.external_id)
            by_trace = {as_str(each.event.get("traceId")): each for each in statuses if _is_opening(each)}
            held = {trace_id for trace_id, holder in openings_of(by_trace) if holder == target.pk} if by_trace else ()
            claims = self._whole([each for trace_id, each in by_trace.items() if trace_id not in held])
            # A retracted opening still says who holds the trace. The real one is copied in its turn, to keep its place.
            undone = retractions(target.external_id, [claim["id"] for claim in claims], source.first_time or 0)
            store(target, self._preparer([*(claim | {"claim": True} for claim in claims), *undone])[0], None)

    def _lock(self) -> None:
        names = sorted((self._source.external_id, self._target.external_id))
        found = {name: session_rows.locked(self._project, name) for name in names}
        source, target = found[self._source.external_id], found[self._target.external_id]
        if not (source == self._source and target == self._target and source and target):
            raise Session.DoesNotExist
        if Scrub.RUNNING in (source.scrub_state, target.scrub_state):
            raise Unavailable("A string is being scrubbed from this trace's session. Send the request again.")
        self._source, self._target = source, target

    def _next_page(self) -> tuple[list[RawEvent], bool]:
        source = self._source
        following = standing(source).filter(seq__gt=self._copied).order_by("seq")
        sizes = message_pool.Sizes(source, whole=True)
        page, has_more = stored_page(following, self._target.external_id, _EVENTS_A_PAGE, True, sizes, _PAGE_BYTES)
        self._copied = page[-1].event["seq"] if page else self._copied
        events = self._whole(page)
        self._trace_ids.update(as_str(event.get("traceId")) for event in events)
        return events, has_more

    def _whole(self, placed: list[PlacedEvent]) -> list[RawEvent]:
        fill_in(self._source, placed, whole=True, inputs=True)
        return [{name: value for name, value in plain(event).items() if name != "seq"} for event, _ in placed]

    def _finish(self) -> None:
        source, target = self._source, self._target
        files = Holding.objects.filter(session=source).values_list("blob", "content_type")
        held = [Holding(session=target, blob_id=digest, content_type=kind) for digest, kind in files]
        Holding.objects.bulk_create(held, ignore_conflicts=True)
        # Links get the copies as they are, before any is corrected.
        copies = self._copies()
        positions: dict[int, Position] = {seq: (time, copy) for seq, (time, copy, _) in copies.items()}
        sessions.merged.send(Session, source=source, target=target, positions=positions)
        for comment in Comment.objects.filter(session=source):
            _, comment.seq, comment.row = copies.get(comment.seq) or min(copies.values(), default=(0, 0, 0))
            comment.session = target
            comment.save()
        revision = StoredSpans(target, [], source.first_time or 0).transcript.join(self._trace_ids)
        corrections = [*retractions(target.external_id, revision.retracted, source.last_time or 0), *revision.events]
        store(target, self._preparer(corrections)[0], None, revives=True)
        sessions.absorb(target, source)

    def _copies(self) -> dict[int, tuple[int, int, int]]:
        """By each of the source's seqs: the time, seq and row of the target's event with its id."""
        originals = Event.objects.filter(session=self._source)
        copies = standing(self._target).filter(id_hash__in=originals.values("id_hash"))
        by_id = {each[0]: each[1:] for each in sorted(copies.values_list("id_hash", "timestamp", "seq", "row"))}
        return {seq: by_id[name] for seq, name in originals.values_list("seq", "id_hash") if name in by_id}
