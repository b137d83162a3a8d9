"""The GenAI conventions' evaluation events, as scores."""

from typing import NamedTuple

from runreel.otlp.conventions import Role, digest, role_of, session_named_by
from runreel.otlp.spans import SPAN_ID_DIGITS, TRACE_ID_DIGITS, Span, hex_id
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.scores import flaw_in
from runreel.schema.values import Record, as_number, as_text, present

EVALUATION = "gen_ai.evaluation.result"
NAME, _EXPLANATION = "gen_ai.evaluation.name", "gen_ai.evaluation.explanation"
VALUE, LABEL = "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label"
# The conventions have no boolean.
_BOOLEANS = {(1, "true"): True, (0, "false"): False}


class Evaluation(NamedTuple):
    # What it judges. Either may be "".
    trace_id: str
    conversation: str
    # Without its `sessionId`.
    event: RawEvent


def attributes_of(score: Record) -> Record:
    value, label = score["value"], score.get("label")
    if isinstance(value, bool):
        value, label = int(value), str(value).lower()
    elif isinstance(value, str):
        value, label = None, value
    return {NAME: score["name"], VALUE: value, LABEL: label, _EXPLANATION: score.get("comment")}


def score_in(attributes: Record) -> RawEvent:
    given, label = attributes.get(VALUE), as_text(attributes.get(LABEL))
    value = as_number(given) if isinstance(given, str) and as_number(given) is not None else given
    if value is None:
        value, label = label, ""
    elif isinstance(value, int | float) and (value, label) in _BOOLEANS:
        value, label = _BOOLEANS[int(value), label], ""
    comment = as_text(attributes.get(_EXPLANATION)) or None
    return present(type=EventType.SCORE, name=attributes.get(NAME), value=value, label=label or None, comment=comment)


def target_of(trace_id: str, span_id: str) -> Record:
    return {"targetSpan": f"{digest(trace_id)}:{span_id}"} if trace_id and span_id else {}


def take_evaluations(span: Span) -> list[Evaluation]:
    """Takes them out of the span. One that makes no score stays there as it came."""
    events = [event for event in span.events if event["name"] == EVALUATION]
    if NAME in span.attributes and not events:
        # Some bridges can only write an event as a span of its own.
        events = [{"time": span.end, "attributes": span.attributes}]
    found = []
    for number, event in enumerate(events):
        score = score_in(event["attributes"])
        if flaw_in(score.get("name"), score["value"]):
            continue
        span.events = [each for each in span.events if each is not event]
        trace_id, span_id = _judged_by(span)
        score |= {"id": f"{span.trace_id}:{span.id}:score:{number}", "timestamp": max(event["time"], 0) or span.end}
        found.append(Evaluation(trace_id, session_named_by(span), score | target_of(trace_id, span_id)))
    if found:
        span.attributes = {name: value for name, value in span.attributes.items() if "gen_ai.evaluation." not in name}
    return found


def does_no_work(span: Span) -> bool:
    return role_of(span.name, span.attributes) == Role.PLUMBING


def _judged_by(span: Span) -> tuple[str, str]:
    """An evaluator's own span lies under what it judges, or else begins a trace and links to it."""
    if not does_no_work(span):
        return span.trace_id, span.id
    link = span.links[0] if len(span.links) == 1 and not span.parent_id else {}
    if trace_id := hex_id(link.get("traceId"), TRACE_ID_DIGITS):
        return trace_id, hex_id(link.get("spanId"), SPAN_ID_DIGITS)[:SPAN_ID_DIGITS]
    return span.trace_id, span.parent_id
