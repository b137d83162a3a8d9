"""Adds the recording to the admin: a session's events, and scrubbing."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext

from events_app.reading.find import searchable_text
from events_app.reading.replay import REPLAY_ORDER, Replay
from events_app.scrub import scrub
from runreel.errors import InvalidInput
from runreel.timestamps import to_datetime
from runreel.values import clean_text, one_line
from sessions_app.access import access_session, caller_of, owns_session
from sessions_app.admin.sessions import SessionAdmin
from sessions_app.models import Session

admin.site.unregister(Session)


@admin.register(Session)
class RecordedSessionAdmin(SessionAdmin):
    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {"events": self.events_view, "scrub": self.scrub_view}
        own = [
            path(f"<id>/{name}/", self.admin_site.admin_view(view), name=f"session_{name}")
            for name, view in views.items()
        ]
        return own + super().get_urls()

    def events_view(self, request: HttpRequest, id: str) -> HttpResponse:
        replay = Replay(access_session(caller_of(request), id))
        events = replay.events().order_by(*REPLAY_ORDER)
        if event_type := request.GET.get("type"):
            events = events.filter(type=event_type)
        page = Paginator(events, 100).get_page(request.GET.get("page"))
        rows = [
            {
                "event": event,
                "place": place,
                "time": to_datetime(event["timestamp"]),
                "text": one_line(searchable_text(event), 180),
            }
            for event, place in replay.read(page.object_list)  # type: ignore[arg-type]
        ]
        return self.page(request, "events", title=gettext("Events"), session=replay.session, page=page, rows=rows)

    def scrub_view(self, request: HttpRequest, id: str) -> HttpResponse:
        session = access_session(caller_of(request), id)
        if not owns_session(caller_of(request).user, session):
            raise PermissionDenied
        if request.method == "POST":
            try:
                count = scrub(session, clean_text(request.POST.get("text", "").strip()))
            except InvalidInput as error:
                messages.error(request, str(error))
            else:
                messages.success(request, gettext("Events, messages and files that held it: %d.") % count)
                return redirect("admin:sessions_app_session_change", session.pk)
        return self.page(request, "scrub", title=gettext("Scrub a string"), session=session)
