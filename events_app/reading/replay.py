"""The one way out: a session as one audience sees it. Nothing else reads an event's payload for a viewer."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlencode

import msgspec
from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from events_app import models
from events_app.db import calls
from events_app.derive.totals import count_calls, note_events
from events_app.reading.audience import MEMBER, Audience
from events_app.reading.projection import project
from events_app.storage.log import REPLAY_ORDER, fill_in, from_position, stored_events, up_to_position
from runreel.analysis.calls import MODEL, Call, cost_of, update_call
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.text import chat_text
from runreel.redaction import Redactor, redactor_for
from runreel.schema.blobrefs import BlobRef
from runreel.schema.event_types import CALL_TYPES, RowKind
from runreel.schema.events import EventData, pieces_of, plain, position
from runreel.schema.values import Record, one_line
from sessions_app.models import MAX_TITLE_LENGTH, Session, Status
from sessions_app.summary import session_json

_OUTSIDERS_NEVER_SEE = ("project", "tags", "metadata", "pinned", "masks", "missingEvents", "continues", "findings")
_CHUNKS_OF_CONTEXT = 256
_CONTEXT_LENGTH = 1024


def _streamed_text(entries: list[PlacedEvent], field: str) -> str:
    return "".join(piece.holder[field] for event, _ in entries for piece in pieces_of(event) if piece.field == field)


class Replay:
    def __init__(self, session: Session, audience: Audience = MEMBER, route: str = "session", **query: str) -> None:
        """`route` and `query` say where this audience's API is: `/api/ROUTE/ID/…?QUERY`. Offline, there is no route."""
        self.session = session
        self.audience = audience
        self.route = route
        self.query = query

    def url(self, path: str, **query: object) -> str:
        parameters = urlencode(self.query | query)
        return f"/api/{self.route}/{self.session.id}/{path}{'?' if parameters else ''}{parameters}"

    def blob_url(self, ref: BlobRef, **query: object) -> str:
        return self.url(f"blobs/{ref.digest}", **query)

    @cached_property
    def redactor(self) -> Redactor | None:
        return redactor_for(self.audience.secrets) if self.audience.secrets else None

    @property
    def version(self) -> str:
        """Changes whenever an event that was read before may now read differently."""
        audience = self.audience
        view = (audience.is_member, sorted(audience.hidden), audience.secrets, audience.clip, audience.sees_comments)
        # Keyed, or it would let an outsider confirm a guess at a hidden string.
        return salted_hmac("replay", repr((self.session.created_at, self.session.rewrites, view))).hexdigest()[:20]

    def mask(self, text: str) -> str:
        return self.redactor.text(text) if self.redactor else text

    def events(self) -> QuerySet[models.Event]:
        """The events in range, to filter by their columns and hand to `read`."""
        events = models.Event.objects.filter(session=self.session, seq__lte=self.session.last_seq)
        if clip := self.audience.clip:
            events = events.filter(from_position(clip[0]), up_to_position(clip[1]))
        return events

    def read(self, events: QuerySet[models.Event], whole: bool = False, inputs: bool = False) -> list[PlacedEvent]:
        """Project events. `whole` puts long values back, and `inputs` the messages of model calls."""
        name = self.session.external_id if self.audience.is_member else str(self.session.id)
        entries = stored_events(events, name)
        fill_in(self.session, entries, whole, inputs and not self.audience.is_restricted)
        if self.audience.is_member:
            return entries
        entries = [PlacedEvent(project(event, place.kind, self.audience), place) for event, place in entries]
        return self._mask_secrets(entries, self.redactor) if self.redactor else entries

    def pages(
        self, *conditions: Q, size: int = 500, whole: bool = False, inputs: bool = False
    ) -> Iterator[list[PlacedEvent]]:
        """Every event that meets the conditions, in replay order, a page at a time."""
        remaining = events = self.events().filter(*conditions).order_by(*REPLAY_ORDER)
        while page := self.read(remaining[:size], whole, inputs):
            timestamp, seq = position(page[-1].event)
            yield page
            if len(page) < size:
                return
            remaining = events.filter(from_position((timestamp, seq + 1)))

    def _mask_secrets(self, entries: list[PlacedEvent], redactor: Redactor) -> list[PlacedEvent]:
        streams: dict[tuple[int, str], list[tuple[EventData, Record]]] = defaultdict(list)
        for event, place in sorted(entries, key=lambda entry: position(entry.event)):
            for piece in pieces_of(event):
                streams[place.row, piece.field].append((event, piece.holder))
        for (row, field), chunks in streams.items():
            before, after = self._text_around(row, field, [event for event, _ in chunks])
            texts = redactor.chunks([*(holder[field] for _, holder in chunks), after], before)
            for (_, holder), text in zip(chunks, texts[:-1], strict=True):
                holder[field] = text
        # The fields that order a replay must survive a listed string that happens to match them.
        fixed = ("sessionId", "seq", "type", "timestamp")
        masked = [redactor.value(event) | {name: plain(event)[name] for name in fixed} for event, _ in entries]
        return [
            PlacedEvent({"id": str(event["seq"])} | event, entry.place)
            for event, entry in zip(masked, entries, strict=True)
        ]

    def _text_around(self, row: int, field: str, chunks: list[EventData]) -> tuple[str, str]:
        """The stream just before and after these chunks, so that a secret which straddles two pages is seen in both."""
        seqs = [event["seq"] for event in chunks]
        stream = models.Event.objects.filter(session=self.session, row=row, type=chunks[0]["type"])
        earlier = stored_events(stream.filter(seq__lt=min(seqs)).order_by("-pk")[:_CHUNKS_OF_CONTEXT], "")
        later = stored_events(stream.filter(seq__gt=max(seqs)).order_by("pk")[:_CHUNKS_OF_CONTEXT], "")
        return _streamed_text(earlier[::-1], field)[-_CONTEXT_LENGTH:], _streamed_text(later, field)[:_CONTEXT_LENGTH]

    def steps(self) -> list[Call]:
        """The tool calls, in replay order."""
        found = self._clip[1] if self.audience.clip else calls.load(models.Step, self.session)
        return [self._named_safely(call) for call in found if call.kind != MODEL]

    def model_calls(self) -> list[Call]:
        found = self._clip[1] if self.audience.clip else calls.load(models.ModelCall, self.session)
        return [self._named_safely(call) for call in found if call.kind == MODEL]

    def _named_safely(self, call: Call) -> Call:
        return msgspec.structs.replace(call, name=self.mask(call.name)) if self.redactor else call

    def summary(self) -> Record:
        """The session, in the shape of `SessionReply`."""
        if self.audience.is_member:
            return session_json(self.session)
        summary = session_json(self._clip[0] if self.audience.clip else self.session)
        summary.update(externalId=summary["id"], title=self._outside_title())
        summary["agentTaskMode"] = summary["agentTaskMode"] and self.mask(summary["agentTaskMode"])
        return {name: value for name, value in summary.items() if name not in _OUTSIDERS_NEVER_SEE}

    def _outside_title(self) -> str:
        """The stored title may be cut in the middle of something to hide, so it is made again from the prompt."""
        if self.session.title_is_given and not self.audience.clip:
            return self.mask(self.session.title)
        prompts = self.read(self.events().filter(kind=RowKind.USER).order_by(*REPLAY_ORDER)[:3])
        return next(filter(None, (one_line(chat_text(event), MAX_TITLE_LENGTH * 3 // 5) for event, _ in prompts)), "")

    @cached_property
    def _clip(self) -> tuple[Session, list[Call]]:
        """The totals and calls of a clip, from the events in its range alone."""
        real = self.session
        totals = Session(id=real.id, project=real.project, created_at=real.created_at, updated_at=real.created_at)
        by_row: dict[int, Call] = {}
        count = 0
        for page in self.pages():
            count += len(page)
            note_events(totals, page, revisions=())
            for event, place in page:
                if event["type"] in CALL_TYPES:
                    blank = Call(place.row, 0, place.kind, event["seq"], event["timestamp"], lane=place.lane)
                    update_call(by_row.setdefault(place.row, blank), event)
        for call in by_row.values():
            call.cost = cost_of(call) if call.kind == MODEL else None
        count_calls(totals, by_row.values())
        totals.last_seq = count
        if totals.status == Status.RUNNING:
            totals.status = Status.STOPPED
        return totals, list(by_row.values())
