"""Gives each log record an id and a trace, and hands it to the reader of its kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from xxhash import xxh3_64_hexdigest

from runreel.errors import InvalidInput
from runreel.otlp.arrivals import Arrival
from runreel.otlp.conventions import digest
from runreel.otlp.evaluations import Evaluation
from runreel.otlp.logs import claude_code, genai
from runreel.otlp.logs.evaluations import evaluation_in
from runreel.otlp.logs.kept import conversation_of, kept
from runreel.otlp.logs.records import NO_SPAN, LogRecord
from runreel.otlp.meaning import Flaw
from runreel.otlp.spans import TRACE_ID_DIGITS, Span
from runreel.schema.values import one_line

# By a trace's id and a span's: the records of that span's calls.
Groups = dict[tuple[str, str], list[LogRecord]]
# Gives what the earlier records of those spans came to.
Recall = Callable[[Groups], dict[tuple[str, str], list[Arrival]]]


def spans_of(records: list[LogRecord], recall: Recall, seed: int) -> Iterator[Span | Evaluation | InvalidInput]:
    """Ids are stored, so without a secret `seed` they could confirm a guess at something masked."""
    groups: Groups = defaultdict(list)
    _give_ids(records, seed)
    for record in records:
        if evaluation := evaluation_in(record):
            yield evaluation
        elif event := claude_code.event_named_by(record):
            yield claude_code.span_of(record, event)
        elif record.name == genai.WHOLE_CALL:
            yield _whole_call(record)
        elif genai.is_part_of_a_call(record):
            # With no trace and no conversation, all that ties a call's records together is who sent them.
            record.trace_id = record.trace_id or _trace_for(conversation_of(record) or _digest(record.resource, seed))
            groups[record.trace_id, record.span_id or NO_SPAN].append(record)
        else:
            yield _other(record)
    stored = recall({key: group for key, group in groups.items() if any(map(genai.is_input, group))})
    for key, group in groups.items():
        yield from genai.calls_in(group, stored.get(key, []))


def _give_ids(records: list[LogRecord], seed: int) -> None:
    """A coarse clock can give one time to two messages that are alike."""
    seen: Counter[str] = Counter()
    for record in records:
        facts = (record.name, record.time_ns, record.trace_id, record.span_id, record.body, record.attributes)
        content = _digest(facts, seed)
        record.id = _digest((content, seen[content]), seed)
        seen[content] += 1


def _digest(value: object, seed: int) -> str:
    return xxh3_64_hexdigest(ascii(value).encode(), seed)


def _trace_for(name: str) -> str:
    return digest(name).zfill(TRACE_ID_DIGITS)


def _whole_call(record: LogRecord) -> Span:
    span = genai.whole_call(record)
    if not record.trace_id:
        span.trace_id, span.parent_id = _trace_for(record.id), ""
    return span


def _other(record: LogRecord) -> Span | InvalidInput:
    if not (record.trace_id or (conversation := conversation_of(record))):
        named = f"Log record {one_line(record.name, 60)!r}" if record.name else "A log record"
        return InvalidInput(f"{named} belongs to no run. Log it inside a span, or give it a `session.id`.")
    record.trace_id = record.trace_id or _trace_for(conversation)
    # A plain line is only text. An event may have meant more.
    return kept(record, Flaw.UNKNOWN_RECORD) if record.name else kept(record)
