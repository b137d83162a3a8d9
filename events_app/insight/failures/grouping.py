"""Keeps a session's failures in their groups, and tells of a group that is new or has returned."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from operator import attrgetter

from django.db.models import Exists, F, OuterRef
from django.dispatch import Signal
from django.http import Http404
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from events_app.db import bulk, failure_rows
from events_app.insight.failures.reading import SEQS, FailedStep
from events_app.models import Failure, FailureGroup, GroupState
from runreel.errors import Conflict
from runreel.schema.timestamps import now_ms
from sessions_app.models import Session
from sessions_app.periods import epoch_ms
from sessions_app.writing import write_transaction

# Sent once for a group that is new, and once each time that a resolved one returns. It is sent within the transaction,
# with `group`, `session`, the step's `seq`, and `returned`. A failure that is not recent sends nothing.
appeared = Signal()

_RECENT_MS = 3600_000
# A scrub or a merge empties a group until the next review, and it should then be the same group.
_KEPT_EMPTY = timedelta(minutes=10)
_ROWS_A_QUERY = 500
_COLUMNS = ("row", "seq", "time", "source", "error")


def replace_failures(session: Session, failures: Sequence[FailedStep]) -> None:
    """With the session locked: put these in place of the failures that it has."""
    before, wanted = failure_rows.placed(session.pk), {(each.row, each.source) for each in failures}
    gone, kept = [each for each in before if each[:2] not in wanted], {each[:2] for each in before}
    new = sorted((each for each in failures if (each.row, each.source) not in kept), key=attrgetter("time", "seq"))
    if not (new or gone):
        return
    # The groups of failures whose events are the same, and were only read again: after a rebuild, say, or a scrub.
    formerly = {each.source % SEQS: each.group for each in gone}
    groups, made = _locked_groups(session, new, formerly)
    for rows in _in_pieces([each.row for each in gone]):
        Failure.objects.filter(session=session, row__in=rows).delete()
    added = [(groups[each.digest].pk, *attrgetter(*_COLUMNS)(each)) for each in new]
    bulk.insert(Failure, session.pk, ("group", *_COLUMNS), added)
    left = set(formerly.values()) - {group.pk for group in groups.values()}
    _drop_unused(left & {formerly.get(each.source % SEQS) for each in new})
    _empty(left)
    had = {(each.group, each.time) for each in before}
    for failure in new:
        group = groups[failure.digest]
        if failure.is_dated and failure.source % SEQS not in formerly and (group.pk, failure.time) not in had:
            _notice(session, group, failure, made)


def withhold_failures(session: Session) -> None:
    """With the session locked: take away their words until its next review, which finds their groups again."""
    if ids := {each.group for each in failure_rows.placed(session.pk)}:
        failure_rows.locked_groups(session.project_id, (), ids)
        Failure.objects.filter(session=session).update(error="", source=F("source") % SEQS)
        _empty(ids)


def _in_pieces(values: Collection[int]) -> list[list[int]]:
    ordered = sorted(values)
    return [ordered[at : at + _ROWS_A_QUERY] for at in range(0, len(ordered), _ROWS_A_QUERY)]


def _sealed(digest: int) -> int:
    """An empty group's digest. It is keyed, so that it cannot confirm a guess at the words that are gone."""
    return -1 - int.from_bytes(salted_hmac("failure group", str(digest), algorithm="sha256").digest()[:7])


def _locked_groups(
    session: Session, new: Sequence[FailedStep], formerly: dict[int, int]
) -> tuple[dict[int, FailureGroup], set[int]]:
    """The groups of `new` by digest, and the digests of those that had to be made."""
    firsts = {each.digest: each for each in reversed(new)}
    groups: dict[int, FailureGroup] = {}
    made, seals = set(), {digest: _sealed(digest) for digest in firsts}
    while True:
        locked = failure_rows.locked_groups(session.project_id, [*seals, *seals.values()], formerly.values())
        by_digest, by_id = {group.digest: group for group in locked}, {group.pk: group for group in locked}
        for digest in sorted(firsts.keys() - groups.keys()):
            first = firsts[digest]
            if group := by_digest.get(digest) or by_digest.get(seals[digest]):
                groups[digest] = _filled(group, first)
            elif group := _made(session, first, by_id.get(formerly.get(first.source % SEQS, 0))):
                groups[digest] = group
                made.add(digest)
        # Otherwise, another server was quicker to make one.
        if len(groups) == len(firsts):
            return groups, made


