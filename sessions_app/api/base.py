"""What every API view shares."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, QueryDict
from rest_framework.parsers import BaseParser, JSONParser
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from runreel.errors import InvalidInput
from runreel.schema import values
from runreel.schema.density import check_values
from sessions_app.access import Caller
from sessions_app.api.body import read_body
from sessions_app.models import ApiKey
from sessions_app.validation import validated

# In a body that holds no events.
_MOST_VALUES = 500_000


class _LeaveUnread(BaseParser):
    media_type = "*/*"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return QueryDict()


class ApiView(APIView):
    # Only for the schema: bodies are read by `read_body`, which copes with compression, chunks and any type.
    parser_classes = [JSONParser]
    # The scope that a key needs for anything but reading.
    write_scope = "write"
    read_scope = "read"

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        wrapped = super().initialize_request(request, *args, **kwargs)
        # The CSRF check of a login looks in the body, which would use it up or refuse its type.
        wrapped.parsers = [_LeaveUnread()]
        return wrapped

    @property
    def caller(self) -> Caller:
        key = self.request.auth
        return Caller(cast(User, self.request.user), key if isinstance(key, ApiKey) else None)

    def valid_body(self, serializer: type[Serializer]) -> dict[str, Any]:
        sent = read_body(self.request) or b"{}"
        check_values(sent, _MOST_VALUES)
        body = values.clean(values.parse(sent), settings.RUNREEL_MAX_JSON_DEPTH)
        if not isinstance(body, dict):
            raise InvalidInput("The body must be a JSON object.")
        return validated(serializer, body)

    def valid_query(self, serializer: type[Serializer]) -> dict[str, Any]:
        return validated(serializer, {name: value for name, value in self.request.GET.dict().items() if value})


def base_url(request: HttpRequest | Request) -> str:
    return settings.RUNREEL_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
