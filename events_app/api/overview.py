"""A session at a glance, as JSON and as the player shows it."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.insight.overview import overview_of
from events_app.rendering.overview import PART, render_part


class PartQuery(serializers.Serializer):
    part = serializers.RegexField(PART, default="main")


class Summary(ReplayView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: str) -> Response:
        """The overview: `turns`, changed `files`, `time`, each model call's `context`, and `findings`."""
        return Response(overview_of(self.replay()))


class PlayerOverview(ReplayView):
    schema = None

    def get(self, request: Request, id: str) -> Response:
        return Response({"html": render_part(self.replay(), self.valid_query(PartQuery)["part"])})
