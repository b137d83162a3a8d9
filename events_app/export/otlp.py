"""Writes a session as one trace in OTLP/JSON, with the GenAI attributes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Q

from events_app.export.pieces import LongText, gathered, json_pieces
from events_app.export.rows import MOST_GATHERED, FinalRow, final_rows
from events_app.reading import scores
from events_app.reading.replay import Replay
from events_app.reading.rows import every_outline
from events_app.rendering.moments import Moment
from runreel import __version__
from runreel.analysis.calls import ERROR, MODEL, Call, name_in, usage_in
from runreel.analysis.text import chat_text
from runreel.messages import genai
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, USER, Message, Part, Text, Thinking
from runreel.messages.telemetry import read_messages
from runreel.otlp.conventions import EXPORT_MARK
from runreel.otlp.evaluations import EVALUATION, attributes_of
from runreel.otlp.provenance import NAMES, TAGS
from runreel.otlp.spans import STATUS_ERROR
from runreel.otlp.usage import usage_attributes
from runreel.schema.event_types import RowKind
from runreel.schema.provenance import COLUMNS
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Json, Record, as_count, as_text, encode, first_of, present

_KINDS = (RowKind.USER, RowKind.ASSISTANT, RowKind.THINKING, MODEL, *TOOL_KINDS)
_UNDONE, _COPIED = "runreel.undone", "runreel.copied"
_INTERNAL, _CLIENT = 1, 3
_LATEST_NS = 2**63 - 1


def write(replay: Replay) -> Iterator[bytes]:
    return gathered(_pieces(replay))


def _pieces(replay: Replay) -> Iterator[bytes]:
    spans = _SpanWriter(replay)
    summary = replay.summary()
    described = {NAMES[column][0]: summary.get(field) for field, column in COLUMNS.items()}
    described[TAGS[0]] = summary.get("tags") or None
    resource = {"attributes": _attributes({"service.name": "runreel", EXPORT_MARK: True, **described})}
    scope = {"name": "runreel", "version": __version__}
    yield b'{"resourceSpans":[{"resource":%b,"scopeSpans":[{"scope":%b,"spans":[' % (encode(resource), encode(scope))
    for row in final_rows(replay, every_outline(replay, Q(kind__in=_KINDS)), inputs=True):
        for span in spans.take(row):
            yield from json_pieces(span)
            yield b",\n"
    yield b",\n".join(map(encode, spans.finish())) + b"]}]}]}\n"


class _SpanWriter:
    """Calls become spans. Words go on the model call that they led to or came from, or else on a span of their own."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._summary = replay.summary()
        self._calls = {call.row: call for call in (*replay.steps(), *replay.model_calls())}
        # Receivers keep the first span that they see with an id, so a session that has grown is a new trace.
        self._trace_id = _hex(16, replay.session.id, replay.session.last_seq, replay.audience.clip)
        self._action_ids: set[str] = set()
        # By lane: prompts that wait for a model call, and a model call that waits for its reply.
        self._prompts: dict[int, list[Moment]] = defaultdict(list)
        self._open: dict[int, tuple[Moment, list[Moment], list[Part]]] = {}
        self._gathered: Counter[int] = Counter()
        self._first_prompt: Moment | None = None
        self._times: list[int] = []
        # By row, for those that have any and are not written yet.
        self._marks: dict[int, Record] = {}

    def take(self, row: FinalRow) -> Iterator[Record]:
        kind, lane = row.place.kind, row.place.lane
        if marks := {name: True for name, holds in ((_UNDONE, row.undone), (_COPIED, row.copied)) if holds}:
            self._marks[row.place.row] = marks
        # A prompt that was undone must not be taken for the input of the call that follows it.
        is_other_path = any(self._marks.get(each.place.row, {}) != marks for each in self._prompts.get(lane, [])[-1:])
        if self._gathered[lane] > MOST_GATHERED or is_other_path:
            yield from self._close(lane)
            yield from map(self._message, self._prompts.pop(lane, []))
        is_waiting = lane in self._open or lane in self._prompts
        is_words = kind in (RowKind.USER, RowKind.ASSISTANT, RowKind.THINKING)
        self._gathered[lane] = self._gathered[lane] * is_waiting + row.size if is_words else 0
        if kind in (RowKind.ASSISTANT, RowKind.THINKING) and lane in self._open:
            self._open[lane][2].append(_part(row))
            return
        yield from self._close(lane)
        if kind == RowKind.USER:
            self._prompts[lane].append(row)
            self._first_prompt = self._first_prompt or (None if lane or row.undone else row)
        elif kind in (MODEL, *TOOL_KINDS) and row.place.row not in self._calls:
            yield self._uncounted(row)
        elif kind == MODEL:
            self._open[lane] = (row, self._prompts.pop(lane, []), [])
        else:
            yield from map(self._message, self._prompts.pop(lane, []))
            yield self._tool(row) if kind in TOOL_KINDS else self._message(row)

    def finish(self) -> Iterator[Record]:
        for lane in list(self._open):
            yield from self._close(lane)
        yield from (self._message(row) for rows in self._prompts.values() for row in rows)
        attributes: Record = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "agent"}
        if self._first_prompt:
            attributes["gen_ai.input.messages"] = [_prompt(self._first_prompt)]
            self._times.append(self._first_prompt.started)
        times = self._times or [int(self._replay.session.created_at.timestamp() * 1000)]
        error = "The run failed." if self._summary["status"] == "error" else None
        root = self._span(0, None, "invoke_agent", min(times), max(times), attributes, error)
        yield root | present(events=list(map(_evaluation, scores.as_events(self._replay))) or None)

    def _close(self, lane: int) -> Iterator[Record]:
        if lane not in self._open:
            return
        row, prompts, parts = self._open.pop(lane)
        call, event = self._calls[row.place.row], row.event
        if (output := text_of(event.get("output"))) and not any(isinstance(part, Text) for part in parts):
            parts.append(Text(output))
        recorded = _recorded(event.get("messages"))
        # With its id, a prompt that is also on the root is read as one message.
        for message, prompt in zip([m for m in recorded[::-1] if m.role == USER], prompts[::-1], strict=False):
            message.id = str(prompt.seq)
        reply = [genai.write_message(Message(ASSISTANT, parts), "stop")] if parts else None
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": call.name or None,
            "gen_ai.response.id": f"runreel-{call.row:x}",
            "gen_ai.provider.name": call.provider or None,
            **usage_attributes(usage_in(call)),
            "gen_ai.input.messages": list(map(genai.write_message, recorded)) or list(map(_prompt, prompts)) or None,
            "gen_ai.output.messages": reply,
        }
        error = as_text(event.get("errorMsg")) if call.status == ERROR else None
        span = self._span(call.row, lane, f"chat {call.name}".strip(), *_times_of(call), attributes, error)
        yield span | {"kind": _CLIENT}

    def _tool(self, row: FinalRow) -> Record:
        call, event = self._calls[row.place.row], row.event
        action_id = as_text(event.get("actionId"))
        if not action_id or action_id in self._action_ids:
            action_id = f"call-{row.seq}"
        self._action_ids.add(action_id)
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": row.call.name,
            "gen_ai.tool.call.id": action_id,
            "gen_ai.tool.call.arguments": first_of(event, "arguments", "url"),
            "gen_ai.tool.call.result": row.result or None,
        }
        error = row.call.error[-2000:] if call.status == ERROR else None
        return self._span(call.row, call.lane, f"execute_tool {row.call.name}", *_times_of(call), attributes, error)

    def _uncounted(self, row: FinalRow) -> Record:
        """Without the GenAI attributes, by which a receiver would count it."""
        event = row.event
        attributes = {"input.value": event.get("arguments"), "output.value": row.result or event.get("output")}
        end = row.position[0]
        return self._span(row.place.row, row.place.lane, name_in(event) or "call", row.started, end, attributes, None)

    def _message(self, row: Moment) -> Record:
        if row.place.kind == RowKind.USER:
            attributes = {"gen_ai.input.messages": [_prompt(row)]}
        else:
            attributes = {"gen_ai.output.messages": [genai.write_message(Message(ASSISTANT, [_part(row)]))]}
        return self._span(row.place.row, row.place.lane, row.place.kind, row.started, row.started, attributes, None)

    def _span(
        self, row: int, lane: int | None, name: str, start: int, end: int, attributes: Record, error: str | None
    ) -> Record:
        self._times = [min([start, *self._times]), max([end, *self._times])]
        session = dict.fromkeys(("gen_ai.conversation.id", "session.id"), self._summary["externalId"])
        parent = None if lane is None else _hex(8, self._trace_id, lane if lane in self._calls and lane != row else 0)
        return present(
            traceId=self._trace_id,
            spanId=_hex(8, self._trace_id, row),
            parentSpanId=parent,
            name=name,
            kind=_INTERNAL,
            startTimeUnixNano=_nanoseconds(start),
            endTimeUnixNano=_nanoseconds(end),
            attributes=_attributes(attributes | session | self._marks.pop(row, {})),
            status={"code": 1} if error is None else {"code": STATUS_ERROR, "message": error},
        )


