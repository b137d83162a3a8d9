"""Takes spans in, a piece at a time. What a piece comes to is written whole or not at all."""

from collections import defaultdict
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac

from events_app.db import session_rows
from events_app.db.health import noting_the_outcome
from events_app.db.names import lock_names
from events_app.ingest.prepare import Preparer
from events_app.ingest.service import Receipt, locked_or_new, prepare_all, work_ahead
from events_app.ingest.store import store
from events_app.ingest.traces.evaluations import apart_from_scores, ingest_evaluations
from events_app.ingest.traces.merging import merge
from events_app.ingest.traces.sorting import MergeFirst, Sorting, openings_of
from runreel.errors import InvalidInput
from runreel.otlp.arrivals import Arrival, arrival_of
from runreel.otlp.spans import Span
from sessions_app.models import Project, Session
from sessions_app.sessions import masked_identifier
from sessions_app.writing import short_transaction, write_transaction

Traces = dict[str, list[Arrival]]

_PIECE_SPANS, _PIECE_TRACES, _PIECE_CHARACTERS = 1000, 40, 4 * 2**20


def digest_seed() -> int:
    return int.from_bytes(salted_hmac("span digest", "", algorithm="sha256").digest()[:8])


def ingest_spans(project: Project, user: User | None, spans: list[Span]) -> list[InvalidInput]:
    """Returns an error for each span that was not stored whole."""
    preparer, errors = Preparer(project), []
    seed = digest_seed()
    spans, evaluations = apart_from_scores(project, preparer, spans)
    pieces = list(_in_pieces(spans))
    for piece in pieces:
        traces: Traces = defaultdict(list)
        names: dict[str, str] = {"": ""}
        for span in piece:
            node, _ = arrival = arrival_of(span, seed)
            if node.conversation not in names:
                names[node.conversation] = masked_identifier(preparer.redactor, node.conversation)
            node.conversation = names[node.conversation]
            traces[span.trace_id].append(arrival)
        errors += _Piece(project, user, preparer, traces, is_alone=len(pieces) == 1).store()
    return errors + ingest_evaluations(project, user, preparer, evaluations)


def _in_pieces(spans: list[Span]) -> Iterator[list[Span]]:
    """A trace stays together where it can, and else is cut in the order in which its spans ended."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace_id][span.id] = span
    piece: list[Span] = []
    count = size = 0
    for trace in traces.values():
        count += 1
        for span in sorted(trace.values(), key=lambda span: (span.end_ns, -span.start_ns)):
            if len(piece) >= _PIECE_SPANS or count > _PIECE_TRACES or size >= _PIECE_CHARACTERS:
                yield piece
                piece, count, size = [], 1, 0
            piece.append(span)
            size += sum(len(value) for value in span.attributes.values() if type(value) is str)
    if piece:
        yield piece


class _Piece:
    def __init__(self, project: Project, user: User | None, preparer: Preparer, traces: Traces, is_alone: bool) -> None:
        self._project, self._user, self._preparer, self._traces = project, user, preparer, traces
        self._transaction = write_transaction if is_alone else short_transaction
        self._names: set[str] = set()
        self._locked: dict[str, Session] = {}
        self._errors: list[InvalidInput] = []

    def store(self) -> list[InvalidInput]:
        """Works with no lock held. Only if another request got in between is it done again, under the locks."""
        is_contested = False
        while True:
            try:
                if is_contested:
                    with write_transaction():
                        self._lock()
                        is_stored = self._attempt(is_locked=True)
                else:
                    is_stored = self._attempt(is_locked=False)
            except MergeFirst as needed:
                merge(self._project, self._preparer, needed.source, needed.name)
                continue
            if is_stored:
                return self._errors
            is_contested = True

    def _lock(self) -> dict[str, tuple[object, int]]:
        """Says how far each session that exists has come."""
        lock_names(self._project, {*self._traces, *self._names})
        self._locked = {
            name: found for name in sorted(self._names) if (found := session_rows.locked(self._project, name))
        }
        return {name: (session.pk, session.last_seq) for name, session in self._locked.items()}

    def _attempt(self, is_locked: bool) -> bool:
        project, receipt = self._project, Receipt()
        sorting = Sorting(project, self._traces)
        events = sorting.events()
        batches = prepare_all(self._preparer, events, receipt)
        work_ahead(project, batches, None)
        needs_more_locks = not self._names >= batches.keys()
        self._names.update(batches)
        # Locks that are taken in two goes can deadlock.
        if is_locked and needs_more_locks:
            return False
        read = {name: (found.pk, found.last_seq) for name in batches if (found := sorting.sessions.get(name))}
        with noting_the_outcome(), self._transaction():
            now = {name: state for name, state in self._lock().items() if name in batches}
            if now != read or openings_of(self._traces) != sorting.openings:
                return False
            for name, batch in sorted(batches.items()):
                session = self._locked.get(name) or locked_or_new(project, self._user, name)
                receipt.count(batch, store(session, batch, None, revives=True))
        receipt.report()
        self._errors = list({events[at].get("spanId"): error for at, error in receipt.rejected.items()}.values())
        return True
