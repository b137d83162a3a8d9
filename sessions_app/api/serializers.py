from rest_framework import serializers

from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record
from sessions_app.models import Session, Status


class Continues(serializers.Serializer):
    sessionId = serializers.CharField(max_length=MAX_NAME_LENGTH, trim_whitespace=False)
    seq = serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False, allow_null=True)


class SessionFields(serializers.Serializer):
    title = serializers.CharField(required=False, allow_blank=True)
    agentTaskMode = serializers.CharField(required=False, allow_blank=True)
    tags = serializers.ListField(child=serializers.CharField(max_length=64), max_length=50, required=False)
    metadata = serializers.DictField(required=False, help_text="Merged into what is there; null removes a key.")
    pinned = serializers.BooleanField(required=False)
    continues = Continues(required=False, allow_null=True, help_text="The run and seq that this one resumes.")
    ended = serializers.BooleanField(required=False, write_only=True, help_text="Marks a running session as stopped.")


class NewSession(SessionFields):
    sessionId = serializers.CharField(required=False, max_length=MAX_NAME_LENGTH, trim_whitespace=False)


class SessionFilters(serializers.Serializer):
    project = serializers.CharField(required=False)
    status = serializers.ChoiceField(Status.values, required=False)
    tag = serializers.CharField(required=False)
    failed = serializers.BooleanField(required=False, help_text="Whether any tool call failed.")
    pinned = serializers.BooleanField(required=False)
    since = serializers.DateTimeField(required=False)
    until = serializers.DateTimeField(required=False)


class SessionQuery(SessionFilters):
    q = serializers.CharField(required=False, help_text="Part of the title or external id.")
    limit = serializers.IntegerField(min_value=1, max_value=500, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class Stats(serializers.Serializer):
    events = serializers.IntegerField()
    toolCalls = serializers.IntegerField()
    failedToolCalls = serializers.IntegerField()
    modelCalls = serializers.IntegerField()
    inputTokens = serializers.IntegerField(allow_null=True)
    outputTokens = serializers.IntegerField(allow_null=True)
    costUsd = serializers.FloatField(allow_null=True)


class SessionReply(SessionFields):
    id = serializers.UUIDField()
    externalId = serializers.CharField()
    project = serializers.CharField(required=False)
    status = serializers.ChoiceField(Status.values)
    createdAt = serializers.DateTimeField()
    updatedAt = serializers.DateTimeField()
    durationMs = serializers.IntegerField()
    timesEstimated = serializers.BooleanField()
    missingEvents = serializers.IntegerField(required=False)
    masks = serializers.DictField(child=serializers.IntegerField(), required=False)
    findings = serializers.DictField(child=serializers.IntegerField(), required=False)
    stats = Stats()


def session_json(session: Session) -> Record:
    """A session as its members see it, in the shape of `SessionReply`."""
    return {
        "id": str(session.id),
        "externalId": session.external_id,
        "project": session.project.name,
        "title": session.title,
        "status": str(session.status),
        "agentTaskMode": session.agent_task_mode or None,
        "tags": session.tags,
        "metadata": session.metadata,
        "pinned": session.pinned,
        "continues": {"sessionId": session.continues_name, "seq": session.continues_seq}
        if session.continues_name
        else None,
        "findings": session.findings,
        "createdAt": to_iso(int(session.created_at.timestamp() * 1000)),
        "updatedAt": to_iso(int(session.updated_at.timestamp() * 1000)),
        "durationMs": session.duration_ms,
        "timesEstimated": session.times_estimated,
        "missingEvents": session.missing_events,
        "masks": session.masks,
        "stats": {
            "events": session.last_seq,
            "toolCalls": session.tool_calls,
            "failedToolCalls": session.failed_tool_calls,
            "modelCalls": session.model_calls,
            "inputTokens": session.input_tokens,
            "outputTokens": session.output_tokens,
            "costUsd": None if session.cost is None else round(session.cost, 6),
        },
    }
