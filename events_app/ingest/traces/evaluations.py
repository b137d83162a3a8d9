"""Takes evaluation events in, as scores of the sessions that they judge. They may come before their spans."""

from collections import defaultdict

from django.contrib.auth.models import User

from events_app.db.health import noting_the_outcome
from events_app.db.names import lock_names
from events_app.ingest.prepare import Prepared, Preparer
from events_app.ingest.service import Receipt, locked_or_new
from events_app.ingest.store import store
from events_app.ingest.traces.sorting import openings_of
from runreel.errors import InvalidInput
from runreel.otlp.drafts import opening_id
from runreel.otlp.evaluations import Evaluation, does_no_work, take_evaluations
from runreel.otlp.spans import Span
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.retractions import retractions
from sessions_app.access import named
from sessions_app.models import Project, Session, Status
from sessions_app.sessions import masked_identifier
from sessions_app.writing import short_transaction

# A trace's id and a conversation's name.
Subject = tuple[str, str]

_PIECE_SCORES, _PIECE_SUBJECTS = 2000, 40


def apart_from_scores(project: Project, preparer: Preparer, spans: list[Span]) -> tuple[list[Span], list[Evaluation]]:
    """A span that only brings a score, after its run is over, is no part of the run."""
    taken = [(span, take_evaluations(span)) for span in spans]
    parents = {(span.trace_id, span.parent_id) for span in spans}
    kept = []
    for span, evaluations in taken:
        if evaluations and does_no_work(span) and (span.trace_id, span.id) not in parents:
            session = _session_of(project, _subject_of(preparer, evaluations[0]))
            if session and session.status != Status.RUNNING and span.start >= (session.last_time or span.start + 1):
                continue
        kept.append(span)
    return kept, [evaluation for _, evaluations in taken for evaluation in evaluations]


def ingest_evaluations(
    project: Project, user: User | None, preparer: Preparer, evaluations: list[Evaluation]
) -> list[InvalidInput]:
    usable, rejected = preparer([evaluation.event | {"sessionId": "-"} for evaluation in evaluations])
    accepted = (evaluation for at, evaluation in enumerate(evaluations) if at not in rejected)
    piece: dict[Subject, list[Prepared]] = defaultdict(list)
    for count, (evaluation, prepared) in enumerate(zip(accepted, usable, strict=True), 1):
        piece[_subject_of(preparer, evaluation)].append(prepared)
        if len(piece) == _PIECE_SUBJECTS or count % _PIECE_SCORES == 0 or count == len(usable):
            _store(project, user, preparer, piece)
            piece.clear()
    return list(rejected.values())


def _subject_of(preparer: Preparer, evaluation: Evaluation) -> Subject:
    return evaluation.trace_id, masked_identifier(preparer.redactor, evaluation.conversation)


def _session_of(project: Project, subject: Subject) -> Session | None:
    trace_id, conversation = subject
    if conversation and (session := named(project.sessions.all(), conversation)):
        return session
    holders = [session_id for _, session_id in openings_of([trace_id])] if trace_id else []
    return project.sessions.filter(pk__in=holders).order_by("created_at").first()


def _store(project: Project, user: User | None, preparer: Preparer, piece: dict[Subject, list[Prepared]]) -> None:
    receipt = Receipt()
    with noting_the_outcome(), short_transaction():
        lock_names(project, {name for subject in piece for name in subject if name})
        found = {subject: _session_of(project, subject) for subject in piece}
        names = {subject: known.external_id if known else subject[1] or subject[0] for subject, known in found.items()}
        for subject in sorted(piece, key=names.__getitem__):
            session, batch = locked_or_new(project, user, names[subject]), piece[subject]
            if not (found[subject] or subject[1]):
                store(session, preparer(_claim(subject[0], batch[0].event["timestamp"]))[0], None)
            receipt.count(batch, store(session, batch, None))
    receipt.report()


def _claim(trace_id: str, time: int) -> list[RawEvent]:
    """A retracted opening still says who holds a trace, so its spans will find this session and its scores."""
    opening = {"sessionId": trace_id, "type": EventType.STATUS_UPDATE, "id": opening_id(trace_id), "timestamp": time}
    opening |= {"agentStatus": "running", "traceId": trace_id, "folded": True, "claim": True}
    return [opening, *retractions(trace_id, [opening_id(trace_id)], time)]
