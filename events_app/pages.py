from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from events_app.reading.replay import Replay
from events_app.rendering.page import render_player
from sessions_app.access import access_session, caller_of


@login_required
@never_cache
def player(request: HttpRequest, id: str) -> HttpResponse:
    return render_player(request, Replay(access_session(caller_of(request), id.rstrip("/"))))
