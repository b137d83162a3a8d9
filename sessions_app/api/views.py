import uuid

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from runreel.schema.events import require_name
from runreel.schema.values import Record
from sessions_app import sessions
from sessions_app.access import (
    Caller,
    access_project,
    access_session,
    access_session_to_write,
    require_owner,
    visible_sessions,
)
from sessions_app.api.base import ApiView, base_url
from sessions_app.api.paging import Page, page_links
from sessions_app.api.serializers import NewSession, SessionQuery, SessionReply
from sessions_app.filtering import filter_sessions
from sessions_app.models import Session
from sessions_app.summary import session_json
from sessions_app.validation import SessionFields


class SessionListSerializer(Page):
    sessions = SessionReply(many=True)


def _after_writing(caller: Caller, session: Session) -> Record:
    """A key that may only write learns nothing from the reply but the ids."""
    ids = {"id": str(session.id), "externalId": session.external_id}
    return session_json(session) if caller.has_scope("read") else ids


class SessionList(ApiView):
    @extend_schema(parameters=[SessionQuery], responses=SessionListSerializer)
    def get(self, request: Request) -> Response:
        """List sessions, newest first."""
        query = self.valid_query(SessionQuery)
        found = filter_sessions(visible_sessions(self.caller), query).select_related("project").defer("streams")
        found = found.filter(holds_no_work=query["noWork"])
        if "q" in query:
            found = found.filter(Q(title__icontains=query["q"]) | Q(external_id__icontains=query["q"]))
        end = query["offset"] + query["limit"]
        page = list(found.order_by("-created_at", "pk")[query["offset"] : end + 1])
        listed = [session_json(session) for session in page[: query["limit"]]]
        return Response({"sessions": listed, **page_links(request, len(listed) < len(page), offset=end)})

    @extend_schema(request=NewSession, responses={200: SessionReply, 201: SessionReply})
    def post(self, request: Request) -> Response:
        """Create a session, or update the one that has this `sessionId`. Posting an event creates one too."""
        project = access_project(self.caller, request.GET.get("project"))
        fields = self.valid_body(NewSession)
        session_id = require_name(fields.pop("sessionId", str(uuid.uuid4())), "sessionId")
        session, is_new = sessions.open_session(project, self.caller.user, session_id)
        reply = _after_writing(self.caller, sessions.describe(session, fields))
        return Response(reply | {"url": base_url(request) + session.get_absolute_url()}, 201 if is_new else 200)


class SessionDetail(ApiView):
    @extend_schema(responses=SessionReply)
    def get(self, request: Request, id: str) -> Response:
        """A session and its totals. `id` may be the session's id or its external id."""
        return Response(session_json(access_session(self.caller, id)))

    @extend_schema(request=SessionFields, responses=SessionReply)
    def patch(self, request: Request, id: str) -> Response:
        """Change a session's title, user, version, environment, tags, metadata or pin."""
        session = sessions.describe(access_session_to_write(self.caller, id), self.valid_body(SessionFields))
        return Response(_after_writing(self.caller, session))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a session with its events, links and files."""
        session = access_session(self.caller, id)
        require_owner(self.caller, session)
        sessions.delete(session, self.caller)
        return Response(status=204)
