from django.urls import path

from events_app.api.otlp import Traces

urlpatterns = [path("v1/traces", Traces.as_view())]
