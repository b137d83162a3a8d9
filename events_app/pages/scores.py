"""A session's scores and thumbs: pages of their own, of which the player shows a part."""

from itertools import islice

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from events_app.ingest.scores import set_thumb
from events_app.reading import scores
from events_app.reading.replay import Replay
from runreel.schema.values import Record, as_count
from sessions_app.access import Caller, access_session, caller_of, may_write

_THUMBS = {"up": True, "down": False, "none": None}
_SCORES_A_PAGE, _SCORES_IN_PLAYER = 100, 6


def _thumbs_context(replay: Replay, caller: Caller) -> Record:
    own = scores.visible(replay).filter(user=caller.user).first()
    return {"may_score": may_write(caller, replay.session.project_id), "thumb": own and own.value}


def scores_context(replay: Replay, caller: Caller) -> Record:
    """For the player. Someone's own thumb is on its button."""
    stamp, others = scores.stamp(replay), scores.visible(replay).exclude(user=caller.user)
    first = list(others[:_SCORES_IN_PLAYER])
    more = others.count() - len(first) if len(first) == _SCORES_IN_PLAYER else 0
    return _thumbs_context(replay, caller) | {"scores": first, "more_scores": more, "scores_stamp": stamp}


@login_required
@never_cache
def thumbs(request: HttpRequest, id: str) -> HttpResponse:
    caller = caller_of(request)
    session = access_session(caller, id)
    if request.method == "POST":
        if not may_write(caller, session.project_id):
            raise PermissionDenied
        if request.POST.get("thumb") not in _THUMBS:
            return HttpResponseBadRequest("`thumb` must be up, down or none.", content_type="text/plain")
        set_thumb(session, caller.user, _THUMBS[request.POST["thumb"]])
    replay = Replay(session)
    context = {"replay": replay, "pressed": request.GET.get("pressed")}
    return render(request, "replay/thumbs.html", context | scores_context(replay, caller))


@login_required
@never_cache
def score_list(request: HttpRequest, id: str) -> HttpResponse:
    replay, start = Replay(access_session(caller_of(request), id)), as_count(request.GET.get("start")) or 0
    end = start + _SCORES_A_PAGE
    context = {
        "session": replay.session,
        "scores": list(islice(scores.listed(replay, start), _SCORES_A_PAGE)),
        "following": scores.visible(replay)[end:].exists() and end,
    }
    return render(request, "replay/scores.html", context)
