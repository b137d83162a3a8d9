from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from runreel.errors import NotAllowed
from sessions_app.models import ApiKey
from sessions_app.projects import find_key


def key_in(authorization: str) -> ApiKey | None:
    scheme, _, text = authorization.partition(" ")
    return find_key(text.strip()) if scheme.lower() == "bearer" else None


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey] | None:
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        if not authorization.lower().startswith("bearer"):
            return None
        if key := key_in(authorization):
            return key.user, key
        raise exceptions.AuthenticationFailed(
            "The API key is unknown, revoked or expired, or its owner left the project."
        )

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasScope(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not request.user.is_authenticated:
            raise exceptions.NotAuthenticated("Send `Authorization: Bearer KEY`, or log in.")
        scope = view.read_scope if request.method in SAFE_METHODS else view.write_scope
        if isinstance(request.auth, ApiKey) and scope not in request.auth.scopes:
            raise NotAllowed(f"This API key lacks the `{scope}` scope.")
        return True
