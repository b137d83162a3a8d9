"""A step's comments: a page of its own, which the player shows in a dialog."""

from contextlib import suppress

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from events_app.insight import comments
from events_app.reading.replay import Replay
from events_app.rendering.moments import moments
from events_app.rendering.rows import ROW_TEXT, heading
from runreel.errors import InvalidInput, NotAllowed
from runreel.schema.values import as_count, clean_text
from sessions_app.access import Caller, access_session, caller_of, owns_session
from sessions_app.models import Session


@login_required
@never_cache
def step_comments(request: HttpRequest, id: str, seq: int) -> HttpResponse:
    caller = caller_of(request)
    replay = Replay(session := access_session(caller, id))
    row = get_object_or_404(replay.events().only("row"), seq=seq).row
    problem = ""
    if request.method == "POST":
        problem = (
            _delete(session, caller, request.POST)
            if "delete" in request.POST
            else _add(session, caller.user, seq, request.POST)
        )
    listed = comments.visible(replay, row)
    context = {
        "step": heading(next(moments(replay, [seq], most_text=ROW_TEXT))),
        "comments": listed,
        "own": comments.written_by(session, caller.user),
        "may_delete_any": owns_session(caller.user, session),
        "latest": str(listed[-1]["id"] if listed else 0),
        # By row, since a running step's seq moves on.
        "draft": f"{caller.user.pk} {session.pk} {row}",
        "problem": problem,
    }
    return render(request, "replay/comments.html", context, status=400 if problem else 200)


def _add(session: Session, user: User, seq: int, sent: QueryDict) -> str:
    """What went wrong, if anything."""
    # A browser counts a line break as one character, and sends it as two.
    text = clean_text(sent.get("text", "")).replace("\r\n", "\n").strip()
    if not text:
        return gettext("Write something first.")
    try:
        comments.add(session, user, seq, text, once_after=as_count(sent.get("after")))
    except InvalidInput as error:
        return str(error)
    return ""


def _delete(session: Session, caller: Caller, sent: QueryDict) -> str:
    """What went wrong, if anything. A comment that has already gone is as good as deleted."""
    try:
        with suppress(Http404):
            comments.remove(session, caller, as_count(sent.get("delete")) or 0)
    except NotAllowed:
        return gettext("Only its author, or an owner of the session, may delete a comment.")
    return ""
