from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from events_app.api.downloads import as_download
from events_app.api.reading import ReplayView
from events_app.export.formats import EXPORTERS
from runreel.errors import InvalidInput


class ExportQuery(serializers.Serializer):
    compact = serializers.BooleanField(
        default=False, help_text="For jsonl and zip: write each message of the model calls' inputs once."
    )


class Export(ReplayView):
    @extend_schema(
        parameters=[
            OpenApiParameter("format", enum=["jsonl", "zip", "html", "otlp", "atif", "patch"], default="jsonl"),
            ExportQuery,
        ],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """Download the session. `html` is one file that plays offline, and hides what the share settings hide."""
        replay = self.replay()
        exporter = EXPORTERS.get(request.GET.get("format", "jsonl"))
        if exporter is None:
            raise InvalidInput(f"`format` must be one of {', '.join(EXPORTERS)}.")
        pieces = exporter.pieces(replay, self.valid_query(ExportQuery)["compact"])
        response = StreamingHttpResponse(pieces, content_type=exporter.content_type)
        name = str(replay.session.id) if exporter.extension == "html" else slugify(replay.summary()["externalId"])
        as_download(response, f"runreel-{name[:60]}.{exporter.extension}")
        return response
