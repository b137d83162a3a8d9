"""The one way out: a session as one audience sees it. Nothing else reads an event's payload for a viewer."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlencode

import msgspec
from django.db.models import F, Q, QuerySet
from django.db.models.lookups import LessThanOrEqual
from django.http import Http404
from django.utils.crypto import salted_hmac

from events_app import models
from events_app.db import calls
from events_app.db.conditions import seq_in_runs
from events_app.derive.totals import count_calls, note_events
from events_app.reading.audience import MEMBER, Audience
from events_app.reading.projection import project
from events_app.storage.log import REPLAY_ORDER, fill_in, from_position, stored_events, stored_page, up_to_position
from events_app.storage.neighbours import Neighbours
from runreel.analysis.calls import MODEL, Call, cost_of, update_call
from runreel.analysis.masking import mask_chunks, mask_event
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.text import chat_text
from runreel.errors import Unavailable
from runreel.redaction import Redactor, redactor_for
from runreel.schema.blobrefs import BlobRef
from runreel.schema.event_types import CALL_TYPES, RowKind
from runreel.schema.events import position
from runreel.schema.values import Record, one_line
from sessions_app.models import MAX_TITLE_LENGTH, Scrub, Session, Status
from sessions_app.summary import session_json

_OUTSIDERS_NEVER_SEE = (
    "scrub",
    "project",
    "tags",
    "metadata",
    "pinned",
    "masks",
    "missingEvents",
    "continues",
    "findings",
)


class Replay:
    def __init__(self, session: Session, audience: Audience = MEMBER, route: str = "session", **query: str) -> None:
        """`route` and `query` say where this audience's API is: `/api/ROUTE/ID/…?QUERY`. Offline, there is no route."""
        self.session = session
        self.audience = audience
        self.route = route
        self.query = query
        self._neighbours = Neighbours(session)
        if session.scrub_state == Scrub.RUNNING:
            raise Unavailable("A string is being scrubbed from this session. Try again in a moment.")
        if session.scrub_state == Scrub.INTERRUPTED and not audience.is_member:
            raise Http404("This session is closed to its links.")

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
        # As a plain column, the bound would tempt the planner to scan from the session's start.
        events = models.Event.objects.filter(LessThanOrEqual(F("seq") + 0, self.session.last_seq), session=self.session)
        return events.filter(self._in_clip) if self.audience.clip else events

    @cached_property
    def _in_clip(self) -> Q:
        assert self.audience.clip
        first, last, runs = self.audience.clip
        return from_position(first) & up_to_position(last) & seq_in_runs(runs)

    def read(self, events: QuerySet[models.Event], whole: bool = False, inputs: bool = False) -> list[PlacedEvent]:
        """Project events. `whole` puts long values back, and `inputs` the messages of model calls."""
        return self._projected(stored_events(events, self._name), whole, inputs)

    def read_page(
        self, events: QuerySet[models.Event], count: int, whole: bool = False, inputs: bool = False
    ) -> tuple[list[PlacedEvent], bool]:
        """Like `read`, but only up to `count` events, or fewer if they are large. Also says whether any follow."""
        inputs = inputs and not self.audience.is_restricted
        page, has_more = stored_page(events, self._name, count, whole, inputs)
        return self._projected(page, whole, inputs), has_more

    def pages(
        self, *conditions: Q, size: int = 500, whole: bool = False, inputs: bool = False
    ) -> Iterator[list[PlacedEvent]]:
        """Every event that meets the conditions, in replay order, a page at a time."""
        remaining = events = self.events().filter(*conditions).order_by(*REPLAY_ORDER)
        has_more = True
        while has_more:
            page, has_more = self.read_page(remaining, size, whole, inputs)
            if page:
                timestamp, seq = position(page[-1].event)
                remaining = events.filter(from_position((timestamp, seq + 1)))
                yield page

    @property
    def _name(self) -> str:
        return self.session.external_id if self.audience.is_member else str(self.session.id)

    def _projected(self, stored: list[PlacedEvent], whole: bool, inputs: bool) -> list[PlacedEvent]:
        fill_in(self.session, stored, whole, inputs and not self.audience.is_restricted)
        if self.audience.is_member:
            return stored
        shown = [PlacedEvent(project(event, place.kind, self.audience), place) for event, place in stored]
        if (redactor := self.redactor) is None:
            return shown
        for before, chunks, after in self._neighbours.stretches(shown, redactor.reach):
            mask_chunks(redactor, [*chunks, *after], before)
        return [PlacedEvent(mask_event(redactor, event), place) for event, place in shown]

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
