"""A record that adds nothing to the conversation is kept as it came, folded."""

from runreel.otlp.conventions import session_named_by
from runreel.otlp.logs.records import LogRecord
from runreel.otlp.meaning import Flaw
from runreel.otlp.spans import Span
from runreel.schema.values import present


def conversation_of(record: LogRecord) -> str:
    return session_named_by(record.as_span("", record.attributes))


def kept(record: LogRecord, *flaws: Flaw) -> Span:
    # One level down, or a model's name among them would make a call of it.
    logged = present(body=record.body, severity=record.severity or None, attributes=record.attributes or None)
    attributes = present(**{"log": logged, "session.id": conversation_of(record) or None})
    return record.as_span(record.name or "log", attributes, *flaws)
