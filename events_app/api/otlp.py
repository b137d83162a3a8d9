"""The OTLP/HTTP receiver."""

from collections.abc import Iterator
from contextlib import nullcontext

from django.conf import settings
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from events_app.ingest.parsing import check_count, check_density, room_to_parse
from events_app.ingest.traces import ingest_spans
from runreel.errors import InvalidInput, LimitExceeded
from runreel.otlp import protobuf
from runreel.otlp.spans import Span, resources_in, spans_in
from runreel.schema.values import clean_text, parse
from sessions_app.access import access_project
from sessions_app.api.base import ApiView
from sessions_app.api.body import read_body
from sessions_app.models import Project

_JSON = "application/json"
# Decoding this much is cheap, whatever it holds.
_SMALL_BODY = 2**20
_BODIES = {protobuf.CONTENT_TYPE: OpenApiTypes.BINARY, _JSON: OpenApiTypes.OBJECT}
# The codes of `google.rpc.Status`, by HTTP status.
_RPC_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    405: code_pb2.UNIMPLEMENTED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    503: code_pb2.UNAVAILABLE,
}


class Traces(ApiView):
    @extend_schema(request=_BODIES, responses={(200, media_type): body for media_type, body in _BODIES.items()})
    def post(self, request: Request) -> HttpResponse:
        """Record OpenTelemetry spans, sent as OTLP/HTTP in protobuf or JSON. Good spans survive bad neighbours."""
        project = access_project(self.caller, request.GET.get("project"))
        body = read_body(request)
        with nullcontext() if self._is_protobuf else room_to_parse(body):
            return self._record(project, body)

    def _record(self, project: Project, body: bytes) -> HttpResponse:
        spans, faults = [], []
        try:
            for count, span in enumerate(self._sent_spans(body), 1):
                check_count(count)
                if isinstance(span, Span):
                    spans.append(span)
                else:
                    faults.append(span)
            faults += ingest_spans(project, self.caller.user, spans)
        except RecursionError:
            raise LimitExceeded("An attribute is nested deeper than the depth limit.") from None
        return self._reply(len(faults), clean_text(str(faults[0])) if faults else "")

    @property
    def _media_type(self) -> str:
        return self.request.content_type.partition(";")[0].strip().lower()

    @property
    def _is_protobuf(self) -> bool:
        return self._media_type in (protobuf.CONTENT_TYPE, "application/protobuf")

    def _sent_spans(self, body: bytes) -> Iterator[Span | InvalidInput]:
        if self._is_protobuf:
            if len(body) > _SMALL_BODY:
                check_count(protobuf.count_spans(body, settings.RUNREEL_MAX_EVENTS_PER_REQUEST))
            return protobuf.spans_in(body)
        if self._media_type != _JSON:
            raise UnsupportedMediaType("", f"Content-Type must be {protobuf.CONTENT_TYPE} or {_JSON}.")
        check_density(body)
        sent = parse(body or b"{}")
        documents = sent if isinstance(sent, list) else [sent]
        if any(document != {} and resources_in(document) is None for document in documents):
            raise InvalidInput("The body must be a JSON object with a list of `resourceSpans`.")
        return (span for document in documents for span in spans_in(document))

    def _reply(self, rejected: int, reason: str) -> HttpResponse:
        if not self._is_protobuf:
            partial = {"rejectedSpans": str(rejected), "errorMessage": reason}
            return JsonResponse({"partialSuccess": partial} if rejected else {})
        reply = ExportTraceServiceResponse()
        if rejected:
            reply.partial_success.rejected_spans, reply.partial_success.error_message = rejected, reason
        return HttpResponse(reply.SerializeToString(), content_type=protobuf.CONTENT_TYPE)

    def handle_exception(self, exc: Exception) -> HttpResponseBase:  # type: ignore[override]
        """The usual status and headers, with the body that OTLP asks for."""
        response = super().handle_exception(exc)
        message = parse(response.content)["error"]["message"]
        code = _RPC_CODES.get(response.status_code, code_pb2.INVALID_ARGUMENT)
        if self._is_protobuf:
            response.content = Status(code=code, message=message).SerializeToString()
            response["Content-Type"] = protobuf.CONTENT_TYPE
        else:
            response.content = JsonResponse({"code": code, "message": message}).content
        return response