def _evaluation(score: Record) -> Record:
    time, attributes = _nanoseconds(score["timestamp"]), _attributes(attributes_of(score))
    return {"name": EVALUATION, "timeUnixNano": time, "attributes": attributes}


def _times_of(call: Call) -> tuple[int, int]:
    end = call.started if call.ended is None else max(call.started, call.ended)
    return (call.started if call.has_start else end - (as_count(call.duration_ms) or 0)), end


def _nanoseconds(ms: int) -> str:
    """Zero would mean that the time is missing."""
    return str(min(max(ms * 10**6, 1), _LATEST_NS))


def _part(row: Moment) -> Part:
    text = chat_text(row.event)
    return Thinking(text) if row.place.kind == RowKind.THINKING else Text(text)


def _prompt(row: Moment) -> Record:
    """The id tells the same words said twice from one prompt that is on two spans."""
    return genai.write_message(Message(USER, [_part(row)], str(row.seq)))


def _recorded(messages: Json) -> list[Message]:
    """What a model was sent, without its earlier thinking."""
    return [
        Message(message.role, [*([Text(message.text)] if message.text else []), *message.calls, *message.results])
        for message in read_messages(messages, USER)
    ]


def _hex(size: int, *parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=size).hexdigest()


def _attributes(fields: Record) -> list[Record]:
    return [{"key": key, "value": _value(value)} for key, value in fields.items() if value is not None]


def _value(value: Json) -> Record:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    return {"stringValue": value if isinstance(value, LongText) else as_text(value)}
