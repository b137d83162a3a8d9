"""Takes log records in, as spans."""

from collections import defaultdict
from functools import partial

from django.contrib.auth.models import User

from events_app.ingest.prepare import Preparer
from events_app.ingest.traces.evaluations import ingest_evaluations
from events_app.ingest.traces.sorting import openings_of
from events_app.ingest.traces.stored import StoredSpans
from events_app.ingest.traces.storing import digest_seed, ingest_spans
from runreel.errors import InvalidInput
from runreel.otlp.arrivals import Arrival
from runreel.otlp.evaluations import Evaluation
from runreel.otlp.logs.records import LogRecord
from runreel.otlp.logs.translating import Groups, spans_of
from runreel.otlp.spans import Span
from sessions_app.models import Project


def ingest_logs(project: Project, user: User | None, records: list[LogRecord]) -> list[InvalidInput]:
    """Returns an error for each record, or input of a call, that was not stored whole."""
    made = list(spans_of(records, partial(_recall, project), digest_seed()))
    errors = [each for each in made if isinstance(each, InvalidInput)]
    errors += ingest_spans(project, user, [each for each in made if isinstance(each, Span)])
    evaluations = [each for each in made if isinstance(each, Evaluation)]
    return errors + ingest_evaluations(project, user, Preparer(project), evaluations)


def _recall(project: Project, groups: Groups) -> dict[tuple[str, str], list[Arrival]]:
    starts: dict[str, int] = {}
    for record in (record for group in groups.values() for record in group):
        starts[record.trace_id] = min(record.time_ns, starts.get(record.trace_id, record.time_ns))
    by_session = defaultdict(list)
    for trace_id, session_id in openings_of(starts) if starts else ():
        by_session[session_id].append(starts[trace_id] // 10**6)
    found = defaultdict(list)
    for session in project.sessions.filter(pk__in=list(by_session)):
        transcript = StoredSpans(session, [], min(by_session[session.pk])).transcript
        nodes = [node for node in transcript.nodes if node.is_from_logs and (node.trace_id, node.parent_id) in groups]
        for arrival in transcript.recall(nodes) if nodes else ():
            found[arrival.node.trace_id, arrival.node.parent_id].append(arrival)
    return found
