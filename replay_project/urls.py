from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import include, path, re_path
from django.views import defaults
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation

from events_app.api import otlp, recording
from replay_project.server import health, metrics
from sessions_app.api.errors import json_error

_docs = {"content_negotiation_class": DefaultContentNegotiation, "authentication_classes": []}

urlpatterns = [
    # Routes are tried in order, and these are the busiest.
    path("api/events", recording.Events.as_view()),
    path("v1/traces", otlp.Traces.as_view()),
    path("v1/logs", otlp.Logs.as_view()),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("favicon.ico", RedirectView.as_view(url="/static/icon.svg")),
    path("healthz", health.health),
    path("readyz", health.readiness),
    path("metrics", metrics.metrics),
    path("api/schema", SpectacularJSONAPIView.as_view(**_docs), name="schema"),
    re_path(r"^api/docs/?$", SpectacularSwaggerSplitView.as_view(url_name="schema", **_docs), name="api-docs"),
    path("", include("sharing_app.urls")),
    path("", include("events_app.urls")),
    path("", include("sessions_app.urls")),
    path("admin/", admin.site.urls),
]


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(("/api/", "/v1/")):
        return json_error(404, "not_found", "There is no such route. `/api/docs` lists them.")
    return defaults.page_not_found(request, exception)


handler404 = not_found
