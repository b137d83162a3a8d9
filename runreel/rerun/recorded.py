"""Loads a run as the model calls that a rerun can answer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from runreel.analysis.branches import Path as MainPath
from runreel.analysis.branches import branches_in
from runreel.analysis.calls import ERROR, MODEL, Call, merge, update_call
from runreel.analysis.model_inputs import MOST_MESSAGES, SETTINGS, same_as, stretches_of
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.rows import NEVER, Row
from runreel.errors import InvalidInput
from runreel.messages.replies import Request
from runreel.messages.replies.kept import recorded_reply
from runreel.proxy.lookups import recorded_lookups
from runreel.proxy.routes import Kind
from runreel.redaction import masks_in
from runreel.rerun.calls import RecordedCall, Source
from runreel.rerun.folders import Folders
from runreel.rerun.noise import Noise
from runreel.rerun.rebuilt import rebuilt_calls
from runreel.rerun.requests import Asked, HeldTurns, RequestReader
from runreel.rerun.writers import WRITERS
from runreel.runs.reading import read_whole
from runreel.schema.blobrefs import parse_ref
from runreel.schema.events import EventData, Position, plain, position
from runreel.schema.statuses import OPEN
from runreel.schema.values import Json, Record, as_count, as_dict, as_list, as_str, as_text, first_of, strings_in

# In a session's metadata, beside `cwd`: other folders that are made anew for each run, by name.
FOLDERS_FIELD = "folders"
INEXACT = (
    "This run does not hold the provider's own replies, so {count} of its calls are served from their text and tool "
    "calls, and compared only in what it recorded."
)
_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/~<-])/[\w.-]+/[\w.-]")
_ENDS = ("run_finished", "run_error")
_STATUS = re.compile(r"\b[45]\d\d\b")


class Recording:
    def __init__(
        self,
        run: str,
        noise: Noise,
        url: str | None = None,
        recorded_in: str | None = None,
        folders: Mapping[str, str] | None = None,
    ) -> None:
        """`recorded_in` is where the run was made. `folders` has the present one for each that the run names."""
        self.warnings: list[str] = []
        lines, described = read_whole(run, url, self.warnings.append)
        self._events = sorted(
            (PlacedEvent(line.event, line.place) for line in lines), key=lambda at: position(at.event)
        )
        self._figures = {line.place.row: line.call for line in lines if line.call and line.call.kind == MODEL}
        self.session_id = as_text(self._events[0].event["sessionId"]) if lines else run
        self.last_seq = max((line.event["seq"] for line in lines), default=0)
        self.noise = noise
        moves = self._moves(as_dict(described.get("metadata")), recorded_in, folders or {})
        self.folders = Folders(moves)
        self._reader = RequestReader(noise, self.folders, is_recorded=True)
        self.calls = sorted([*self._calls(), *self._lookups()], key=lambda call: (call.replied, call.seq))
        for number, call in enumerate(sorted(self.calls, key=lambda call: call.seq), 1):
            call.number, call.flaw = number, call.flaw or _flaw_of(call)
        self.warnings += [*self.folders.warnings, *self._doubts(knows_folder=bool(moves))]

    def cut_at(self, upto: int, retry: bool) -> Position:
        """The place in the replay up to which replies are reused. With `retry`, it is before the last of them."""
        reached = [event for event, _ in self._events if event["seq"] <= upto]
        last = max(reached, key=lambda event: event["seq"], default=None)
        cut = NEVER if upto > self.last_seq else position(last) if last else (-1, 0)
        calls = [call for call in self.calls if call.replied <= cut and not call.is_optional]
        if not (retry and calls):
            return cut
        # A side call can end between a reply and its step.
        named = as_text(last.get("callId")) if last else ""
        time, seq = next((call for call in reversed(calls) if call.call_id == named != ""), calls[-1]).replied
        return time, seq - 1

    def _moves(self, metadata: Record, recorded_in: str | None, folders: Mapping[str, str]) -> dict[str, str]:
        noted = (event.get("workingFolder") for event, _ in self._events)
        cwd = recorded_in or as_str(metadata.get("cwd")) or as_str(next(filter(None, noted), None))
        recorded = as_dict(metadata.get(FOLDERS_FIELD))
        moves = {as_str(recorded.get(name)): folder for name, folder in folders.items()} | {cwd: str(Path.cwd())}
        return {old: new for old, new in moves.items() if old and not masks_in(old)}

    def _doubts(self, knows_folder: bool) -> Iterator[str]:
        if count := sum(call.source != Source.TRAFFIC for call in self.calls):
            yield INEXACT.format(count=count)
        ends = [
            position(event)
            for event, _ in self._events
            if event.get("sourceType") in _ENDS and not event.get("agentId")
        ]
        if ends and self.calls and self.calls[0].replied < ends[0] < self.calls[-1].replied:
            yield f"The log goes on after the run ended at seq {ends[0][1]}, as when an id is used twice."
        arguments = (each.arguments for call in self.calls for each in call.reply.calls)
        if not knows_folder and any(map(_ABSOLUTE_PATH.search, strings_in(list(arguments)))):
            yield (
                "The run does not say which folder it was made in, so the paths in its calls are served as they are. "
                "Name that folder with --recorded-in to have them moved here."
            )

    def _calls(self) -> Iterator[RecordedCall]:
        rows: dict[int, Row] = {}
        by_call: dict[str, list[EventData]] = defaultdict(list)
        for each, place in self._events:
            if place.row not in rows:
                rows[place.row] = Row(place, position(each))
            rows[place.row].add(each, place, position(each))
            by_call[as_text(each.get("callId"))].append(each)
        requests, held = _Requests(), HeldTurns(self._reader)
        inputs: dict[int, Asked] = {}
        exact: set[str] = set()
        lanes: dict[int, list[Row]] = defaultdict(list)
        for row in rows.values():
            request = requests.of(row.events) if row.place.kind == MODEL else None
            event = merge(row.events) if request else None
            if request and event and as_str(plain(event).get("api")) in WRITERS:
                call = self._exact(row, event, held.read(request), by_call[as_text(event.get("callId"))])
                held.keep(request, call.asked, as_text(plain(event).get("responseId")), call.reply)
                exact.add(call.call_id)
                yield call
                continue
            if row.place.kind == MODEL and request is None:
                self.warnings.append(f"A part of the request at seq {row.first[1]} is missing from the run.")
            if request and request.messages and not first_of(event, "inputCut", "cut"):
                inputs[row.place.row] = held.read(request)
                inputs[row.place.row].has_tools = bool(request.tools) or None
            lanes[row.place.lane].append(row)
        branches = branches_in(self._events)
        for lane, own in lanes.items():
            # Beside recorded traffic, words and steps are only the program's account of it.
            if not exact or any(row.place.row in inputs for row in own):
                kept = filter(MainPath(branches, lane).holds_row, own)
                rest = [row for row in kept if not any(each.get("callId") in exact for each in row.events)]
                calls = rebuilt_calls(rest, inputs, self._figures, self._reader)
                yield from (call for call in calls if not exact or call.source == Source.MESSAGES)

    def _lookups(self) -> Iterator[RecordedCall]:
        # The tokens of embeddings are on a model call that ends just before.
        by_end = {call.end_seq: call for call in self._figures.values()}
        for lookup in recorded_lookups(plain(event) for event, _ in self._events):
            at = lookup.event["timestamp"], lookup.event["seq"]
            asked = self._reader.read_lookup(lookup.api, lookup.kind, lookup.path, lookup.request)
            call = RecordedCall(at[1], at, asked, Source.TRAFFIC, api=lookup.api, body=lookup.reply, is_lookup=True)
            call.is_optional = lookup.kind != Kind.EMBEDDINGS
            call.figures = None if call.is_optional else by_end.get(at[1] - 1)
            yield call

    def _exact(self, row: Row, event: EventData, asked: Asked, events: list[EventData]) -> RecordedCall:
        begun = (position(each) for each in events if position(each) > row.first)
        api, fields = plain(event)["api"], plain(event)
        call = RecordedCall(row.first[1], min(begun, default=row.first), asked, Source.TRAFFIC, api=api)
        call.call_id, call.model = as_text(event.get("callId")), as_text(event.get("model"))
        call.figures = self._figures.get(row.place.row)
        call.is_cut_short = bool(fields.get("incomplete"))
        call.is_optional = event["status"] in (ERROR, *OPEN) or call.is_cut_short
        try:
            call.body = recorded_reply(map(plain, events), {})
        except InvalidInput:
            # Masking is what moves a piece of a reply.
            call.flaw = _masks_flaw([each.get("output") for each in events]) or "was not stored whole"
        if event["status"] == ERROR:
            message = as_text(event.get("errorMsg"))
            status = as_count(fields.get("httpStatus")) or _status_in(message)
            call.failure = status if 400 <= status < 600 else 400, message.removeprefix(f"HTTP {status}: ")
            call.flaw = ""
        elif call.body:
            (reply := WRITERS[api].reply_type()).take_whole(call.body)
            call.reply = reply.message
            if fields.get("reused") is True and call.figures:
                # It was free that time too, but the reply still says what it cost at first.
                call.figures = Call(0, 0, MODEL, call.seq, call.figures.started)
                update_call(call.figures, event | {"usage": reply.usage})
            if any(first_of(each, "longValues") for each in events if position(each) > row.first):
                call.flaw = "was not stored whole"
        else:
            call.flaw = call.flaw or "was not recorded"
        return call


class _Requests:
    """Each call's whole request. A log has only what is new in it, so calls must come in order."""

    def __init__(self) -> None:
        self._by_call: dict[str, Record] = {}

    def of(self, events: Iterable[EventData]) -> Request | None:
        """None if a part of it is lost."""
        # Of the start, since a reply names the model's exact version.
        fields = {name: value for event in reversed(list(events)) for name, value in event.items() if value is not None}
        own = as_list(fields.get("messages"))
        messages: list[Json] = []
        for part in stretches_of(fields, len(own)):  # type: ignore[arg-type]
            source = self._by_call.get(part.call_id, {}).get("messages", []) if part.call_id else own
            messages += source[part.start : part.start + part.length]
            if len(messages) != part.at + part.length or len(messages) > MOST_MESSAGES:
                return None
        whole = self._by_call[as_text(fields.get("callId"))] = {"messages": messages}
        for name in SETTINGS:
            whole[name] = fields.get(name) or self._by_call.get(as_str(fields.get(same_as(name))), {}).get(name)
        return Request(as_text(fields.get("model")), messages, as_list(whole["tools"]), as_dict(whole["parameters"]))


def _status_in(message: str) -> int:
    """An SDK's error names it."""
    return int(found[0]) if (found := _STATUS.search(message)) else 400


def _flaw_of(call: RecordedCall) -> str:
    if call.failure:
        return ""
    field = WRITERS[call.api].content_field if call.api in WRITERS else None
    said = [call.body.get(field) if field and call.body else call.body, call.reply.text]
    said += [each.arguments for each in call.reply.calls]
    if any(map(parse_ref, strings_in(said))):
        return "holds a file that is stored apart from the run"
    return _masks_flaw(said)


def _masks_flaw(value: Json) -> str:
    kinds = ", ".join(masks_in(as_text(value)))
    return kinds and f"holds a masked secret ({kinds}), and the agent would take the mask for the secret"
