"""Keeps a session's failures in their groups, and tells of a group that is new or has returned."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from operator import attrgetter

from django.db.models import Exists, OuterRef
from django.dispatch import Signal
from django.utils import timezone

from events_app.insight.failures.reading import FailedStep
from events_app.models import Failure, FailureGroup, GroupState
from runreel.analysis.failures.patterns import digest_of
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
    stored = Failure.objects.filter(session=session)
    before = {row: rest for row, *rest in stored.values_list("row", "source", "group__digest", "time")}
    new = [each for each in failures if before.get(each.row) != [each.source, each.digest, each.time]]
    kept = {each.row for each in failures} - {each.row for each in new}
    gone = {row: digest for row, (_, digest, _) in before.items() if row not in kept}
    if not (new or gone):
        return
    groups, made = _locked_groups(session, new, gone.values())
    for rows in _in_pieces(list(gone)):
        stored.filter(row__in=rows).delete()
    added = (Failure(session=session, group=groups[each.digest], **_columns_of(each)) for each in new)
    Failure.objects.bulk_create(added, batch_size=_ROWS_A_QUERY)
    _empty([groups[digest].pk for digest in set(gone.values()) - {each.digest for each in new}])
    # One that is only read again, as after `rebuild`, is no news.
    had = {(digest, time) for _, digest, time in before.values()}
    for failure in sorted(new, key=attrgetter("time", "seq")):
        group = groups[failure.digest]
        _fill(group, failure)
        if failure.is_dated and (failure.digest, failure.time) not in had:
            _notice(session, group, failure, made)


def _columns_of(failure: FailedStep) -> dict[str, object]:
    return {name: getattr(failure, name) for name in _COLUMNS}


def _in_pieces(values: list[int]) -> list[list[int]]:
    return [values[at : at + _ROWS_A_QUERY] for at in range(0, len(values), _ROWS_A_QUERY)]


def _locked_groups(
    session: Session, new: Sequence[FailedStep], others: Collection[int]
) -> tuple[dict[int, FailureGroup], set[int]]:
    """By digest, and the digests of those that had no failure ever. Sorted, so that two sessions cannot deadlock."""
    groups: dict[int, FailureGroup] = {}
    for digests in _in_pieces(sorted({*others, *(each.digest for each in new)})):
        some = FailureGroup.objects.filter(project=session.project_id, digest__in=digests)
        # Another server may be making the same ones. Whoever finds one still blank under the lock has made it.
        while missing := sorted(set(digests) - groups.keys()):
            blanks = [FailureGroup(project_id=session.project_id, digest=digest) for digest in missing]
            FailureGroup.objects.bulk_create(blanks, ignore_conflicts=True)
            groups |= {group.digest: group for group in some.select_for_update().order_by("digest")}
    return groups, {digest for digest, group in groups.items() if not (group.message or group.emptied_at)}


def _fill(group: FailureGroup, failure: FailedStep) -> None:
    if (group.tool, group.message) != (failure.tool, failure.message) and not _is_intact(group):
        group.tool, group.message, group.emptied_at = failure.tool, failure.message, None
        group.save(update_fields=["tool", "message", "emptied_at"])


def _is_intact(group: FailureGroup) -> bool:
    return digest_of(group.tool, group.message) == group.digest


def _empty(ids: list[int]) -> None:
    for some in _in_pieces(ids):
        unused = FailureGroup.objects.filter(~Exists(Failure.objects.filter(group=OuterRef("pk"))), pk__in=some)
        unused.update(tool="", message="", emptied_at=timezone.now())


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


def set_state(group: FailureGroup, state: str) -> None:
    """Setting the state that it has changes nothing, so a request can be sent twice."""
    with write_transaction():
        changing = FailureGroup.objects.filter(pk=group.pk).exclude(state=state)
        changing.update(state=state, state_time=now_ms(), returned_time=None)
        group.refresh_from_db()


def forget_empty_groups() -> None:
    """One that was resolved or ignored stays, without its words, in case it comes back."""
    empty = FailureGroup.objects.filter(state=GroupState.OPEN, emptied_at__lt=timezone.now() - _KEPT_EMPTY)
    for some in _in_pieces(list(empty.values_list("pk", flat=True))):
        with write_transaction():
            locked = empty.filter(pk__in=some).select_for_update(skip_locked=True).values_list("pk", flat=True)
            FailureGroup.objects.filter(pk__in=list(locked)).delete()
