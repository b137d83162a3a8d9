"""The proxy's responder in a rerun: serves a call from the recording, refuses it, or lets it go to the provider."""

import os
import re
import threading
from collections.abc import Mapping

import msgspec

from runreel.analysis.calls import usage_in
from runreel.messages.message import Message
from runreel.messages.replies import ChatCompletion, GeminiContent
from runreel.proxy.keys import Keys
from runreel.proxy.responding import Call, Forward, Serve, refusal
from runreel.proxy.routes import Kind
from runreel.rerun.calls import RecordedCall, Source
from runreel.rerun.change_over import ChangeOver
from runreel.rerun.matching import Match, Matcher, Miss
from runreel.rerun.new_ids import NewIds
from runreel.rerun.recorded import Recording
from runreel.rerun.report import Report
from runreel.rerun.requests import Asked, HeldTurns, RequestReader
from runreel.rerun.writers import WRITERS
from runreel.schema.events import Position
from runreel.schema.values import Json, Record, as_dict, dump_ascii

# For the new run's log, where a reused call costs nothing.
_REUSED = {"reused": True, "usage": {"inputTokens": 0, "outputTokens": 0, "costUsd": 0}}
_EVENT_STREAM = {"content-type": "text/event-stream; charset=utf-8"}
_NOT_IN_AN_ID = re.compile(r"[^\w-]", re.ASCII)


