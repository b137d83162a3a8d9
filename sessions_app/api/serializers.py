from datetime import datetime, timedelta

from rest_framework import serializers

from runreel.schema.events import MAX_NAME_LENGTH
from sessions_app.filtering import FACETS
from sessions_app.models import Scrub, Status
from sessions_app.periods import PeriodField
from sessions_app.validation import SessionFields


class NewSession(SessionFields):
    sessionId = serializers.CharField(required=False, max_length=MAX_NAME_LENGTH, trim_whitespace=False)


class Bound(serializers.DateTimeField):
    """Kept a little within the calendar, past whose ends a change of zone or an added day would overflow."""

    def enforce_timezone(self, value: datetime) -> datetime:
        margin = timedelta(days=4)
        within = min(max(value.replace(tzinfo=None), datetime.min + margin), datetime.max - margin)
        # Without a zone, a midnight that the clocks show twice would be refused.
        return super().enforce_timezone(within.replace(tzinfo=value.tzinfo or self.default_timezone()))


class SessionFilters(serializers.Serializer):
    project = serializers.CharField(required=False)
    status = serializers.ChoiceField(Status.values, required=False)
    failed = serializers.BooleanField(required=False, help_text="Whether any tool call failed.")
    pinned = serializers.BooleanField(required=False)
    since = Bound(required=False)
    until = Bound(required=False)
    began = PeriodField(required=False, help_text="When the run began: `2026-03-01T00:00Z/2026-04-01T00:00Z`.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {facet.name: serializers.CharField(required=False) for facet in FACETS}


class SessionQuery(SessionFilters):
    q = serializers.CharField(required=False, help_text="Part of the title or external id.")
    noWork = serializers.BooleanField(default=False, help_text="List the traces that hold no agent's work instead.")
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
    costPartial = serializers.BooleanField(help_text="Whether the cost leaves something out.")


class SessionWarning(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()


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
    scrub = serializers.ChoiceField(
        Scrub.values, required=False, allow_null=True, help_text="After `interrupted`, scrub again."
    )
    findings = serializers.DictField(child=serializers.IntegerField(), required=False)
    warnings = SessionWarning(many=True, help_text="What the recording lacks or guesses, and the remedy.")
    stats = Stats()
