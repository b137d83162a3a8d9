"""An evaluation event that was sent as a log record."""

from runreel.errors import InvalidInput
from runreel.messages.telemetry import decoded
from runreel.otlp.evaluations import EVALUATION, LABEL, NAME, VALUE, Evaluation, score_in, target_of
from runreel.otlp.logs.kept import conversation_of
from runreel.otlp.logs.records import LogRecord
from runreel.schema.scores import flaw_in
from runreel.schema.values import as_dict, as_text, one_line


def evaluation_in(record: LogRecord) -> Evaluation | InvalidInput | None:
    """None for a record of another kind."""
    if record.name != EVALUATION or NAME not in (given := as_dict(decoded(record.body)) | record.attributes):
        return None
    score, conversation = score_in(given), conversation_of(record)
    named = f"Evaluation {one_line(as_text(given[NAME]), 60)!r}"
    if score["value"] == "":
        return InvalidInput(f"{named} has neither `{VALUE}` nor `{LABEL}`.")
    if flaw := flaw_in(score.get("name"), score["value"]):
        return InvalidInput(f"{named}: {flaw}")
    if not (record.trace_id or conversation):
        return InvalidInput(f"{named} belongs to no run. Log it in the span that it judges, or give it a `session.id`.")
    score |= {"id": record.id, "timestamp": record.time_ns // 10**6}
    return Evaluation(record.trace_id, conversation, score | target_of(record.trace_id, record.span_id))
