"""The people that routes are tested as, in process."""

import base64
import io
import json
import random
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from PIL import Image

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

    def events(self, session="run", **query):
        return self.read(f"/api/session/{session}/replay", **query)["events"]

    def steps(self, session="run", **query):
        return self.read(f"/api/session/{session}/steps", **query)["steps"]

    def upload(self, data, content_type, session="run"):
        """The reference to put in an event."""
        return self.send("POST", f"/api/session/{session}/blobs", data, content_type).json()["ref"]

    def share(self, session="run", **settings):
        """Change the main link, and return it."""
        response = self.send("PUT", f"/api/session/{session}/share", {"mode": "shared", **settings})
        assert response.status_code == 200, response.content
        return Link(response.json())

    def add_link(self, session="run", **settings):
        response = self.send("POST", f"/api/session/{session}/links", settings)
        assert response.status_code == 201, response.content
        return Link(response.json())


class Link:
    """A share link, in the hands of someone who is not signed in."""

    def __init__(self, settings):
        self.settings = settings
        url = urlsplit(settings["url"] or "")
        self.session, self.query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))

    def page(self, **query):
        return Client().get(f"/share/{self.session}", self.query | query)

    def get(self, route, **query):
        return Client().get(f"/api/share/{self.session}/{route}", self.query | query)


def chat(content, sender="user", **fields):
    return {"type": "chat", "sender": sender, "content": content, **fields}


def tool(status, action="a", name="terminal", **fields):
    return {"type": "toolUsed", "tool": name, "status": status, "actionId": action, **fields}


def chunk(content, action="a", **fields):
    return {"type": "terminalUpdate", "actionId": action, "content": content, **fields}


def digest_of(ref):
    return ref.rpartition(",")[2]


def png(size=(8, 8), seed=0):
    """Noise, so that it does not compress and no two seeds share a blob."""
    output = io.BytesIO()
    Image.frombytes("RGB", size, random.Random(seed).randbytes(size[0] * size[1] * 3)).save(output, "PNG")
    return output.getvalue()


def data_uri(data, content_type="image/png"):
    return f"data:{content_type};base64,{base64.b64encode(data).decode()}"


@pytest.fixture
def committed(django_capture_on_commit_callbacks):
    """A block whose after-commit work is done, though the test's own transaction never commits."""
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def creator(db):
    return Person("creator", "ours")


@pytest.fixture
def teammate(creator):
    return Person("teammate", "ours")


@pytest.fixture
def viewer(creator):
    """A member who was demoted, and whose key has every scope."""
    person = Person("viewer", "ours")
    person.user.memberships.update(role="viewer")
    return person


@pytest.fixture
def outsider(db):
    return Person("outsider", "theirs")


@pytest.fixture
def anonymous(db):
    return Person()
