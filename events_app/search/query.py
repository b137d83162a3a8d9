"""Search across a member's sessions."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from events_app.db import word_index
from events_app.models import Event, IndexedPassage, Step
from events_app.search import documents
from events_app.search.snippets import Snippet, snippet_of, terms_in
from events_app.search.words import is_lone_character, words_in
from events_app.storage.log import REPLAY_ORDER, not_retracted, stored_events
from runreel.analysis.calls import ERROR
from runreel.analysis.pairing import PlacedEvent
from runreel.analysis.passages import event_text, readable
from runreel.schema.events import EventData, pieces_of
from runreel.schema.matching import Text
from runreel.schema.values import Record, one_line
from sessions_app.access import Caller, visible_sessions
from sessions_app.filtering import FACETS, filter_sessions
from sessions_app.models import Session
from sessions_app.writing import not_being_scrubbed

_SPARE_CANDIDATES = 10
_ROUNDS = 5
_READ_AT_ONCE = 50
_SHORTEST_PREFIX = 3
_MOST_WORDS = 32
_OF_SESSIONS = {"project", "status", "pinned", "began", *(facet.name for facet in FACETS)}
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_LAST_TICK = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _TICK


@dataclass
class Hit:
    session: Session
    event: EventData
    phase: str
    snippet: Snippet


def search(caller: Caller, query: Record) -> tuple[list[Hit], int | None]:
    """Hits, the newest first, and the `before` of the next page. `query` is a validated `SearchQuery`."""
    terms = terms_in(query.get("q", ""))
    words = sorted(words_in(" ".join(terms), is_query=True), key=len, reverse=True)[:_MOST_WORDS]
    steps = _step_conditions(query)
    of_sessions = query.keys() & _OF_SESSIONS
    sessions = filter_sessions(
        visible_sessions(caller).filter(not_being_scrubbed()), {name: query[name] for name in of_sessions}
    )
    if not terms and steps:
        return _matching_steps(sessions, steps, query)
    if not terms and (of_sessions or query.keys() & {"since", "until"}):
        return _matching_sessions(sessions, query)
    if not words:
        return [], None

    found = Event.objects.filter(_within_dates("timestamp", query), not_retracted(), session__in=sessions.values("pk"))
    if steps:
        found = found.filter(
            Exists(Step.objects.filter(steps, heading=False, session=OuterRef("session"), row=OuterRef("row")))
        )
    prefixes = set(filter(is_lone_character, words))
    hits, before = _read_hits(found, words, prefixes, terms, query)
    # Whole words are much quicker, so beginnings of words are tried only when those find nothing on any page.
    if not hits and not ("before" in query and word_index.matching(found, words, prefixes).values("pk")[:1]):
        return _read_hits(
            found, words, prefixes | {word for word in words if len(word) >= _SHORTEST_PREFIX}, terms, query
        )
    return hits, before


def _read_hits(
    found: QuerySet[Event], words: list[str], prefixes: set[str], terms: list[str], query: Record
) -> tuple[list[Hit], int | None]:
    """The index knows words but not their order, so its candidates are read and checked."""
    hits: dict[tuple, Hit] = {}
    before, count = query.get("before"), query["limit"] + _SPARE_CANDIDATES
    for _ in range(_ROUNDS):
        candidates = list(word_index.matching(found, words, prefixes, before).values_list("pk", "session")[:count])
        for event_id, session, placed in _read(candidates):
            if len(hits) == query["limit"]:
                return list(hits.values()), before
            before = event_id
            if (session.pk, placed.place.row) not in hits and (hit := _hit(session, event_id, placed, terms)):
                hits[session.pk, placed.place.row] = hit
        if len(candidates) < count:
            return list(hits.values()), None
        count *= 2
    return list(hits.values()), before


def _step_conditions(query: Record) -> Q:
    """`StepFilter`, for the database."""
    conditions = Q()
    if tool := query.get("tool"):
        conditions &= Q(name__iexact=tool) | Q(kind=tool.lower())
    if name := query.get("toolName"):
        conditions &= Q(name__in=[name, ""] if name.isspace() else [name])
    if "during" in query:
        conditions &= query["during"].holds("started")
    if "failed" in query:
        conditions &= Q(status=ERROR) if query["failed"] else ~Q(status=ERROR)
    if "minMs" in query:
        conditions &= Q(duration_ms__gte=query["minMs"])
    return conditions


def _within_dates(column: str, query: Record) -> Q:
    bounds = {"since": "gte", "until": "lt"}
    return Q(**{f"{column}__{bounds[name]}": int(query[name].timestamp() * 1000) for name in bounds if name in query})


def _read(candidates: list[tuple]) -> Iterator[tuple[int, Session, PlacedEvent]]:
    """Candidates are (event's id, session's id), the newest first. Members see events as they are stored."""
    sessions = Session.objects.select_related("project").defer("streams").in_bulk({owner for _, owner in candidates})
    for start in range(0, len(candidates), _READ_AT_ONCE):
        some = candidates[start : start + _READ_AT_ONCE]
        events = stored_events(Event.objects.filter(pk__in=[pk for pk, _ in some]).order_by("-pk"), "")
        # A session may have been deleted meanwhile.
        for (pk, owner), placed in zip(some, events, strict=True) if len(events) == len(some) else ():
            if owner in sessions:
                yield pk, sessions[owner], placed


def _hit(session: Session, event_id: int, placed: PlacedEvent, terms: list[str]) -> Hit | None:
    stretch = IndexedPassage.objects.filter(pk=event_id).first() if pieces_of(placed.event) else None
    events = documents.events_of(session, stretch) if stretch else [placed]
    passage = documents.text_of(session, events)
    text = Text(passage.text[: documents.MOST_TEXT])
    if not all(map(text.holds, terms)):
        return None
    seq = passage.seq_at(max(next(text.places_of(term))[1] for term in terms))
    event, place = next(each for each in events if each.event["seq"] == seq)
    return Hit(session, event, place.phase, snippet_of(passage.text[: documents.MOST_TEXT], terms))


def _matching_steps(sessions: QuerySet[Session], conditions: Q, query: Record) -> tuple[list[Hit], int | None]:
    """With filters on steps and no words: the steps that meet them, each by its last event."""
    steps = Step.objects.filter(
        conditions,
        _within_dates("started", query),
        heading=False,
        session__in=sessions.values("pk"),
        pk__lt=query.get("before", 2**62),
    )
    page = list(steps.order_by("-pk").values_list("pk", "session", "seq", "end_seq")[: query["limit"]])
    lasts = Q(*(Q(session=owner, seq=end or start) for _, owner, start, end in page), Q(pk__in=[]), _connector=Q.OR)
    hits = _plain_hits(list(Event.objects.filter(lasts).order_by("-pk").values_list("pk", "session")))
    return hits, page[-1][0] if len(page) == query["limit"] else None


def _matching_sessions(sessions: QuerySet[Session], query: Record) -> tuple[list[Hit], int | None]:
    """With only filters on sessions and dates: each session, by its first event within the dates.

    Here `before` is the time at which a session arrived, in microseconds.
    """
    events = Event.objects.filter(_within_dates("timestamp", query), not_retracted(), session=OuterRef("pk"))
    first = Subquery(events.order_by(*REPLAY_ORDER).values("pk")[:1])
    before = _EPOCH + min(query.get("before", _LAST_TICK), _LAST_TICK) * _TICK
    found = sessions.filter(Exists(events), holds_no_work=False, created_at__lt=before).order_by("-created_at")
    page = list(found.values_list(first, "pk", "created_at")[: query["limit"]])
    places = {owner: place for place, (_, owner, _) in enumerate(page)}
    hits = _plain_hits(sorted((row[:2] for row in page), reverse=True))
    hits.sort(key=lambda hit: places[hit.session.pk])
    return hits, (page[-1][2] - _EPOCH) // _TICK if len(page) == query["limit"] else None


def _plain_hits(candidates: list[tuple]) -> list[Hit]:
    return [
        Hit(session, event, place.phase, Snippet([one_line(readable(event_text(event)), 220)]))
        for _, session, (event, place) in _read(candidates)
    ]
