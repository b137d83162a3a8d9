"""The GenAI conventions' events: one for a whole call or, in the older form, one for each message."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

import msgspec

from runreel.messages.message import SYSTEM, USER
from runreel.messages.openai_chat import write_stored
from runreel.messages.telemetry import decoded
from runreel.otlp.arrivals import OWN, Arrival
from runreel.otlp.conventions import LOG_RECORDS_MARK, LOGGED_INPUT, LOGGED_REPLY, digest
from runreel.otlp.logs.kept import kept
from runreel.otlp.logs.records import LogRecord
from runreel.otlp.meaning import Flaw
from runreel.otlp.messages import take_input
from runreel.otlp.spans import Span
from runreel.schema.values import Record, as_count, as_dict, as_records

WHOLE_CALL = "gen_ai.client.inference.operation.details"
_MESSAGE = re.compile(r"gen_ai\.(system|developer|user|assistant|tool)\.message")
# What Google's instrumentations send while content is switched off.
_ELIDED = "<elided>"
_CHAT = {"gen_ai.operation.name": "chat"}
_ID_DIGITS = 10


class _Sent(NamedTuple):
    """One record of a call's input."""

    id: str
    # Microseconds
    time: int
    messages: list[Record]


def is_input(record: LogRecord) -> bool:
    return _MESSAGE.fullmatch(record.name) is not None


def is_part_of_a_call(record: LogRecord) -> bool:
    return record.name == LOGGED_REPLY or is_input(record)


def whole_call(record: LogRecord) -> Span:
    given = as_dict(decoded(record.body)) | record.attributes
    return record.as_span(WHOLE_CALL, _CHAT | given | {LOG_RECORDS_MARK: []})


def calls_in(records: list[LogRecord], stored: list[Arrival]) -> Iterator[Span]:
    """From the records of one span, and what its earlier records came to. A reply ends a call.

    An exporter may send each message in a request of its own. So an input's span holds all of it that has come, and
    outranks the shorter ones before it.
    """
    replies = [_reply(record) for record in records if record.name == LOGGED_REPLY]
    yield from replies
    ends = [span.end_ns // 1000 for span in replies if span.attributes.get(LOG_RECORDS_MARK) is not None]
    ends = sorted(ends + [node.end for node, _ in stored if node.name == LOGGED_REPLY])
    earlier = {sent.id: sent for _, parts in stored for sent in _stored_in(parts.get(OWN, {}))}
    new = {record.id[:_ID_DIGITS]: record for record in records if is_input(record)}
    arriving = (_sent_in(record) for record_id, record in new.items() if record_id not in earlier)
    inputs: dict[int, list[_Sent]] = defaultdict(list)
    for sent in sorted([*earlier.values(), *filter(None, arriving)], key=attrgetter("time")):
        inputs[bisect_left(ends, sent.time)].append(sent)
    for logged in inputs.values():
        if fresh := [new[sent.id] for sent in logged if sent.id not in earlier]:
            yield _input(logged, max(fresh, key=attrgetter("dropped_attributes")))


def _fields_of(record: LogRecord) -> Record:
    body = decoded(record.body)
    if not isinstance(body, dict):
        body = {"content": body} if body else {n: v for n, v in record.attributes.items() if _is_content(n)}
    return {name: value for name, value in body.items() if value != _ELIDED}


def _is_content(name: str) -> bool:
    return name in ("role", "content", "id", "tool_calls", "index", "message", "gen_ai.event.content")


def _others_of(record: LogRecord) -> Record:
    return {name: value for name, value in record.attributes.items() if not _is_content(name) and name != "event.name"}


def _reply(record: LogRecord) -> Span:
    fields = _fields_of(record)
    # The conversation can go on from only one of a call's choices.
    if as_count(fields.get("index")):
        return kept(record)
    if "tool_calls" in fields and "message" in fields:
        fields["message"] = {"tool_calls": fields["tool_calls"]} | as_dict(decoded(fields["message"]))
    span = record.as_span(LOGGED_REPLY, _others_of(record) | _CHAT | {LOG_RECORDS_MARK: []})
    span.events = [{"name": LOGGED_REPLY, "time": span.end, "attributes": fields}]
    return span


def _sent_in(record: LogRecord) -> _Sent | None:
    """A person always says something, so only a user's empty message shows that the content was left out."""
    name = record.name.replace("developer", SYSTEM)
    messages = take_input({}, [{"name": name, "attributes": _fields_of(record)}])
    written = [write_stored(message) for message in messages if message.parts]
    return _Sent(record.id[:_ID_DIGITS], record.time_ns // 1000, written) if written or USER in name else None


def _input(logged: list[_Sent], sample: LogRecord) -> Span:
    attributes = _others_of(sample) | _CHAT
    attributes[LOG_RECORDS_MARK] = [[sent.id, sent.time, len(sent.messages)] for sent in logged]
    if messages := [message for sent in logged for message in sent.messages]:
        attributes["gen_ai.input.messages"] = messages
    span = sample.as_span(LOGGED_INPUT, attributes, *([] if all(s.messages for s in logged) else [Flaw.NO_CONTENT]))
    # The zeros put it before a reply of the same instant.
    span.id = f"0000{digest(*sorted(sent.id for sent in logged))}"
    span.start_ns = span.end_ns = logged[0].time * 1000
    return span


def _stored_in(own: Record) -> Iterable[_Sent]:
    """Nothing if it was outranked, since its messages are then no longer kept."""
    try:
        listed = msgspec.convert(as_dict(own.get("attributes")).get(LOG_RECORDS_MARK), list[tuple[str, int, int]])
    except msgspec.ValidationError:
        return
    messages, at = as_records(own.get("messages")), 0
    for record_id, time, count in listed if sum(count for _, _, count in listed) == len(messages) else ():
        yield _Sent(record_id, time, messages[at : at + count])
        at += count
