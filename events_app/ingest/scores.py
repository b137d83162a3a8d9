"""Stores scores. They come in as events do, and are kept beside the log, so that a late one cannot change its run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from events_app.db import session_rows
from events_app.ingest.prepare import Prepared, Preparer
from events_app.models import Event, Score
from events_app.storage.log import standing
from runreel.errors import InvalidInput
from runreel.schema import scores
from runreel.schema.event_types import EventType
from runreel.schema.events import LARGEST_SEQ, Position, plain
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import Record, as_count, as_str, as_text, present
from sessions_app.models import Session
from sessions_app.writing import lock, write_transaction

_CHANGED_FIELDS = ("client_seq_count", "client_seq_max", "gap_seq", "masks")


def store_scores(session: Session, batch: Sequence[Prepared]) -> int:
    """With the session locked. Counts the new ones. One with an earlier one's id and other content replaces it."""
    sent = {scores.key_of(prepared.event["id"]): prepared for prepared in batch}
    held = _scores_of(session).filter(key__in=sent).values_list("key", "digest", "client_seq")
    earlier = {key: (digest, number) for key, digest, number in held}
    # An export holds a score as it was stored, so its digest differs from the original's.
    fresh = {
        key: prepared
        for key, prepared in sent.items()
        if key not in earlier or (earlier[key][0] != prepared.digest and "exportedSeq" not in prepared.event)
    }
    if not fresh:
        return 0
    if replaced := fresh.keys() & earlier.keys():
        _scores_of(session).filter(key__in=replaced).delete()
    rows = Score.objects.bulk_create(_row(session, key, prepared) for key, prepared in fresh.items())
    count_numbers(session, (row.client_seq for row in rows if row.client_seq != earlier.get(row.key, (0, None))[1]))
    session.masks = dict(sum((Counter(prepared.masks) for prepared in fresh.values()), Counter(session.masks)))
    session_rows.save(session, _CHANGED_FIELDS)
    return len(rows)


def _scores_of(session: Session) -> QuerySet[Score]:
    return Score.objects.filter(session=session)


def _row(session: Session, key: str, prepared: Prepared) -> Score:
    event = plain(prepared.event)
    value, comment = event["value"], as_text(event.get("comment"))
    seq = as_count(event.get("targetSeq"))
    return Score(
        session=session,
        key=key,
        digest=prepared.digest,
        name=event["name"],
        kind=scores.kind_of_value(value),
        number=None if isinstance(value, str) else float(value),
        label=value if isinstance(value, str) else as_str(event.get("label"))[: scores.LONGEST_LABEL],
        timestamp=event["timestamp"],
        target=event_id_hash(target) if (target := as_text(event.get("targetEventId"))) else None,
        seq=seq if seq and seq <= LARGEST_SEQ else None,
        span=as_str(event.get("targetSpan"))[: scores.LONGEST_SPAN_KEY],
        client_seq=as_count(event.get("clientSeq")),
        comment=comment if len(comment) <= scores.LONGEST_COMMENT else f"{comment[: scores.LONGEST_COMMENT - 1]}…",
    )


def count_numbers(session: Session, numbers: Iterable[int | None]) -> None:
    """Scores take numbers in their sender's log, which must not be taken for missing events."""
    for number in numbers:
        gaps = session.gaps.with_number(number, max(session.last_seq, 1))
        session.client_seq_count, session.client_seq_max, session.gap_seq = gaps


def add(session: Session, user: User, given: Record) -> tuple[Score, bool]:
    """From `name`, `value` and perhaps `comment`, `seq` and `id`. Also says whether it is new."""
    name, value = scores.checked(given.get("name"), given.get("value"))
    fields = present(name=name, value=value, comment=given.get("comment") or None, targetSeq=given.get("seq"))
    # With no id, only its content tells a retry. Keyed, or it would confirm a guess at a masked secret.
    score_id = given.get("id") or _secret_id(user.pk, fields)
    usable, rejected = Preparer(session.project)([fields | {"type": EventType.SCORE, "sessionId": "-", "id": score_id}])
    if rejected:
        raise rejected[0]
    with write_transaction():
        session = lock(session)
        target = None
        if "targetSeq" in fields:
            target = standing(session).filter(seq=fields["targetSeq"]).values_list("id_hash", flat=True).first()
            if target is None:
                raise InvalidInput("`seq` names no event of this session.")
        stored = _scores_of(session).filter(key=scores.key_of(usable[0].event["id"]))
        if is_new := bool(store_scores(session, usable)):
            stored.update(target=target)
        return stored.get(), is_new


def _secret_id(*parts: object) -> str:
    return salted_hmac("score", ascii(parts), algorithm="sha256").hexdigest()[:32]


def set_thumb(session: Session, user: User, is_up: bool | None) -> None:
    """A person has one thumb on a run. None takes it back."""
    with write_transaction():
        own = _scores_of(lock(session)).filter(user=user)
        if is_up is None:
            own.delete()
        else:
            score, _ = add(session, user, {"name": scores.THUMB, "value": is_up, "id": _secret_id(user.pk)})
            _scores_of(session).filter(pk=score.pk).update(user=user)


def follow_merge(source: Session, target: Session, positions: Mapping[int, Position], **kwargs: Any) -> None:
    """Of a score that both sessions have, the target's stays."""
    moving = _scores_of(source).exclude(key__in=_scores_of(target).values("key"))
    for score_id, id_hash, seq in list(moving.exclude(target=None).values_list("pk", "target", "seq")):
        # A subagent's events have other ids in its parent's session.
        seqs = Event.objects.filter(session=source, id_hash=id_hash or 0).values_list("seq", flat=True)
        if copy := next((positions[each][1] for each in (seq or 0, *seqs) if each in positions), None):
            copied = Event.objects.filter(session=target, seq=copy).values_list("id_hash", flat=True).first()
            Score.objects.filter(pk=score_id).update(seq=copy, target=copied)
    moving.update(session=target, client_seq=None)
