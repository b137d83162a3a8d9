"""The one way out: a session as one audience sees it. Nothing else reads an event's payload for a viewer."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from copy import deepcopy
from functools import cache, cached_property
from itertools import chain, islice, pairwise
from urllib.parse import urlencode

import msgspec
from django.db.models import F, Q, QuerySet
from django.db.models.lookups import LessThanOrEqual
from django.http import Http404
from django.utils.crypto import salted_hmac

from events_app import models
from events_app.db.calls import Table, as_calls
from events_app.db.conditions import seq_among, seq_in_runs
from events_app.db.streaming import streamed
from events_app.reading import clip_totals
from events_app.reading.audience import MEMBER, Audience
from events_app.reading.projection import keep_failure, project, project_warnings
from events_app.storage import long_values, message_pool
from events_app.storage.branches import Undone
from events_app.storage.log import (
    REPLAY_ORDER,
    fill_in,
    from_position,
    not_retracted,
    standing,
    stored_events,
    stored_page,
    up_to_position,
)
from events_app.storage.neighbours import Neighbours
from runreel.analysis import mcp_names
from runreel.analysis.calls import MODEL, Call, masked_details
from runreel.analysis.masking import mask_chunks, mask_event
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.text import chat_text
from runreel.errors import Unavailable
from runreel.otlp.provenance import hide_in_parameters, hide_in_span
from runreel.redaction import Redactor, redactor_for
from runreel.schema import provenance
from runreel.schema.blobrefs import BlobRef
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position, position
from runreel.schema.values import Json, Record, map_strings, one_line, present
from sessions_app.models import MAX_TITLE_LENGTH, Scrub, Session
from sessions_app.summary import session_json

_PAGE_BYTES = 4 * 2**20
_EVENTS_A_PAGE = 1000
_PROMPTS_TRIED = 3
_ALL = slice(None)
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
    *provenance.COLUMNS,
)


class Replay:
    def __init__(self, session: Session, audience: Audience = MEMBER, route: str = "session", **query: str) -> None:
        """`route` and `query` say where this audience's API is: `/api/ROUTE/ID/…?QUERY`. Offline, there is no route."""
        self.session = session
        self.audience = audience
        self.route = route
        self.query = query
        self._neighbours = Neighbours(session)
        self._sizes = {whole: message_pool.Sizes(session, whole) for whole in (False, True)}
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
        view: tuple[object, ...]
        view = (audience.is_member, sorted(audience.hidden), audience.secrets, audience.clip, audience.sees_comments)
        if not audience.is_member and any(self._provenance):
            view += tuple(self._provenance)
        # Keyed, or it would let an outsider confirm a guess at a hidden string.
        return salted_hmac("replay", repr((self.session.created_at, self.session.rewrites, view))).hexdigest()[:20]

    @cached_property
    def state(self) -> Hashable:
        """A key for what is worked out from the whole run. Its status and totals can change with no new event."""
        return self.session.id, self.version, self.session.last_seq, repr(self.summary())

    def mask(self, text: str) -> str:
        return self.redactor.text(text) if self.redactor else text

    def events(self) -> QuerySet[models.Event]:
        """The events in range, to filter by their columns and hand to `read`."""
        # As a plain column, the bound would tempt the planner to scan from the session's start.
        has_arrived = LessThanOrEqual(F("seq") + 0, self.session.last_seq)
        if self.audience.clip:
            return models.Event.objects.filter(has_arrived, self._in_clip, session=self.session)
        return standing(self.session).filter(has_arrived)

    def between(self, start: Position | None = None, end: Position | None = None) -> QuerySet[models.Event]:
        """`events` in replay order, with one bound a side. Of two, a planner may seek by the wrong one."""
        if clip := self.audience.clip:
            start, end = max(start or clip.first, clip.first), min(end or clip.last, clip.last)
        bounds = (from_position(start) if start else Q(), up_to_position(end) if end else Q())
        return self.events().filter(*bounds).order_by(*REPLAY_ORDER)

    @cached_property
    def _in_clip(self) -> Q:
        assert self.audience.clip
        return seq_in_runs(self.audience.clip.runs)

    @cached_property
    def undone(self) -> Undone:
        """A clip that ends before a branch knows nothing of it."""
        return Undone(self.session, self.events())

    def moved(self) -> dict[int, int]:
        """For addresses with the seq of an event that a second import replaced: the seq of what took its place."""
        if self.audience.clip or not (self.session.reread_seq and self.session.retracted_count):
            return {}
        log = models.Event.objects.filter(session=self.session, seq__lte=self.session.reread_seq)
        new = dict(self.events().filter(seq__gt=self.session.reread_seq).values_list("id_hash", "seq").order_by("-seq"))
        gone = log.filter(~not_retracted()).values_list("seq", "id_hash")
        return {seq: new[id_hash] for seq, id_hash in gone if id_hash in new}

    def read(self, events: QuerySet[models.Event], whole: bool = False, inputs: bool = False) -> list[PlacedEvent]:
        """Project a few events. `whole` puts long values back, and `inputs` the messages of model calls."""
        return self._projected(stored_events(events, self._name), whole, inputs)

    def read_page(
        self,
        events: QuerySet[models.Event],
        count: int,
        whole: bool = False,
        inputs: bool = False,
        room: int | None = None,
    ) -> tuple[list[PlacedEvent], bool]:
        """Like `read`, but only up to `count` events or about `room` bytes. Also says whether any follow."""
        page, has_more = self._stored_page(events, count, whole, inputs, room or _PAGE_BYTES)
        return self._projected(page, whole, inputs), has_more

    def pages(
        self, *conditions: Q, size: int = _EVENTS_A_PAGE, whole: bool = False, inputs: bool = False
    ) -> Iterator[list[PlacedEvent]]:
        """Every event that meets the conditions, in replay order, a page at a time."""
        start, has_more = None, True
        while has_more:
            page, has_more = self.read_page(self.between(start).filter(*conditions), size, whole, inputs)
            if page:
                timestamp, seq = position(page[-1].event)
                start = (timestamp, seq + 1)
                yield page

    def each(
        self, seqs: Iterable[int], whole: bool = False, inputs: bool = False, first_read: int = _EVENTS_A_PAGE
    ) -> Iterator[PlacedEvent]:
        """These events in the order given, read a page ahead. Each seq must come from `events`."""
        remaining, count = iter(seqs), min(first_read, _EVENTS_A_PAGE)
        waiting: list[int] = []
        while waiting := waiting + list(islice(remaining, max(0, count - len(waiting)))):
            some = waiting[:count]
            page, has_more = self._stored_page(self.events().filter(seq_among(some)), count, whole, inputs, _PAGE_BYTES)
            if has_more:
                # The database gives them in its own order, so ask for as many as fit.
                count = len(page)
                continue
            by_seq = {placed.event["seq"]: placed for placed in self._projected(page, whole, inputs)}
            if len(by_seq) < len(set(some)):
                raise self.gone()
            yield from (by_seq[seq] for seq in some)
            waiting, count = waiting[count:], min(count + count // 4 + 1, _EVENTS_A_PAGE)

    def gone(self) -> Http404:
        """For when events that were there a moment ago are not."""
        return Http404("The session was changed or deleted while it was being read.")

    def messages(self, numbers: Iterable[int], whole: bool) -> Iterator[tuple[int, Record]]:
        """Pooled messages in this order, each as `{message}`, with `cut` if cut short. None, if inputs are hidden."""
        some: list[int] = []
        room = _PAGE_BYTES
        for number, following in pairwise(chain(() if self.audience.is_restricted else numbers, [0])):
            some.append(number)
            room -= self._sizes[whole].of([range(number, number + 1)])
            if room <= 0 or not following or len(some) == _EVENTS_A_PAGE:
                bodies = message_pool.bodies_of(self.session, set(some), whole)
                for found, body in ((each, bodies[each]) for each in some if each in bodies):
                    cut = True if long_values.FIELD in body else None
                    yield found, {"message": self._mask_message(body.get("message")), **present(cut=cut)}
                some, room = [], _PAGE_BYTES

    @property
    def _name(self) -> str:
        return self.session.external_id if self.audience.is_member else str(self.session.id)

    def _stored_page(
        self, events: QuerySet[models.Event], count: int, whole: bool, inputs: bool, room: int
    ) -> tuple[list[PlacedEvent], bool]:
        sizes = self._sizes[whole] if inputs and not self.audience.is_restricted else None
        return stored_page(events, self._name, count, whole, sizes, room)

    def _projected(self, stored: list[PlacedEvent], whole: bool, inputs: bool) -> list[PlacedEvent]:
        fill_in(self.session, stored, whole, inputs=False)
        shown = stored if self.audience.is_member else self._for_outsiders(stored)
        for event, place in shown:
            keep_failure(event, place.phase)
        # Last, so that a message which many calls repeat is masked once.
        if inputs and not self.audience.is_restricted:
            message_pool.unpool(self.session, [event for event, _ in shown], whole, self._mask_message)
        return shown

    def _for_outsiders(self, stored: list[PlacedEvent]) -> list[PlacedEvent]:
        shown = [PlacedEvent(project(event, place.kind, self.audience), place) for event, place in stored]
        for event, _ in shown:
            hide_in_span(event, self._provenance)
            if "parameters" in event:
                event["parameters"] = hide_in_parameters(event["parameters"], self.session.user_id)
        if (redactor := self.redactor) is None:
            return shown
        for before, chunks, after in self._neighbours.stretches(shown, redactor.reach):
            mask_chunks(redactor, [*chunks, *after], before, may_go_on=True)
        return [PlacedEvent(mask_event(redactor, event), place) for event, place in shown]

    @property
    def _provenance(self) -> list[str]:
        return [getattr(self.session, column) for column in provenance.COLUMNS.values()]

    def _mask_message(self, message: Json) -> Json:
        if not self.audience.is_member:
            message = hide_in_parameters(message, self.session.user_id)
        return self.redactor.value(message) if self.redactor else message

    def steps(self, part: slice = _ALL) -> list[Call]:
        """The tool calls, in replay order, less those that are only headings."""
        return self._calls(models.Step, part)

    def headings(self, among: Collection[int] | None = None) -> dict[int, int]:
        """The lanes of the calls that only group others, by row."""
        if self.audience.clip:
            return {call.row: call.lane for call in self._calls_of_clip() if call.heading}
        headings = models.Step.objects.filter(session=self.session, heading=True)
        return dict((headings if among is None else headings.filter(row__in=among)).values_list("row", "lane"))

    def mcp_servers(self, among: Collection[int] | None = None) -> list[tuple[int, str]]:
        """The rows of the steps whose names say which MCP server ran them, each with that server."""
        names: Iterable[tuple[int, str]]
        if self.audience.clip:
            names = ((call.row, call.name) for call in self._calls_of_clip() if call.kind != MODEL)
        else:
            steps = models.Step.objects.filter(models.MAY_NAME_MCP_SERVER, session=self.session)
            names = (steps if among is None else steps.filter(row__in=among)).values_list("row", "name")
        split = cache(lambda name: mcp_names.split_name(self.mask(name)))
        return [(row, found.server) for row, name in names if (found := split(name))]

    def _calls_of_clip(self) -> list[Call]:
        return clip_totals.CALLS.get((self.session.id, self.version), lambda: self._clip[1])

    def model_calls(self, part: slice = _ALL) -> list[Call]:
        return self._calls(models.ModelCall, part)

    def _calls(self, table: Table, part: slice) -> list[Call]:
        if self.audience.clip:
            of_clip = (call for call in self._calls_of_clip() if not call.heading)
            found = [call for call in of_clip if (call.kind == MODEL) == (table is models.ModelCall)][part]
        else:
            names = [name for name in Call.__struct_fields__ if hasattr(table, name)]
            counted = Q(heading=False) if table is models.Step else Q()
            stored = table.objects.filter(counted, session=self.session).order_by("started", "seq").values_list(*names)
            with streamed(stored[part], _EVENTS_A_PAGE) as rows:
                found = as_calls(names, rows)
        if self.redactor is None:
            return found
        masked = {name: self.mask(name) for name in {name for call in found for name in (call.name, call.provider)}}
        return [
            msgspec.structs.replace(
                call,
                name=masked[call.name],
                provider=masked[call.provider],
                usage_details=masked_details(call.usage_details, self.mask),
            )
            for call in found
        ]

    def summary(self) -> Record:
        """The session, in the shape of `SessionReply`."""
        if self.audience.is_member:
            return session_json(self.session)
        if not self.audience.clip:
            return self._outside_summary(self.session)
        key = (self.session.id, self.version)
        return deepcopy(clip_totals.SUMMARIES.get(key, lambda: self._outside_summary(self._clip[0])))

    def _outside_summary(self, totals: Session) -> Record:
        summary = session_json(totals)
        summary.update(externalId=summary["id"], title=self._outside_title())
        summary["agentTaskMode"] = summary["agentTaskMode"] and self.mask(summary["agentTaskMode"])
        summary["warnings"] = map_strings(project_warnings(totals.warnings, self.audience), self.mask)
        return {name: value for name, value in summary.items() if name not in _OUTSIDERS_NEVER_SEE}

    def _outside_title(self) -> str:
        """The stored title may be cut in the middle of something to hide, so it is made again from the prompt."""
        if not self.audience.clip and (self.session.title_is_given or not self.session.title):
            return self.mask(self.session.title)
        prompts = self.between().filter(kind=RowKind.USER, folded=False)
        if left := list(islice(self.undone.prompts_left(), _PROMPTS_TRIED)):
            prompts = prompts.filter(seq__in=left)
        # One at a time, since looking for a second prompt can mean walking the whole session.
        for number in range(_PROMPTS_TRIED):
            if not (found := self.read(prompts[number : number + 1])):
                break
            if title := one_line(chat_text(found[0].event), MAX_TITLE_LENGTH * 3 // 5):
                return title
        return ""

    @cached_property
    def _clip(self) -> tuple[Session, list[Call]]:
        return clip_totals.totals_of(self.session, self.pages())
