"""The routes that write to sessions."""

from collections.abc import Callable
from functools import partial

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api import serializers
from events_app.ingest.bus.sending import record
from events_app.ingest.destination import import_upload
from events_app.ingest.parsing import events_in
from events_app.ingest.processes import PROCESSES
from events_app.ingest.service import Receipt, ingest
from events_app.ingest.small_posts import SMALL_POSTS, Post
from events_app.maintenance.scrub import scrub
from events_app.storage import blobs
from runreel.errors import InvalidInput, LimitExceeded
from runreel.schema.values import Json
from sessions_app.access import access_project, access_session, access_session_to_write, require_owner
from sessions_app.api.base import ApiView, base_url
from sessions_app.api.body import read_body, read_upload
from sessions_app.errors import describe

_A_FILE = {"application/octet-stream": OpenApiTypes.BINARY}
_DIRECT = OpenApiParameter("direct", bool, description="Store the events before answering, even if the bus is on.")


def _take_in(body: bytes, take: Callable[[list[Json]], Receipt]) -> Receipt:
    with events_in(body) as sent:
        return take(sent)


class Events(ApiView):
    uses_bus = True

    @extend_schema(
        request=serializers.EventShape(many=True),
        responses=dict.fromkeys((200, 202), serializers.Receipt),
        parameters=[_DIRECT],
    )
    def post(self, request: Request) -> Response:
        """Record one event, an array, `{"events": […]}` or NDJSON. Good events survive bad neighbours."""
        project = access_project(self.caller, request.GET.get("project"))
        take = ingest if request.GET.get("direct") == "true" else record
        body = read_body(request)
        if reply := SMALL_POSTS.store(Post(project, self.caller.user, body, base_url(request))):
            return Response(reply)
        receipt = PROCESSES.run(partial(_take_in, body, partial(take, project, self.caller.user)), len(body))
        reply = receipt.as_json(base_url(request))
        if receipt.sessions or receipt.queued:
            return Response(reply, 202 if receipt.queued else 200)
        error = next(iter(receipt.rejected.values()), InvalidInput("The request holds no events."))
        return Response({"error": describe(error), **reply}, 413 if isinstance(error, LimitExceeded) else 400)


class Imports(ApiView):
    @extend_schema(request=_A_FILE, responses=serializers.ImportReceipt)
    def post(self, request: Request) -> Response:
        """Import a log file, sent as the raw body or multipart. Its format is told from its content."""
        project = access_project(self.caller, request.GET.get("project"))
        return Response(import_upload(project, self.caller.user, read_upload(request).file, base_url(request)))


class BlobUploads(ApiView):
    @extend_schema(request=_A_FILE, responses={201: serializers.BlobReceipt})
    def post(self, request: Request, id: str) -> Response:
        """Upload a file, as the raw body or multipart, and get the reference to put in an event."""
        session = access_session_to_write(self.caller, id)
        ref = blobs.upload(session, *read_upload(request))
        return Response({"ref": str(ref), "contentType": ref.content_type}, 201)


class Scrubbing(ApiView):
    @extend_schema(request=serializers.ScrubRequest, responses=serializers.ScrubReply)
    def post(self, request: Request, id: str) -> Response:
        """Remove a string from a session for good. `remaining` says where it could not be removed."""
        session = access_session(self.caller, id)
        require_owner(self.caller, session)
        outcome = scrub(session, self.valid_body(serializers.ScrubRequest)["text"], self.caller)
        return Response(serializers.ScrubReply(outcome).data)
