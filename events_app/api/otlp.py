"""The OTLP/HTTP receiver."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Generic, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from google.protobuf.json_format import MessageToDict
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from events_app.ingest.parsing import check_count, check_density, room_to_parse
from events_app.ingest.processes import PROCESSES
from events_app.ingest.traces import ingest_spans
from events_app.ingest.traces.logs import ingest_logs
from runreel.errors import InvalidInput, LimitExceeded
from runreel.otlp import protobuf
from runreel.otlp.logs import protobuf as log_protobuf
from runreel.otlp.logs.records import LogRecord, records_in
from runreel.otlp.spans import Span, resources_in, spans_in
from runreel.schema.values import Json, clean_text, parse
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
_Item = TypeVar("_Item", Span, LogRecord)
_documented = extend_schema(
    request=_BODIES, responses={(200, media_type): body for media_type, body in _BODIES.items()}
)


class _Receiver(ApiView, ABC, Generic[_Item]):
    response_type: type[ExportTraceServiceResponse | ExportLogsServiceResponse]

    @staticmethod
    @abstractmethod
    def from_protobuf(body: bytes) -> Iterator[_Item | InvalidInput]: ...

    @staticmethod
    @abstractmethod
    def from_json(document: Json) -> Iterator[_Item | InvalidInput]: ...

    @staticmethod
    @abstractmethod
    def ingest(project: Project, user: User | None, items: list[_Item]) -> list[InvalidInput]: ...

    def _receive(self, request: Request, rejected_field: str) -> HttpResponse:
        project = access_project(self.caller, request.GET.get("project"))
        body = read_body(request)
        if not self._is_protobuf and self._media_type != _JSON:
            raise UnsupportedMediaType("", f"Content-Type must be {protobuf.CONTENT_TYPE} or {_JSON}.")
        with nullcontext() if self._is_protobuf else room_to_parse(body):
            work = partial(_record, type(self), project, self.caller.user, body, self._is_protobuf)
            faults = PROCESSES.run(work, len(body))
        reply = self.response_type()
        if faults:
            setattr(reply.partial_success, rejected_field, len(faults))
            reply.partial_success.error_message = clean_text(str(faults[0]))
        if self._is_protobuf:
            return HttpResponse(reply.SerializeToString(), content_type=protobuf.CONTENT_TYPE)
        return JsonResponse(MessageToDict(reply))

    @property
    def _media_type(self) -> str:
        return self.request.content_type.partition(";")[0].strip().lower()

    @property
    def _is_protobuf(self) -> bool:
        return self._media_type in (protobuf.CONTENT_TYPE, "application/protobuf")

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


def _record(
    kind: type[_Receiver], project: Project, user: User | None, body: bytes, is_protobuf: bool
) -> list[InvalidInput]:
    items, faults = [], []
    try:
        for count, item in enumerate(kind.from_protobuf(body) if is_protobuf else _in_json(kind, body), 1):
            check_count(count)
            if isinstance(item, InvalidInput):
                faults.append(item)
            else:
                items.append(item)
        return faults + kind.ingest(project, user, items)
    except RecursionError:
        raise LimitExceeded("An attribute is nested deeper than the depth limit.") from None


def _in_json(kind: type[_Receiver[_Item]], body: bytes) -> Iterator[_Item | InvalidInput]:
    check_density(body)
    sent = parse(body or b"{}")
    return (item for document in (sent if isinstance(sent, list) else [sent]) for item in kind.from_json(document))


class Traces(_Receiver[Span]):
    response_type = ExportTraceServiceResponse

    @_documented
    def post(self, request: Request) -> HttpResponse:
        """Record OpenTelemetry spans, sent as OTLP/HTTP in protobuf or JSON. Good spans survive bad neighbours."""
        return self._receive(request, "rejected_spans")

    @staticmethod
    def from_protobuf(body: bytes) -> Iterator[Span | InvalidInput]:
        if len(body) > _SMALL_BODY:
            check_count(protobuf.count_spans(body, settings.RUNREEL_MAX_EVENTS_PER_REQUEST))
        return protobuf.spans_in(body)

    @staticmethod
    def from_json(document: Json) -> Iterator[Span | InvalidInput]:
        if document != {} and resources_in(document) is None:
            raise InvalidInput("The body must be a JSON object with a list of `resourceSpans`.")
        return spans_in(document)

    @staticmethod
    def ingest(project: Project, user: User | None, items: list[Span]) -> list[InvalidInput]:
        return ingest_spans(project, user, items)


class Logs(_Receiver[LogRecord]):
    response_type = ExportLogsServiceResponse

    @_documented
    def post(self, request: Request) -> HttpResponse:
        """Record OpenTelemetry log records, such as GenAI events and Claude Code's telemetry, in protobuf or JSON."""
        return self._receive(request, "rejected_log_records")

    @staticmethod
    def from_protobuf(body: bytes) -> Iterator[LogRecord | InvalidInput]:
        if len(body) > _SMALL_BODY:
            check_count(log_protobuf.count_records(body, settings.RUNREEL_MAX_EVENTS_PER_REQUEST))
        return log_protobuf.records_in(body)

    @staticmethod
    def from_json(document: Json) -> Iterator[LogRecord | InvalidInput]:
        return records_in(document)

    @staticmethod
    def ingest(project: Project, user: User | None, items: list[LogRecord]) -> list[InvalidInput]:
        return ingest_logs(project, user, items)
