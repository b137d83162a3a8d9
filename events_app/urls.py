from typing import Any

from django.urls import URLPattern, path

from events_app import pages
from events_app.api import export, player, reading, recording

_READING: dict[str, type[reading.ReplayView]] = {
    "replay": reading.Events,
    "events/<int:seq>": reading.OneEvent,
    "steps": reading.Steps,
    "canvas": reading.CanvasState,
    "export": export.Export,
    "blobs/<slug:digest>": reading.BlobDownload,
    "player/index": player.Index,
    "player/rows": player.Rows,
    "player/panel": player.Panel,
    "player/raw": player.Raw,
    "player/terminal": player.Terminal,
    "player/find": player.Find,
}


def reading_routes(prefix: str, **options: Any) -> list[URLPattern]:
    return [path(f"{prefix}/<path:id>/{route}", view.as_view(**options)) for route, view in _READING.items()]


urlpatterns = [
    path("api/events", recording.Events.as_view()),
    path("api/import", recording.Imports.as_view()),
    path("api/session/<path:id>/blobs", recording.BlobUploads.as_view()),
    path("api/session/<path:id>/scrub", recording.Scrubbing.as_view()),
    *reading_routes("api/session"),
    path("session/<path:id>", pages.player, name="player"),
]
