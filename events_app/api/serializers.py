"""Query parameters, and the shapes that the API reference shows."""

from rest_framework import serializers

from runreel.schema.events import LARGEST_SEQ, MAX_NAME_LENGTH
from runreel.schema.statuses import CALL_STATUSES
from sessions_app.api.errors import Problem
from sessions_app.api.paging import Page
from sessions_app.api.serializers import SessionReply


class EventShape(serializers.Serializer):
    """One flat object. Its other fields depend on `type`; unknown fields and types are kept."""

    sessionId = serializers.CharField(max_length=MAX_NAME_LENGTH)
    type = serializers.CharField(help_text="Such as chat, explanation, toolUsed, terminalUpdate or statusUpdate.")
    id = serializers.CharField(required=False, help_text="Sent again: a duplicate, or with new content a revision.")
    timestamp = serializers.IntegerField(required=False, help_text="Epoch milliseconds. ISO 8601 is accepted too.")
    sender = serializers.ChoiceField(["user", "assistant", "system"], required=False)
    content = serializers.CharField(required=False)
    seq = serializers.IntegerField(read_only=True)


class Rejection(serializers.Serializer):
    index = serializers.IntegerField()
    error = Problem()


class SessionAddress(serializers.Serializer):
    id = serializers.UUIDField(allow_null=True)
    externalId = serializers.CharField()
    lastSeq = serializers.IntegerField(allow_null=True)
    url = serializers.URLField()


class Receipt(serializers.Serializer):
    accepted = serializers.IntegerField()
    duplicates = serializers.IntegerField(allow_null=True)
    rejected = Rejection(many=True)
    sessions = SessionAddress(many=True)


class ImportReceipt(serializers.Serializer):
    format = serializers.CharField()
    accepted = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    sessions = SessionAddress(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


class BlobReceipt(serializers.Serializer):
    ref = serializers.CharField(help_text="Put this in any media field of an event.")
    contentType = serializers.CharField()


class ReplayQuery(serializers.Serializer):
    startEventId = serializers.CharField(required=False, trim_whitespace=False)
    endEventId = serializers.CharField(required=False, trim_whitespace=False)
    afterSeq = serializers.IntegerField(
        min_value=0, max_value=LARGEST_SEQ, required=False, help_text="Only what arrived after this `lastSeq`."
    )
    limit = serializers.IntegerField(min_value=1, max_value=5000, default=1000)
    type = serializers.CharField(required=False, max_length=2000, help_text="One type, or several with commas.")
    whole = serializers.BooleanField(default=False, help_text="Put long values back from their blobs.")
    cursor = serializers.RegexField(r"^[0-9]{1,15}_[0-9]{1,9}$", required=False, help_text="As given in `next`.")


class ReplayPage(Page):
    session = SessionReply()
    events = EventShape(many=True)
    lastSeq = serializers.IntegerField()


class StepsQuery(serializers.Serializer):
    failed = serializers.BooleanField(required=False)
    waiting = serializers.BooleanField(required=False, help_text="Whether it waits for a person's approval.")
    tool = serializers.CharField(required=False, help_text="A tool's name or kind.")
    minMs = serializers.FloatField(required=False, min_value=0)
    context = serializers.IntegerField(  # type: ignore[assignment]
        min_value=0, max_value=1000, default=0, help_text="Steps around each match."
    )
    limit = serializers.IntegerField(min_value=1, max_value=5000, default=1000)
    offset = serializers.IntegerField(min_value=0, default=0)


class StepShape(serializers.Serializer):
    number = serializers.IntegerField()
    seq = serializers.IntegerField()
    endSeq = serializers.IntegerField(allow_null=True)
    tool = serializers.CharField()
    toolName = serializers.CharField()
    status = serializers.ChoiceField(CALL_STATUSES)
    startedAt = serializers.IntegerField()
    endedAt = serializers.IntegerField(allow_null=True)
    durationMs = serializers.IntegerField(allow_null=True)
    summary = serializers.CharField()
    arguments = serializers.JSONField()
    result = serializers.JSONField()
    errorMsg = serializers.CharField(allow_null=True)
    traceback = serializers.CharField(allow_null=True)
    providerRan = serializers.BooleanField(help_text="The model's provider ran it, not the agent.")
    undone = serializers.BooleanField(help_text="The conversation later went back to before it.")
    matched = serializers.BooleanField(help_text="False for a step that is there as context.")


class StepsPage(Page):
    steps = StepShape(many=True)


class CanvasReply(serializers.Serializer):
    sessionUid = serializers.UUIDField()
    artifacts = serializers.ListField(child=serializers.DictField())
    shapes = serializers.ListField(child=serializers.DictField())
    s3UpdateAt = serializers.IntegerField(allow_null=True, help_text="When the canvas last changed.")


class ScrubRequest(serializers.Serializer):
    text = serializers.CharField(max_length=10_000)


class Leftover(serializers.Serializer):
    place = serializers.CharField()
    reason = serializers.CharField()


class ScrubReply(serializers.Serializer):
    changed = serializers.IntegerField(help_text="How many events, messages and files held the text.")
    remaining = Leftover(many=True, help_text="Where the text still is, or may be.")
    unreadFiles = serializers.IntegerField(
        source="unread_files", help_text="Pictures and other files that are not text."
    )
