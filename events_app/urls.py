from typing import Any

from django.contrib import admin
from django.urls import URLPattern, path

from events_app.api import (
    alerts,
    comments,
    debugging,
    export,
    failures,
    insight,
    overview,
    player,
    reading,
    recording,
    resume,
    scores,
)
from events_app.pages import failures as failure_pages
from events_app.pages import player as player_pages
from events_app.pages.comments import step_comments
from events_app.pages.scores import score_list, thumbs

_READING: dict[str, type[reading.ReplayView]] = {
    "replay": reading.Events,
    "events/<int:seq>": reading.OneEvent,
    "steps": reading.Steps,
    "canvas": reading.CanvasState,
    "export": export.Export,
    "blobs/<slug:digest>": reading.BlobDownload,
    "messages": resume.Messages,
    "summary": overview.Summary,
    "findings": insight.Findings,
    "model-calls": insight.ModelCalls,
    "comments": comments.CommentList,
    "player/resume": resume.ResumeDialog,
    "player/notes": insight.PlayerNotes,
    "player/overview": overview.PlayerOverview,
    "player/index": player.Index,
    "player/pieces": player.Pieces,
    "player/panel": player.Panel,
    "player/raw": player.Raw,
    "player/terminal": player.Terminal,
    "player/find": player.Find,
}


def reading_routes(prefix: str, **options: Any) -> list[URLPattern]:
    return [path(f"{prefix}/<path:id>/{route}", view.as_view(**options)) for route, view in _READING.items()]


urlpatterns = [
    path("api/alerts", alerts.AlertList.as_view()),
    path("api/alerts/<int:alert>", alerts.AlertDetail.as_view()),
    path("api/alerts/<int:alert>/test", alerts.AlertTest.as_view()),
    path("api/alerts/<int:alert>/deliveries", alerts.Deliveries.as_view()),
    path("api/import", recording.Imports.as_view()),
    path("api/session/<path:id>/blobs", recording.BlobUploads.as_view()),
    path("api/session/<path:id>/scrub", recording.Scrubbing.as_view()),
    path("api/session/<path:id>/comments", comments.Commenting.as_view()),
    path("api/session/<path:id>/comments/<int:number>", comments.CommentDetail.as_view()),
    path("api/session/<path:id>/scores", scores.Scores.as_view()),
    *reading_routes("api/session"),
    path("api/session/<path:id>/failures", debugging.Failures.as_view()),
    path("api/session/<path:id>/steps/<int:seq>", debugging.OneStep.as_view()),
    path("api/search", insight.Search.as_view()),
    path("api/stats", insight.Stats.as_view()),
    path("api/failures", failures.Groups.as_view()),
    path("api/failures/<int:number>", failures.Group.as_view()),
    path("api/versions", insight.Versions.as_view()),
    path("api/compare", insight.Compare.as_view()),
    path("admin/failures/", admin.site.admin_view(failure_pages.list_page), name="failures"),
    path("admin/failures/<int:number>/", admin.site.admin_view(failure_pages.group_page)),
    path("session/<path:id>/comments/<int:seq>", step_comments, name="comments"),
    path("session/<path:id>/scores", score_list, name="scores"),
    path("session/<path:id>/thumbs", thumbs, name="thumbs"),
    path("session/<path:id>/findings/<slug:kind>", player_pages.first_finding, name="finding"),
    path("session/<path:id>", player_pages.player, name="player"),
]
