"""Adds the recording to the admin: events, findings, scrubbing, uploads, search and comparison."""

from typing import IO, Any, cast

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.ingest.destination import import_upload
from events_app.maintenance.scrub import scrub
from events_app.models import Comment, ModelPrice, Score
from events_app.models.alerts import Alert, Delivery
from events_app.pages.alerts import AlertAdmin, DeliveryAdmin
from events_app.pages.comparison import compare_page
from events_app.pages.prices import ModelPriceAdmin
from events_app.pages.search import search_page
from events_app.reading.replay import Replay
from events_app.storage.log import REPLAY_ORDER
from runreel.analysis.passages import event_text
from runreel.errors import RunreelError
from runreel.formats.logfile import UnknownFormat
from runreel.formats.registry import READERS
from runreel.schema.ansi import on_screen
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import clean_text, one_line
from sessions_app.access import access_project, access_session, caller_of, owns_session, writable_projects
from sessions_app.admin.base import admin_page
from sessions_app.admin.deletion import SESSION_PARTS
from sessions_app.admin.sessions import SessionAdmin
from sessions_app.api.base import base_url
from sessions_app.errors import too_large
from sessions_app.models import Session

admin.site.register(Alert, AlertAdmin)
admin.site.register(Delivery, DeliveryAdmin)
admin.site.register(ModelPrice, ModelPriceAdmin)
admin.site.unregister(Session)
SESSION_PARTS.append((_("Comments"), Comment.objects.all))
SESSION_PARTS.append((_("Scores"), Score.objects.all))


@admin.register(Session)
class RecordedSessionAdmin(SessionAdmin):
    list_display = (*SessionAdmin.list_display[:-2], "failures", *SessionAdmin.list_display[-2:])
    actions = [*SessionAdmin.actions, "compare"]

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {
            "<id>/events/": self.events_view,
            "<id>/scrub/": self.scrub_view,
            "upload/": self.upload_view,
            "search/": search_page,
            "compare/": compare_page,
        }
        own = [
            path(route, self.admin_site.admin_view(view), name=f"session_{route.split('/')[-2]}")
            for route, view in views.items()
        ]
        return own + super().get_urls()

    @admin.display(description=_("Findings"), ordering="failed_tool_calls")
    def failures(self, session: Session) -> str:
        # Failures are counted as they arrive, and the other findings a moment later.
        counts = session.findings | {"failure": session.failed_tool_calls}
        badges = {"pk": session.pk, "findings": {kind: count for kind, count in sorted(counts.items()) if count}}
        return render_to_string("admin/runreel/badges.html", {"session": badges | {"warnings": session.warnings}})

    @admin.action(description=_("Compare two runs"))
    def compare(self, request: HttpRequest, queryset: QuerySet[Session]) -> HttpResponse | None:
        chosen = list(queryset.order_by("first_time")[:3])
        if len(chosen) == 2:
            return redirect(reverse("admin:session_compare", query={"a": chosen[0].pk, "b": chosen[1].pk}))
        messages.error(request, gettext("Choose exactly two sessions to compare."))
        return None

    def upload_view(self, request: HttpRequest) -> HttpResponse:
        caller, outcomes = caller_of(request), []
        for upload in request.FILES.getlist("logs"):
            try:
                if upload.size and upload.size > settings.RUNREEL_MAX_FILE_BYTES:
                    raise too_large("RUNREEL_MAX_FILE_BYTES", "The file")
                project = access_project(caller, clean_text(request.POST.get("project", "")))
                file = cast(IO[bytes], upload.file)
                outcomes.append((upload.name, import_upload(project, caller.user, file, base_url(request))))
            except UnknownFormat as error:
                outcomes.append((upload.name, {"error": clean_text(error.cause), "is_unknown": True}))
            except RunreelError as error:
                outcomes.append((upload.name, {"error": clean_text(str(error))}))
            except Http404:
                outcomes.append((upload.name, {"error": gettext("That project was renamed or deleted. Choose again.")}))
        context = {
            "projects": writable_projects(caller),
            "formats": dict.fromkeys(reader.name for reader in READERS),
            "most_bytes": settings.RUNREEL_MAX_FILE_BYTES,
        }
        return admin_page(request, "upload", title=gettext("Import logs"), outcomes=outcomes, **context)

    def events_view(self, request: HttpRequest, id: str) -> HttpResponse:
        replay = Replay(access_session(caller_of(request), id))
        events = replay.events().order_by(*REPLAY_ORDER)
        if event_type := request.GET.get("type"):
            events = events.filter(type=event_type)
        page = Paginator(events.values_list("seq", flat=True), 100).get_page(request.GET.get("page"))
        rows = [
            {
                "event": event,
                "place": place,
                "time": to_datetime(event["timestamp"]),
                "text": one_line(on_screen(event_text(event)[:2000]), 180),
            }
            for event, place in replay.each(page.object_list)
        ]
        return admin_page(request, "events", title=gettext("Events"), session=replay.session, page=page, rows=rows)

    def scrub_view(self, request: HttpRequest, id: str) -> HttpResponse:
        session = access_session(caller_of(request), id)
        if not owns_session(caller_of(request).user, session):
            raise PermissionDenied
        outcome = None
        if request.method == "POST":
            try:
                outcome = scrub(session, clean_text(request.POST.get("text", "").strip()), caller_of(request))
            except RunreelError as error:
                messages.error(request, str(error).replace("`text`", gettext("The string")))
            session.refresh_from_db()
        if outcome and not outcome.remaining:
            messages.success(
                request, gettext("Scrubbed. Events, messages and files that held it: %d.") % outcome.changed
            )
            if outcome.unread_files:
                note = gettext("Pictures and other files that could not be read for it: %d.")
                messages.warning(request, note % outcome.unread_files)
            return redirect("admin:sessions_app_session_change", session.pk)
        return admin_page(request, "scrub", title=gettext("Scrub a string"), session=session, outcome=outcome)
