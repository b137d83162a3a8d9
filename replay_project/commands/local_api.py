"""The API's reading routes, answered in this process, so that no server need be running."""

import os
from urllib.parse import unquote, urlencode

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError, connections
from django.http import HttpRequest, QueryDict
from django.urls import Resolver404, resolve
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.insight import review
from events_app.search import index
from replay_project.commands import installation
from runreel.errors import InvalidInput, NotAllowed, RunreelError, Unavailable
from runreel.schema.values import Record, clean_text, parse
from sessions_app import retention
from sessions_app.api.base import ApiView
from sessions_app.models import ApiKey, Session
from sessions_app.projects import find_key


class _ThisMachine(BaseAuthentication):
    """Whoever can open the database sees all of it, unless they narrow that with a key."""

    def authenticate(self, request: Request) -> tuple[User, ApiKey | None]:
        if not (text := os.environ.get("RUNREEL_API_KEY", "").strip()):
            return User(is_superuser=True), None
        if key := find_key(clean_text(text)):
            return key.user, key
        raise NotAllowed(
            "RUNREEL_API_KEY is no working key of this machine's installation. For a server's, set RUNREEL_URL."
        )


class _Get(HttpRequest):
    def __init__(self, path: str, query: Record) -> None:
        super().__init__()
        self.method = "GET"
        self.path = self.path_info = clean_text(unquote(path))
        self.GET = QueryDict(urlencode({name: clean_text(str(value)) for name, value in query.items()}))

    def build_absolute_uri(self, location: str | None = None) -> str:
        return installation.address() + (location or self.path)


def get(path: str, query: Record) -> Record:
    try:
        _catch_up(path)
        return _answer(_Get(path, query))
    except (OperationalError, InterfaceError) as error:
        raise Unavailable(f"The database cannot be reached: {error}") from None
    finally:
        # The next question may come hours later, and on another thread.
        connections.close_all()


def _answer(request: _Get) -> Record:
    try:
        route = resolve(request.path_info)
    except Resolver404:
        raise InvalidInput("No session can have this id.") from None
    view: type[ApiView] = route.func.view_class  # type: ignore[attr-defined]
    response = view.as_view(authentication_classes=[_ThisMachine], throttle_classes=[])(request, **route.kwargs)
    reply = parse((response.render() if isinstance(response, Response) else response).getvalue())
    if response.status_code != 200:
        raise RunreelError(reply["error"]["message"])
    return reply


def _catch_up(path: str) -> None:
    """What a running server does behind ingestion, as far as this route shows it. It ends under any load."""
    retention.mark_stale()
    if path == "/api/search":
        settled = Session.objects.filter(updated_at__lte=timezone.now())
        while index.catch_up(settled):
            pass
    elif path in ("/api/sessions", "/api/failures"):
        rounds = Session.objects.exclude(review_due=None).count()
        while rounds and review.catch_up(everything=True):
            rounds -= 1
