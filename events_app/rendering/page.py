"""The player's page, for members and for share links alike."""

import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.safestring import mark_safe
from django.utils.translation import gettext

from events_app.export.formats import EXPORTERS
from events_app.reading.index import whole_index
from events_app.reading.replay import Replay
from events_app.rendering.fragments import render_fragment
from events_app.rendering.transcript import transcript_page
from runreel.schema.values import Record
from sessions_app.access import named
from sessions_app.models import Session, Status

_CURSOR = re.compile(r"([0-9]{1,15})_([0-9]{1,9})")


def render_facts(summary: Record) -> str:
    return render_fragment("parts/facts", {"summary": summary, "status_name": Status(summary["status"]).label})


def player_index(replay: Replay) -> Record:
    return {"index": whole_index(replay), "lastSeq": replay.session.last_seq}


def _name_without_title(replay: Replay) -> str:
    if replay.audience.is_member:
        return replay.session.external_id
    return gettext("Part of an agent's run") if replay.audience.clip else gettext("Untitled session")


def player_context(replay: Replay) -> Record:
    summary = replay.summary()
    config = {
        "api": f"/api/{replay.route}/{replay.session.id}/",
        "socket": f"/ws/{replay.route}/{replay.session.id}",
        "query": replay.query,
        "status": summary["status"],
        "language": translation.get_language(),
    }
    exports = [(exporter.label, replay.url("export", format=name)) for name, exporter in EXPORTERS.items()]
    return {
        "exports": exports,
        "replay": replay,
        "untitled": _name_without_title(replay),
        "summary": summary,
        "facts": mark_safe(render_facts(summary)),
        "config": config,
    }


def _lineage(session: Session) -> Record:
    """The run that this one resumes, and those that resume it."""
    siblings = Session.objects.filter(project=session.project_id).exclude(pk=session.pk)
    return {
        "continued": session.continues_name and named(siblings, session.continues_name),
        "continuations": siblings.filter(
            continues_name__gt="", continues_name__in=[session.external_id, str(session.pk)]
        )[:5],
    }


def render_player(request: HttpRequest, replay: Replay, **context: object) -> HttpResponse:
    cursor = _CURSOR.fullmatch(request.GET.get("transcript", ""))
    start = (int(cursor[1]), int(cursor[2])) if cursor else (0, 0)
    is_transcript = "transcript" in request.GET
    page = player_context(replay) | {
        "index_url": replay.url("player/index"),
        "transcript": transcript_page(replay, start, is_transcript),
        **context,
    }
    if replay.audience.is_member:
        page |= _lineage(replay.session)
    return render(request, "replay/transcript.html" if is_transcript else "replay/player.html", page)
