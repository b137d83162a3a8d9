"""One call on its way into the log. All of this runs in the scribe's thread."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from runreel.errors import InvalidInput
from runreel.messages.usage_sources import usage_in_reply
from runreel.proxy.bodies import DONE, Decompressor, EventStream, json_in
from runreel.proxy.keys import Keys
from runreel.proxy.lookups import Lookups
from runreel.proxy.responding import Call
from runreel.proxy.routes import Kind
from runreel.proxy.threads import Threads, is_side_call
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.calls import ModelRun
from runreel.recording.providers.provider_names import provider_at
from runreel.recording.providers.traffic import Exchange, Traffic
from runreel.schema.event_types import EventType
from runreel.schema.values import Json, Record, as_dict, as_records, as_text, map_strings, one_line, present

# A client may act on one of these before the connection has ended.
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")
_ERROR_LENGTH = 2000


class TrafficRecorder(BaseRecorder):
    """Writes to another recorder, for the subagent whose call is at hand, and never a key that a request carried."""

    def __init__(self, recorder: BaseRecorder) -> None:
        super().__init__()
        self.keys = Keys()
        self._lane: Record = {}
        self._recorder = recorder

    @contextmanager
    def within(self, lane: Record) -> Iterator[None]:
        self._lane = lane
        try:
            yield
        finally:
            self._lane = {}

    def _subagent(self) -> Record:
        return self._lane

    def _write(self, event_type: str, /, **fields: object) -> Record | None:
        return self._recorder.record(event_type, **map_strings(fields, self.keys.hide))


class Ledger:
    """What the calls of one run share."""

    def __init__(self, recorder: BaseRecorder) -> None:
        self.recorder = TrafficRecorder(recorder)
        self.traffic = Traffic(self.recorder, is_only_witness=True)
        self.threads = Threads(self.traffic.steps)
        self.lookups = Lookups(self.recorder)
        self.failed_calls = 0


class Entry:
    def __init__(self, ledger: Ledger, call: Call, host: str) -> None:
        self._ledger, self._call, self._host = ledger, call, host
        self._fields: Record = {}
        self._lane: Record = {}
        self._exchange: Exchange | None = None
        self._embedding: ModelRun | None = None
        self._status = 0
        self._decompressor = Decompressor("")
        self._events: EventStream | None = None
        self._pieces: list[bytes] = []
        self._has_ended = False

    def begin(self, fields: Record) -> None:
        call, ledger, provider = self._call, self._ledger, provider_at(self._host)
        ledger.recorder.keys.learn(call)
        self._fields, request = fields, call.request
        if call.problem:
            self._warn(f"A request was passed on, but its input is not recorded. {call.problem}")
        if call.route.kind == Kind.MODEL and call.route.reply_type:
            self._lane = ledger.threads.lane_of(call)
            with ledger.recorder.within(self._lane):
                kind, is_aside = call.route.reply_type, is_side_call(call)
                self._exchange = Exchange(ledger.traffic, kind, request, provider, fields, is_aside)
        elif call.route.kind == Kind.EMBEDDINGS:
            about = present(operation="embeddings", provider=provider) | fields
            self._embedding = ledger.recorder.model_call(request.model, **about)
            self._embedding.fields |= about

    def open_reply(self, status: int, headers: Mapping[str, str]) -> None:
        self._status, self._decompressor = status, Decompressor(headers.get("content-encoding", ""))

    def take(self, piece: bytes) -> None:
        if self._has_ended:
            return None
        try:
            data = self._decompressor.take(piece)
        except InvalidInput as error:
            self._warn(f"A reply was passed on, but not all of it is recorded. {error}")
            return self.end(None, True)
        # By its first bytes, since not every server labels a stream.
        if data.strip() and not (self._events or self._pieces) and self._exchange and self._is_success:
            self._events = None if data.lstrip(b"\xef\xbb\xbf \r\n\t")[:1] in b"{[<" else EventStream()
        if self._events:
            for chunk in self._events.take(data):
                self._take_chunk(chunk)
        elif self._pieces or data.strip():
            self._pieces.append(data)
        return None

    def _take_chunk(self, chunk: Json) -> None:
        if self._exchange and not self._has_ended:
            self._exchange.reply.take_chunk(as_dict(chunk))
            if chunk == DONE or as_dict(chunk).get("type") in _LAST_EVENTS:
                self._finish(None, False)

    def end(self, error: str | None, is_cut_short: bool) -> None:
        for chunk in self._events.end() if self._events else ():
            self._take_chunk(chunk)
        # A stream that stops with no reason given was cut short too.
        self._finish(error, is_cut_short or self._events is not None)

    def _finish(self, error: str | None, is_cut_short: bool) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        body, problem = self._whole_body(is_cut_short)
        error = error or problem
        self._ledger.failed_calls += bool(error and (self._exchange or self._embedding))
        failure = {"httpStatus": self._status} if self._status and not self._is_success else {}
        if exchange := self._exchange:
            if isinstance(body, list):
                # Gemini's stream, when events are not asked for.
                for chunk in as_records(body):
                    exchange.reply.take_chunk(chunk)
            elif body is not None:
                exchange.reply.take_whole(as_dict(body))
            exchange.fields |= failure
            exchange.finish(error, is_cut_short)
            self._ledger.threads.note_reply(exchange.reply.id, exchange.calls, self._lane)
        elif self._call.route.kind != Kind.MODEL:
            if self._embedding:
                self._embedding.usage = present(**usage_in_reply(as_dict(body))) or None
                self._embedding.finish(error)
            self._ledger.lookups.record(self._call, body, error, self._fields | failure)

    def _whole_body(self, is_cut_short: bool) -> tuple[Json, str | None]:
        """The reply, unless it came as events, or else what is wrong with it."""
        if not self._status:
            return None, "The program hung up before the reply came."
        data, self._pieces = b"".join(self._pieces), []
        try:
            body = json_in(data)
        except InvalidInput:
            body = None
        if self._is_success and (body is not None or is_cut_short or self._events):
            return body, None
        error = as_dict(next(iter(as_records(body)), body)).get("error")
        said = as_text(as_dict(error).get("message") or error) or data.decode(errors="replace")
        # Before it is cut, which could leave half a key.
        said = one_line(self._ledger.recorder.keys.hide(said), _ERROR_LENGTH)
        return None, f"{'The reply is not JSON' if self._is_success else f'HTTP {self._status}'}: {said}".rstrip(": ")

    @property
    def _is_success(self) -> bool:
        return 200 <= self._status < 300

    def _warn(self, problem: str) -> None:
        self._ledger.recorder.record(EventType.WARNING, code="unreadable-traffic", content=problem)
