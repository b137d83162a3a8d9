from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.alerts import managing
from events_app.alerts.sender import send_test
from events_app.models.alerts import LONGEST_TARGET, Alert, Channel, Delivery, On, Result
from runreel.errors import InvalidInput, NotAllowed
from runreel.schema.scores import LONGEST_NAME
from runreel.schema.values import Record
from sessions_app.access import access_project, owns_any, owns_project
from sessions_app.api.base import ApiView
from sessions_app.api.paging import Page, newest_first

_NOT_AN_OWNER = "Only an owner of a project may see and change its alerts."
_OPTIONAL: Record = {"required": False, "allow_null": True}


class Recipients(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        is_list = isinstance(data, list) and all(isinstance(each, str) for each in data)
        return super().to_internal_value(", ".join(data) if is_list else data)


class AlertShape(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    project = serializers.CharField(required=False, help_text="Needed with a login that has several.")
    on = serializers.ChoiceField(On.values, required=False, help_text="Needed to make one.")
    score = serializers.CharField(max_length=LONGEST_NAME, help_text="The score's name.", **_OPTIONAL)
    threshold = serializers.FloatField(help_text="US dollars, a share from 0 to 1, or a score.", **_OPTIONAL)
    windowMinutes = serializers.IntegerField(
        source="window_minutes", min_value=1, max_value=managing.LONGEST_WINDOW_MINUTES, **_OPTIONAL
    )
    minimum = serializers.IntegerField(
        min_value=1, max_value=managing.LARGEST_MINIMUM, help_text="How many the window must hold.", **_OPTIONAL
    )
    webhook = serializers.CharField(max_length=LONGEST_TARGET, **_OPTIONAL)
    slack = serializers.CharField(max_length=LONGEST_TARGET, help_text="An incoming webhook's URL.", **_OPTIONAL)
    email = Recipients(max_length=LONGEST_TARGET, help_text="Addresses, with commas or as a list.", **_OPTIONAL)
    paused = serializers.BooleanField(required=False)
    pausedBecause = serializers.CharField(read_only=True, allow_null=True)
    owner = serializers.CharField(read_only=True, allow_null=True)
    createdAt = serializers.DateTimeField(read_only=True)
    secret = serializers.CharField(read_only=True, required=False, help_text="In the reply that sets a `webhook`.")

    def validate(self, attrs: Record) -> Record:
        """A misspelt setting would leave an alert that does something else."""
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0]: "An alert has no such field."})
        return attrs


class DeliveryShape(serializers.Serializer):
    id = serializers.IntegerField()
    messageId = serializers.CharField(source="message_id", help_text="The `webhook-id`.")
    on = serializers.CharField()
    test = serializers.BooleanField(source="is_test")
    count = serializers.IntegerField(help_text="How many things it tells of.")
    state = serializers.CharField(help_text="`waiting`, `delivered`, `failed` or `cancelled`.")
    createdAt = serializers.DateTimeField(source="created_at")
    nextAttemptAt = serializers.DateTimeField(source="due_at", allow_null=True)
    attempts = serializers.SerializerMethodField()

    def get_attempts(self, delivery: Delivery) -> list[dict]:
        return [each | {"message": str(Result(each["result"]).label)} for each in delivery.attempts]


class DeliveryQuery(serializers.Serializer):
    before = serializers.IntegerField(min_value=1, max_value=10**18, default=10**18, help_text="A delivery's id.")
    limit = serializers.IntegerField(min_value=1, max_value=500, default=100)


