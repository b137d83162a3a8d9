import hashlib
import time
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from runreel.errors import NotAllowed
from sessions_app.models import ApiKey
from sessions_app.projects import find_key

_RECHECK_SECONDS = 5


@dataclass
class _KnownKey:
    key: ApiKey
    confirmed: float
    asked: float


_known_keys: dict[bytes, _KnownKey] = {}


def key_in(authorization: str) -> ApiKey | None:
    scheme, _, text = authorization.partition(" ")
    return find_key(text.strip()) if scheme.lower() == "bearer" else None


def _remembered_key_in(authorization: str) -> ApiKey | None:
    """For the bus, which must not wait on the database: it is asked now and then, and for a while it may be down."""
    name, now = hashlib.sha256(authorization.encode()).digest(), time.monotonic()
    known = _known_keys.get(name)
    if known and (known.key.has_expired or now - known.confirmed >= settings.RUNREEL_BUS_KEY_GRACE_SECONDS):
        known = None
    if known and now - known.asked < _RECHECK_SECONDS:
        return known.key
    if known:
        # Other requests go on meanwhile.
        known.asked = now
    try:
        key = key_in(authorization)
    except (OperationalError, InterfaceError):
        if known is None:
            raise
        known.asked = time.monotonic()
        return known.key
    if key:
        _known_keys[name] = _KnownKey(key, now, now)
    else:
        _known_keys.pop(name, None)
    return key


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey] | None:
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        if not authorization.lower().startswith("bearer"):
            return None
        view = (request.parser_context or {}).get("view")
        find = _remembered_key_in if settings.RUNREEL_BUS and getattr(view, "uses_bus", False) else key_in
        if key := find(authorization):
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