class Answerer:
    def __init__(self, recording: Recording, cut: Position | None = None) -> None:
        """Replies after `cut` come from the provider. With none, nothing does."""
        self.report = Report()
        self._recording, self._cut = recording, cut
        self._reader = RequestReader(recording.noise, recording.folders, is_recorded=False)
        self._held, self._matcher = HeldTurns(self._reader), Matcher(recording.calls)
        self._change_over, self._new_ids, self._keys = ChangeOver(), NewIds(), Keys()
        self._change_over.has_drifted = bool(recording.folders.moves)
        self._count = 0
        # The recording's steps that ended before this seq went the same way again, but for noise.
        self.same_until = 0
        self._has_parted = False
        self._lock = threading.Lock()

    @property
    def unused(self) -> list[RecordedCall]:
        return [call for call in self._matcher.unused if not call.is_optional and self._is_reusable(call)]

    def describe(self) -> str:
        """How the rerun differs from the recording; "" if it does not."""
        with self._lock:
            return self._keys.hide(self.report.describe(self.unused))

    def missing_keys(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Stand-ins, since an SDK needs one to start. Only for the APIs recorded: agents choose by their keys."""
        apis = {call.api for call in self._recording.calls}
        vendors = {api.partition(".")[0] for api in apis}
        wanted = (each.key_names for api, each in WRITERS.items() if api.partition(".")[0] in vendors or "" in apis)
        return {names[0]: "unused" for names in wanted if not any(map(environ.get, names))}

    def __call__(self, call: Call) -> Serve | Forward:
        with self._lock:
            self._keys.learn(call)
            try:
                return self._answer_other(call) if call.route.kind == Kind.OTHER else self._answer(call)
            except Exception as error:
                self.report.note(f"{call.method} {call.path} could not be answered: {error!r}")
                raise

    def _answer_other(self, call: Call) -> Serve | Forward:
        if self._cut is not None:
            return Forward()
        problem = f"{call.method} {call.path or '/'} is not a route that a recording holds."
        # A client's check that the server is there.
        return refusal(call, problem) if call.method in ("HEAD", "OPTIONS") else self._refuse(call, problem)

    def _answer(self, call: Call) -> Serve | Forward:
        request, is_model = call.request, call.route.kind == Kind.MODEL
        self._count += is_model
        if call.problem:
            problem = f"{call.method} {call.path} could not be read. {call.problem}"
            return self._go_live(call) if self._cut is not None else self._refuse(call, problem)
        if is_model:
            now = self._held.read(request)
        else:
            now = self._reader.read_lookup(call.route.api, call.route.kind, call.path, request)
        is_before_cut = self._cut is not None and not self.report.live_calls
        found = self._matcher.take(now, call.route.api, may_be_reworded=is_before_cut)
        if isinstance(found, Miss):
            return self._miss(call, found)
        recorded = found.call
        self._change_over.has_drifted |= bool(found.differences) or list(recorded.asked.noise) != list(now.noise)
        self._has_parted |= bool(self.report.live_calls) or any(each.is_of_result for each in found.differences)
        if not self._has_parted:
            self.same_until = max(self.same_until, recorded.seq)
        if not self._is_reusable(recorded):
            return self._go_live(call)
        self.report.note_differences(recorded, found.differences)
        if recorded.flaw:
            problem = f"The reply to {recorded} {recorded.flaw}, so it is not served."
            if self._cut is None:
                return self._refuse(call, problem)
            self.report.note(f"{problem} That call went to the provider.")
        if self._cut is not None and (recorded.flaw or recorded.failure or recorded.is_cut_short):
            return self._go_live(call)
        if recorded.failure:
            status, message = recorded.failure
            (refused := refusal(call, message, status)).fields = _REUSED
            return refused
        return self._serve(call, now, found) if is_model else self._serve_lookup(recorded)

    def _is_reusable(self, call: RecordedCall) -> bool:
        return self._cut is None or call.replied <= self._cut

    def _miss(self, call: Call, miss: Miss) -> Serve | Forward:
        is_model = call.route.kind == Kind.MODEL
        name = f"Model call {self._count} of this run" if is_model else f"The request {call.method} {call.path}"
        problem = f"{name} {miss.reason}."
        nearest = f" The nearest is {miss.nearest}." if miss.nearest else ""
        if self._cut is None:
            self.report.note(problem + nearest, miss.differences)
            return refusal(call, f"Runreel: {problem}{nearest}")
        if is_model and not self.report.live_calls:
            self._change_over.has_drifted = True
            if self.unused:
                self.report.note(f"{problem}{nearest} It went to the provider.", miss.differences)
        return self._go_live(call)

    def _refuse(self, call: Call, problem: str) -> Serve:
        self.report.note(problem)
        return refusal(call, f"Runreel: {problem}")

    def _go_live(self, call: Call) -> Forward:
        self.report.live_calls += call.route.kind == Kind.MODEL
        reply_type = call.route.reply_type
        body, beta = self._change_over.outgoing(reply_type.api if reply_type else "", call.body)
        betas = call.headers.get("anthropic-beta", "")
        headers = {"anthropic-beta": f"{betas},{beta}".lstrip(",")} if beta and beta not in betas else {}
        return Forward(None if body is call.body else body, headers)

    def _serve_lookup(self, recorded: RecordedCall) -> Serve:
        self.report.reused += [recorded] if recorded.figures else []
        return Serve(dump_ascii(recorded.body), fields=_REUSED if recorded.figures else {"reused": True})

    def _serve(self, call: Call, now: Asked, found: Match) -> Serve:
        recorded, writer = found.call, WRITERS[call.route.api]
        is_own = recorded.source == Source.TRAFFIC and recorded.api == call.route.api
        body = as_dict(recorded.body) if is_own else _rewritten(recorded, call)
        self._new_ids.learn(recorded.asked, now)
        if said := body.get(writer.content_field):
            body = body | {writer.content_field: self._new_ids.put_in(self._recording.folders.moved_reply(said))}
        body = body | {name: call.body[name] for name in writer.reply_type.echoed_fields if name in call.body}
        (reply := writer.reply_type()).take_whole(body)
        self._held.keep(call.request, now, reply.id, reply.message)
        self._change_over.note_served(call.route.api, call.body, body, is_own)
        self.report.reused.append(recorded)
        if not call.streams:
            return Serve(dump_ascii(body), fields=_REUSED)
        chunks = list(writer.chunks(body, call.body))
        if writer.reply_type is GeminiContent and "alt=sse" not in call.query:
            return Serve(dump_ascii(chunks), fields=_REUSED)
        ending = b"data: [DONE]\n\n" if writer.reply_type is ChatCompletion else b""
        return Serve(b"".join(map(_event, chunks)) + ending, headers=_EVENT_STREAM, fields=_REUSED)


def _rewritten(recorded: RecordedCall, call: Call) -> Record:
    """From its words and calls. Logs leave ids out, and spell them in ways that an API would refuse."""
    reply_id = os.urandom(12).hex()
    calls = [
        msgspec.structs.replace(each, id=_usable(each.id) or f"call_{reply_id}_{at}")
        for at, each in enumerate(recorded.reply.calls)
    ]
    words = [part for part in recorded.reply.parts if part not in recorded.reply.calls]
    usage = usage_in(recorded.figures) if recorded.figures else {}
    reply = Message(recorded.reply.role, [*words, *calls])
    return WRITERS[call.route.api].whole(reply, reply_id, recorded.model or call.model, usage, call.body)


def _usable(call_id: str) -> str:
    return "" if len(call_id) > 40 or _NOT_IN_AN_ID.search(call_id) else call_id


def _event(chunk: Json) -> bytes:
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return b"%sdata: %s\n\n" % (name.encode(), dump_ascii(chunk))
