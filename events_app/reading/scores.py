"""A session's scores. Only members see any."""

from collections.abc import Iterator

from django.db.models import Count, Max, QuerySet

from events_app.models import Score
from events_app.reading.replay import Replay
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.hashes import event_id_hash
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record, present

_SCORES_A_PAGE = 100


def visible(replay: Replay) -> QuerySet[Score]:
    """In order of arrival."""
    if not replay.audience.is_member:
        return Score.objects.none()
    return Score.objects.filter(session=replay.session).select_related("user").order_by("pk")


def stamp(replay: Replay) -> str:
    """Changes when a score is given, replaced, taken back or scrubbed."""
    return "{version} {count} {last}".format(
        version=replay.version, **visible(replay).aggregate(count=Count("pk"), last=Max("pk"))
    )


def listed(replay: Replay, start: int = 0) -> Iterator[Record]:
    for score, seq in _with_seqs(replay, start):
        yield describe(score, seq)


def describe(score: Score, seq: int | None) -> Record:
    return {
        "id": score.key,
        "name": score.name,
        "value": score.value,
        "label": score.label or None,
        "comment": score.comment or None,
        "seq": seq,
        "author": score.user.get_username() if score.user else None,
        "createdAt": to_iso(score.timestamp),
    }


def as_events(replay: Replay) -> Iterator[RawEvent]:
    """As they could be sent again. An import can give an event another seq, so its id goes with it."""
    for score, seq in _with_seqs(replay, 0):
        target = next((event["id"] for event, _ in replay.each([seq] if seq else [])), None)
        yield present(
            sessionId=replay.session.external_id,
            type=EventType.SCORE.value,
            id=score.key,
            timestamp=score.timestamp,
            name=score.name,
            value=score.value,
            label=None if score.number is None else score.label or None,
            comment=score.comment or None,
            targetEventId=target,
            targetSeq=seq,
            targetSpan=score.span or None,
            clientSeq=score.client_seq,
        )


def _with_seqs(replay: Replay, start: int) -> Iterator[tuple[Score, int | None]]:
    """Each with the seq of what it is about, as that now stands."""
    page = list(visible(replay)[start : start + _SCORES_A_PAGE])
    while page:
        yield from _placed(replay, page)
        is_full = len(page) == _SCORES_A_PAGE
        page = list(visible(replay).filter(pk__gt=page[-1].pk)[:_SCORES_A_PAGE]) if is_full else []


def seq_of(score: Score) -> int | None:
    return next(_placed(Replay(score.session), [score]))[1]


def _placed(replay: Replay, page: list[Score]) -> Iterator[tuple[Score, int | None]]:
    targets = {id_hash for score in page for id_hash in _targets_of(score)}
    seqs: dict[int, list[int]] = {}
    for id_hash, seq in replay.events().filter(id_hash__in=targets).values_list("id_hash", "seq"):
        seqs.setdefault(id_hash, []).append(seq)
    for score in page:
        found = [seq for id_hash in _targets_of(score) for seq in seqs.get(id_hash, ())]
        yield score, score.seq if score.seq in found else min(found, default=None)


def _targets_of(score: Score) -> list[int]:
    """A span's own event has one id if it is a model call's, and another if it is a tool's."""
    of_span = map(event_id_hash, (score.span, f"{score.span}:ran") if score.span else ())
    return [*filter(None, [score.target]), *of_span]
