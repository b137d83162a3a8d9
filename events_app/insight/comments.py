"""The team's comments on steps."""

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet, Sum
from django.http import Http404

from events_app.live.changes import announce
from events_app.models import Comment, Event
from events_app.reading.replay import Replay
from runreel.errors import InvalidInput, NotAllowed
from runreel.redaction import redactor_for
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record
from sessions_app import audit
from sessions_app.access import Caller, owns_session
from sessions_app.audit_words import Action
from sessions_app.models import Session
from sessions_app.writing import lock, write_transaction

LONGEST_TEXT = 10_000


def add(session: Session, user: User, seq: int, text: str, once_after: int | None = None) -> Record:
    """`once_after` is the latest comment that the sender had seen. The same words since then are a form sent twice."""
    if len(text) > LONGEST_TEXT:
        raise InvalidInput(f"A comment may have {LONGEST_TEXT:,} characters at most.")
    with write_transaction():
        row = Event.objects.filter(session=lock(session), seq=seq).values_list("row", flat=True).first()
        if row is None:
            raise InvalidInput("`seq` names no event of this session.")
        masked = redactor_for(session.project.redaction_policy).text(text)
        same = {"session": session, "row": row, "user": user, "text": masked}
        saved = None if once_after is None else Comment.objects.filter(pk__gt=once_after, **same).first()
        announce(session.pk)
        return _describe(Replay(session), saved or Comment.objects.create(seq=seq, **same))


def remove(session: Session, caller: Caller, number: int) -> None:
    comment = Comment.objects.filter(session=session, pk=number).first()
    if comment is None:
        raise Http404("The session has no such comment.")
    if comment.user_id != caller.user.pk and not owns_session(caller.user, session):
        raise NotAllowed("Only its author, or an owner of the session, may delete a comment.")
    with write_transaction():
        author = comment.user.get_username() if comment.user else None
        audit.record(Action.COMMENT_DELETED, caller, session.project, session=session, author=author)
        comment.delete()
        announce(session.pk)


def visible(replay: Replay, row: int | None = None) -> list[Record]:
    """A session's comments, or one row's."""
    comments = _visible(replay).select_related("user").order_by("pk")
    return [_describe(replay, comment) for comment in (comments if row is None else comments.filter(row=row))]


def stamp(replay: Replay) -> str:
    """Changes when a comment that this audience sees is added, deleted or moved."""
    return "{count} {ids} {seqs}".format(
        **_visible(replay).aggregate(count=Count("pk"), ids=Sum("pk"), seqs=Sum("seq"))
    )


def written_by(session: Session, user: User) -> set[int]:
    return set(Comment.objects.filter(session=session, user=user).values_list("pk", flat=True))


def commented_rows(replay: Replay) -> set[int]:
    return set(Comment.objects.filter(session=replay.session).values_list("row", flat=True))


def _visible(replay: Replay) -> QuerySet[Comment]:
    """A link shows comments only if it says so, and a clip only those in its range."""
    if not replay.audience.sees_comments:
        return Comment.objects.none()
    comments = Comment.objects.filter(session=replay.session)
    return comments.filter(seq__in=replay.events().values("seq")) if replay.audience.clip else comments


def _describe(replay: Replay, comment: Comment) -> Record:
    return {
        "id": comment.pk,
        "seq": comment.seq,
        "author": replay.mask(comment.user.get_username()) if comment.user else None,
        "text": replay.mask(comment.text),
        "createdAt": to_iso(int(comment.created_at.timestamp() * 1000)),
    }
