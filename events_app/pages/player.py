import re

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from events_app.export.formats import EXPORTERS
from events_app.insight.findings import findings_of
from events_app.pages.scores import scores_context
from events_app.reading.replay import Replay
from events_app.rendering.page import player_context
from events_app.rendering.transcript import transcript_page
from runreel.schema.values import Record
from sessions_app.access import access_session, caller_of, may_share, named, owns_session
from sessions_app.models import Session

_CURSOR = re.compile(r"([0-9]{1,15})_([0-9]{1,9})")


@login_required
@never_cache
def player(request: HttpRequest, id: str) -> HttpResponse:
    caller = caller_of(request)
    session = access_session(caller, id.rstrip("/"))
    rights = {"may_share": may_share(caller, session.project_id), "may_scrub": owns_session(caller.user, session)}
    replay = Replay(session)
    return render_player(request, replay, **rights, **scores_context(replay, caller))


@login_required
@never_cache
def first_finding(request: HttpRequest, id: str, kind: str) -> HttpResponse:
    """Open the player at a session's first finding of a kind."""
    session = access_session(caller_of(request), id)
    seq = next((finding.seq for finding in findings_of(Replay(session)) if finding.kind == kind), None)
    return redirect(session.url_at(seq))


def render_player(request: HttpRequest, replay: Replay, **context: object) -> HttpResponse:
    cursor = _CURSOR.fullmatch(request.GET.get("transcript", ""))
    start = (int(cursor[1]), int(cursor[2])) if cursor else (0, 0)
    is_transcript = "transcript" in request.GET
    page = player_context(replay) | {
        "exports": [
            (exporter.label, replay.url("export", format=name, **{"compact": "true"} if exporter.compact else {}))
            for name, exporter in EXPORTERS.items()
        ],
        "index_url": replay.url("player/index"),
        "transcript": transcript_page(replay, start, is_transcript),
        **context,
    }
    if replay.audience.is_member:
        page |= _lineage(replay.session)
    return render(request, "replay/transcript.html" if is_transcript else "replay/player.html", page)


def _lineage(session: Session) -> Record:
    """The run that this one resumes, and those that resume it."""
    siblings = Session.objects.filter(project=session.project_id).exclude(pk=session.pk)
    return {
        "continued": session.continues_name and named(siblings, session.continues_name),
        "continuations": siblings.filter(
            continues_name__gt="", continues_name__in=[session.external_id, str(session.pk)]
        )[:5],
    }
