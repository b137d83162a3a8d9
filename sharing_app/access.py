"""Which link a request holds."""

import re

from django.contrib import auth
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from events_app.reading.replay import Replay
from sessions_app.access import Caller, access_session, as_uuid
from sessions_app.models import Session
from sharing_app import previews
from sharing_app.audiences import audience_of
from sharing_app.models import Mode, ShareLink


def main_link(session: Session) -> ShareLink:
    """Unsaved, with the defaults, until the session's sharing is first changed."""
    link = ShareLink.objects.filter(session=session, is_main=True).first() or ShareLink(is_main=True)
    link.session = session
    return link


def live_links() -> QuerySet[ShareLink]:
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    is_open = Q(mode=Mode.PUBLIC) | Q(mode=Mode.SHARED, key__gt="")
    return ShareLink.objects.filter(unexpired, is_open, session__project__allow_sharing=True)


def access_link(session_name: str, key: str) -> ShareLink:
    """The live link that a request holds. Every way of failing looks the same from outside."""
    links, session_id = live_links().select_related("session__project"), as_uuid(session_name)
    # The links of a session that was merged into another went on as clips.
    for link in links.filter(session=session_id) or links.filter(
        session__former_names__name=str(session_id), is_main=False
    ):
        if link.mode == Mode.PUBLIC or (key and constant_time_compare(key, link.key)):
            return link
    raise Http404("This link is incomplete, expired or revoked, or its session is private or deleted.")


def replay_of(link: ShareLink) -> Replay:
    return Replay(link.session, audience_of(link), "share", **({"key": link.key} if link.key else {}))


def preview(caller: Caller, session_name: str, which: str) -> Replay:
    """A member's look through one of a session's links, whether or not it is live yet."""
    session = access_session(caller, session_name)
    return Replay(session, audience_of(previewed_link(session, which)), "share", preview=which)


def previewed_link(session: Session, which: str) -> ShareLink:
    draft = re.fullmatch(f"{previews.PREFIX}([0-9]{{1,18}})", which)
    return (draft and previews.drafted_link(session, int(draft[1]))) or named_link(session, which)


def named_link(session: Session, handle: str) -> ShareLink:
    return main_link(session) if handle == "main" else extra_link(session, handle)


def extra_link(session: Session, number: str | int) -> ShareLink:
    if re.fullmatch("[0-9]{1,18}", str(number)) and (link := session.links.filter(pk=number).first()):
        return link
    raise Http404("The session has no such link.")


def open_shared(request: HttpRequest, session_name: str) -> Replay:
    # The share routes take no credentials, so DRF has by now made `request.user` anonymous.
    if (which := request.GET.get("preview")) and (user := auth.get_user(request)).is_authenticated:
        return preview(Caller(user), session_name, which)
    return replay_of(access_link(session_name, request.GET.get("key", "")))
