from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runreel.schema.hide_flags import HideFlag
from sessions_app.access import access_session_to_share
from sessions_app.api.base import ApiView, base_url
from sessions_app.models import Session
from sharing_app import links
from sharing_app.access import main_link
from sharing_app.models import HIDDEN_STRING_LENGTHS, MOST_HIDDEN_STRINGS, Mode, ShareLink


class _Settings(serializers.Serializer):
    hiddenStrings = serializers.ListField(
        child=serializers.CharField(min_length=HIDDEN_STRING_LENGTHS[0], max_length=HIDDEN_STRING_LENGTHS[1]),
        source="hidden_strings",
        max_length=MOST_HIDDEN_STRINGS,
        required=False,
    )
    includeComments = serializers.BooleanField(source="include_comments", required=False)
    expiresAt = serializers.DateTimeField(
        source="expires_at", required=False, allow_null=True, help_text="A time in the past ends the link at once."
    )
    views = serializers.IntegerField(read_only=True)
    url = serializers.SerializerMethodField()

    def get_fields(self) -> dict[str, serializers.Field]:
        flags = {flag.setting: serializers.BooleanField(source=f"flags.{flag}", required=False) for flag in HideFlag}
        return {**flags, **super().get_fields()}

    def get_url(self, link: ShareLink) -> str | None:
        return link.path and base_url(self.context["request"]) + link.path

    def validate(self, attrs: dict) -> dict:
        # A misspelt flag must not leave on show what it was meant to hide.
        if unknown := self.initial_data.keys() - self.fields.keys():
            raise serializers.ValidationError(dict.fromkeys(sorted(unknown), "There is no such setting."))
        return attrs


class Sharing(_Settings):
    mode = serializers.ChoiceField(Mode.values, required=False)


class Link(_Settings):
    id = serializers.IntegerField(read_only=True)
    label = serializers.CharField(max_length=100, required=False, allow_blank=True)  # type: ignore[assignment]
    firstStep = serializers.IntegerField(source="first_step", min_value=1, required=False, allow_null=True)
    lastStep = serializers.IntegerField(source="last_step", min_value=1, required=False, allow_null=True)


class _SharingView(ApiView):
    # A reply holds the link's key, so reading needs this scope too.
    read_scope = write_scope = "share"

    def session(self, name: str) -> Session:
        return access_session_to_share(self.caller, name)

    def reply(self, link: ShareLink, status: int = 200) -> Response:
        return Response((Sharing if link.is_main else Link)(link, context={"request": self.request}).data, status)


class SharingSettings(_SharingView):
    @extend_schema(responses=Sharing)
    def get(self, request: Request, id: str) -> Response:
        """A session's share mode and main link."""
        return self.reply(main_link(self.session(id)))

    @extend_schema(request=Sharing, responses=Sharing)
    def put(self, request: Request, id: str) -> Response:
        """Change the share mode or what the main link hides. An omitted field keeps its value."""
        return self.reply(links.set_sharing(self.session(id), self.caller, self.valid_body(Sharing)))


class LinkList(_SharingView):
    @extend_schema(operation_id="session_links_list", responses=inline_serializer("Links", {"links": Link(many=True)}))
    def get(self, request: Request, id: str) -> Response:
        """A session's links besides its main one."""
        others = self.session(id).links.filter(is_main=False).order_by("pk")
        return Response({"links": Link(others, many=True, context={"request": request}).data})

    @extend_schema(request=Link, responses={201: Link})
    def post(self, request: Request, id: str) -> Response:
        """Add a link with its own key, flags, expiry and, for a clip, range of steps."""
        return self.reply(links.add_link(self.session(id), self.caller, self.valid_body(Link)), 201)


class LinkDetail(_SharingView):
    @extend_schema(request=Link, responses=Link)
    def patch(self, request: Request, id: str, link: int) -> Response:
        """Change a link."""
        return self.reply(links.change_link(self.session(id), link, self.caller, self.valid_body(Link)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str, link: int) -> Response:
        """Revoke a link for good."""
        links.revoke(self.session(id), link, self.caller)
        return Response(status=204)


class Rotation(_SharingView):
    @extend_schema(request=None, responses=Link)
    def post(self, request: Request, id: str, link: int | None = None) -> Response:
        """Give a link a new key. The old one stops working at once."""
        return self.reply(links.rotate(self.session(id), link, self.caller))
