"""The people that routes are tested as, in process."""

import json

import pytest
from django.contrib.auth.models import User
from django.test import Client

from sessions_app import projects
from sessions_app.models import SCOPES


class Person(Client):
    """Sends its API key, and JSON bodies. `browser` is the same person with a login instead."""

    def __init__(self, name=None, project=None):
        super().__init__()
        self.browser = Client()
        if name:
            self.user = User.objects.create_user(name)
            self.project = projects.join_or_create(project, self.user)
            self.key = projects.create_key(name, self.user, self.project, SCOPES)
            self.defaults["HTTP_AUTHORIZATION"] = f"Bearer {self.key}"
            self.browser.force_login(self.user)

    def send(self, method, path, body=None, content_type="application/json", **options):
        data = body if isinstance(body, bytes | str) else json.dumps(body or {})
        return self.generic(method, path, data, content_type, **options)

    def record(self, *events, session="run"):
        """Post events that must all be accepted, and return the session's id."""
        reply = self.send("POST", "/api/events", [{"sessionId": session, **event} for event in events]).json()
        assert reply.get("rejected") == [], reply
        return reply["sessions"][0]["id"]

    def read(self, path, **query):
        response = self.get(path, query_params=query or None)
        assert response.status_code == 200, response.content
        return response.json()


@pytest.fixture
def creator(db):
    return Person("creator", "ours")


@pytest.fixture
def teammate(creator):
    return Person("teammate", "ours")


@pytest.fixture
def outsider(db):
    return Person("outsider", "theirs")


@pytest.fixture
def anonymous(db):
    return Person()