def _made(session: Session, failure: FailedStep, former: FailureGroup | None) -> FailureGroup | None:
    """What people decided about a group goes with its failures, when their error comes to read differently."""
    group = FailureGroup(
        project_id=session.project_id, digest=failure.digest, tool=failure.tool, message=failure.message
    )
    if former:
        group.state, group.state_time, group.returned_time = former.state, former.state_time, former.returned_time
    return group if failure_rows.add_group(group) else None


def _filled(group: FailureGroup, failure: FailedStep) -> FailureGroup:
    if group.emptied_at:
        group.digest, group.tool, group.message, group.emptied_at = failure.digest, failure.tool, failure.message, None
        group.save(update_fields=["digest", "tool", "message", "emptied_at"])
    return group


def _drop_unused(ids: Collection[int]) -> None:
    for some in _in_pieces(ids):
        FailureGroup.objects.filter(~Exists(Failure.objects.filter(group=OuterRef("pk"))), pk__in=some).delete()


def _empty(ids: Collection[int]) -> None:
    """Those of these groups whose words no failure holds any more."""
    for some in _in_pieces(ids):
        is_held = Exists(Failure.objects.filter(group=OuterRef("pk")).exclude(error=""))
        for group in FailureGroup.objects.filter(~is_held, pk__in=some, emptied_at=None):
            group.digest, group.tool, group.message, group.emptied_at = _sealed(group.digest), "", "", timezone.now()
            group.save(update_fields=["digest", "tool", "message", "emptied_at"])


def _notice(session: Session, group: FailureGroup, failure: FailedStep, made: set[int]) -> None:
    """The one place where a group is found to be new, or to have returned."""
    # A client's clock may be ahead, but nothing happened after it arrived.
    time = min(failure.time, epoch_ms(session.updated_at))
    returned = group.state == GroupState.RESOLVED and time >= (group.state_time or 0)
    if returned:
        group.state, group.returned_time = GroupState.OPEN, time
        group.save(update_fields=["state", "returned_time"])
    if (returned or group.digest in made) and time > now_ms() - _RECENT_MS:
        made.discard(group.digest)
        appeared.send(FailureGroup, group=group, session=session, seq=failure.seq, returned=returned)


def set_state(group: FailureGroup, state: str, revision: str | None = None) -> None:
    """`revision` is the one that the person saw. The state that it already has changes nothing."""
    with write_transaction():
        try:
            group.refresh_from_db(from_queryset=FailureGroup.objects.select_for_update())
        except FailureGroup.DoesNotExist:
            raise Http404("This failure group is gone.") from None
        if group.state == state:
            return
        if revision not in (None, group.revision):
            raise Conflict(gettext("This group has changed since you looked at it, so it was left as it is."))
        group.state, group.state_time, group.returned_time = state, now_ms(), None
        group.save(update_fields=["state", "state_time", "returned_time"])


def forget_empty_groups() -> None:
    """One that was resolved or ignored stays, without its words, in case it comes back."""
    empty = FailureGroup.objects.filter(state=GroupState.OPEN, emptied_at__lt=timezone.now() - _KEPT_EMPTY)
    for some in _in_pieces(empty.values_list("pk", flat=True)):
        with write_transaction():
            locked = empty.filter(pk__in=some).select_for_update(skip_locked=True).values_list("pk", flat=True)
            FailureGroup.objects.filter(pk__in=list(locked)).delete()
