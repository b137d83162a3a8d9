from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runreel.errors import NotAllowed
from sessions_app import audit
from sessions_app.access import owns_any
from sessions_app.api.base import ApiView
from sessions_app.api.paging import Page, newest_first
from sessions_app.audit_words import Action


class AuditQuery(serializers.Serializer):
    project = serializers.CharField(required=False)
    action = serializers.ChoiceField(Action.values, required=False)
    before = serializers.IntegerField(min_value=1, max_value=10**18, required=False, help_text="An entry's id.")
    limit = serializers.IntegerField(min_value=1, max_value=500, default=100)


class AuditRow(serializers.Serializer):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    action = serializers.CharField()
    project = serializers.CharField(source="project_name", help_text="Its name at the time.")
    user = serializers.CharField(source="actor")
    keyPrefix = serializers.CharField(source="actor_key")
    origin = serializers.CharField(source="source", help_text="What acted, if no signed-in user did.")
    subject = serializers.CharField()
    sessionId = serializers.UUIDField(source="session_id", allow_null=True)
    details = serializers.DictField()


class AuditPage(Page):
    entries = AuditRow(many=True)


class AuditLog(ApiView):
    @extend_schema(parameters=[AuditQuery], responses=AuditPage)
    def get(self, request: Request) -> Response:
        """The audit log of the projects that you own, newest first."""
        if not owns_any(self.caller):
            raise NotAllowed("Only an owner of a project may read its audit log.")
        query = self.valid_query(AuditQuery)
        lookups = {"project": "project__name", "action": "action"}
        wanted = {lookup: query[name] for name, lookup in lookups.items() if name in query}
        page, links = newest_first(request, audit.visible_entries(self.caller).filter(**wanted), query)
        return Response({"entries": AuditRow(page, many=True).data, **links})