class OwnersView(ApiView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if not owns_any(self.caller):
            raise NotAllowed(_NOT_AN_OWNER)
        if request.method not in SAFE_METHODS and not self.caller.has_scope("read"):
            raise NotAllowed("This API key lacks the `read` scope, and an alert sends out what was recorded.")

    def alert(self, number: int) -> Alert:
        if alert := managing.owned_alerts(self.caller).filter(pk=number).first():
            return alert
        raise Http404("There is no such alert, or you do not own its project.")

    def fields(self) -> Record:
        """The body, by the model's names."""
        fields = self.valid_body(AlertShape)
        targets = [(channel, target) for channel in Channel.values if (target := fields.pop(channel, None))]
        if len(targets) > 1:
            raise InvalidInput("Give only one of `webhook`, `slack` and `email`. Make an alert for each.")
        return fields | dict(zip(("channel", "target"), targets[0], strict=True)) if targets else fields

    def as_json(self, alert: Alert, with_secret: bool = False) -> Record:
        # Whoever has such a URL can post to it, which is more than reading.
        target = alert.target if self.caller.has_scope("write") else alert.recipient
        return {
            "id": alert.pk,
            "project": alert.project.name,
            "on": alert.on,
            "score": alert.score or None,
            "threshold": alert.threshold,
            "windowMinutes": alert.window_minutes,
            "minimum": alert.minimum,
            **{channel: target if channel == alert.channel else None for channel in Channel.values},
            "paused": bool(alert.paused),
            "pausedBecause": alert.paused or None,
            "owner": alert.owner and alert.owner.get_username(),
            "createdAt": serializers.DateTimeField().to_representation(alert.created_at),
            **({"secret": alert.secret} if with_secret and alert.channel == Channel.WEBHOOK else {}),
        }


@contextmanager
def _naming_fields(fields: Record) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        names = {"target": fields.get("channel"), "window_minutes": "windowMinutes"}
        flaws = (f"`{names.get(name, name)}`: {flaw}" for name, (flaw, *_) in error.message_dict.items())
        raise InvalidInput(" ".join(flaws)) from None


class AlertList(OwnersView):
    @extend_schema(
        operation_id="alerts_list",
        parameters=[OpenApiParameter("project")],
        responses=inline_serializer("Alerts", {"alerts": AlertShape(many=True)}),
    )
    def get(self, request: Request) -> Response:
        """The alerts of the projects that you own."""
        alerts = managing.owned_alerts(self.caller).order_by("pk")
        if project := request.GET.get("project"):
            alerts = alerts.filter(project__name=project)
        return Response({"alerts": [self.as_json(alert) for alert in alerts]})

    @extend_schema(request=AlertShape, responses={201: AlertShape})
    def post(self, request: Request) -> Response:
        """Make an alert. For a webhook, the reply has the `secret` that signs it."""
        fields = self.fields()
        project = access_project(self.caller, fields.pop("project", request.GET.get("project")))
        if not owns_project(self.caller.user, project.pk):
            raise NotAllowed(_NOT_AN_OWNER)
        if "on" not in fields:
            raise InvalidInput(f"`on` must be one of {', '.join(On.values)}.")
        if "target" not in fields:
            raise InvalidInput("Say where it goes, with `webhook`, `slack` or `email`.")
        with _naming_fields(fields):
            return Response(self.as_json(managing.make(project, fields, self.caller), with_secret=True), 201)


class AlertDetail(OwnersView):
    @extend_schema(responses=AlertShape)
    def get(self, request: Request, alert: int) -> Response:
        """An alert."""
        return Response(self.as_json(self.alert(alert)))

    @extend_schema(request=AlertShape, responses=AlertShape)
    def patch(self, request: Request, alert: int) -> Response:
        """Change, pause or resume an alert. With another `on`, give its settings too."""
        found, fields = self.alert(alert), self.fields()
        if fields.pop("project", found.project.name) != found.project.name:
            raise InvalidInput("An alert cannot move to another `project`. Make one there.")
        with _naming_fields(fields):
            return Response(self.as_json(managing.change(found, fields, self.caller), with_secret="target" in fields))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, alert: int) -> Response:
        """Delete an alert and its delivery log."""
        managing.delete(self.alert(alert), self.caller)
        return Response(status=204)


class AlertTest(OwnersView):
    @extend_schema(request=None, responses=DeliveryShape)
    def post(self, request: Request, alert: int) -> Response:
        """Send a test message now. The reply's `state` says whether it was delivered."""
        return Response(DeliveryShape(send_test(self.alert(alert))).data)


class DeliveriesSerializer(Page):
    deliveries = DeliveryShape(many=True)


class Deliveries(OwnersView):
    @extend_schema(parameters=[DeliveryQuery], responses=DeliveriesSerializer)
    def get(self, request: Request, alert: int) -> Response:
        """An alert's delivery log, newest first."""
        query = self.valid_query(DeliveryQuery)
        page, links = newest_first(request, self.alert(alert).deliveries.all(), query)
        return Response({"deliveries": DeliveryShape(page, many=True).data, **links})
