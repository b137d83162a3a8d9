"""The routes that read a session. Members and share links use the same views, with a different audience."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpResponseBase, HttpResponseNotModified
from django.utils.cache import add_never_cache_headers
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api import serializers
from events_app.api.downloads import blob_response
from events_app.reading.canvas import CanvasHistory
from events_app.reading.files import access_blob
from events_app.reading.paging import fitting, replay_page
from events_app.reading.replay import Replay
from events_app.reading.steps import describe_steps
from runreel.analysis.step_filter import StepFilter, with_context
from runreel.schema.events import LARGEST_SEQ
from sessions_app.access import access_session
from sessions_app.api.base import ApiView
from sessions_app.api.paging import page_links

Opener = Callable[[Any, str], Replay]


class LargeReplyView(ApiView):
    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """DRF leaves a response in reference cycles, where large ones would pile up until a full collection."""
        response = super().dispatch(request, *args, **kwargs)
        del self.response
        if isinstance(response, Response):
            response.add_post_render_callback(lambda rendered: rendered.renderer_context.clear())
        return response


class ReplayView(LargeReplyView):
    # Given by a route for outsiders, to say what a request may see.
    opener: Opener | None = None

    def replay(self) -> Replay:
        name = self.kwargs["id"]
        return self.opener(self.request, name) if self.opener else Replay(access_session(self.caller, name))

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response = super().finalize_response(request, response, *args, **kwargs)
        # No cache may go on answering for a link that has ended.
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        response["X-Robots-Tag"] = "noindex"
        return response


class Events(ReplayView):
    @extend_schema(parameters=[serializers.ReplayQuery], responses=serializers.ReplayPage)
    def get(self, request: Request, id: str) -> Response:
        """A page of events in replay order."""
        replay = self.replay()
        events, following = replay_page(replay, self.valid_query(serializers.ReplayQuery))
        return Response(
            {
                "session": replay.summary(),
                "events": events,
                **page_links(request, following is not None, cursor=following and "{}_{}".format(*following)),
                "lastSeq": replay.session.last_seq,
            }
        )


class OneEvent(ReplayView):
    @extend_schema(responses=serializers.EventShape)
    def get(self, request: Request, id: str, seq: int) -> Response:
        """One event, with its long values whole."""
        replay = self.replay()
        for event, _ in replay.read(replay.events().filter(seq=seq), whole=True, inputs=True):
            return Response(event)
        raise Http404("The session has no event with this seq.")


class Steps(ReplayView):
    @extend_schema(parameters=[serializers.StepsQuery], responses=serializers.StepsPage)
    def get(self, request: Request, id: str) -> Response:
        """Tool calls, each with its arguments and result."""
        replay = self.replay()
        query = self.valid_query(serializers.StepsQuery)
        wanted = StepFilter(query.get("failed"), query.get("tool"), query.get("minMs"), query.get("waiting"))
        start = min(query["offset"], LARGEST_SEQ)
        end = start + query["limit"] + 1
        if wanted.takes_all:
            chosen = [(step, True) for step in enumerate(replay.steps(slice(start, end)), start + 1)]
        else:
            near = with_context(enumerate(replay.steps(), 1), lambda step: wanted.matches(step[1]), query["context"])
            chosen = list(near)[start:end]
        described = describe_steps(replay, [step for step, _ in chosen[: query["limit"]]])
        steps = fitting(step | {"matched": matched} for step, (_, matched) in zip(described, chosen, strict=False))
        return Response({"steps": steps, **page_links(request, len(steps) < len(chosen), offset=start + len(steps))})


class CanvasState(ReplayView):
    @extend_schema(responses={200: serializers.CanvasReply, 304: None})
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """The canvas as it stands. Poll it with `If-None-Match`."""
        replay = self.replay()
        headers = {"ETag": f'"{replay.version}-{replay.session.canvas_seq}"', "Cache-Control": "private, no-cache"}
        if headers["ETag"] in request.headers.get("If-None-Match", ""):
            return HttpResponseNotModified(headers=headers)
        canvas = CanvasHistory(replay).at()
        state = {"artifacts": list(canvas.artifacts.values()), "shapes": canvas.shapes, "s3UpdateAt": canvas.updated}
        return Response({"sessionUid": replay.session.id, **state}, headers=headers)


class BlobDownload(ReplayView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str, digest: str) -> HttpResponseBase:
        """A file that an event refers to. Takes `Range`; `small=1` gives a small copy of an image."""
        return blob_response(request, access_blob(self.replay(), digest))
