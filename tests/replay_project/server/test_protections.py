import logging
import re
from types import SimpleNamespace

from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from replay_project.config.logs import RedactingFormatter
from sessions_app.api import throttle
from tests.runreel.redaction.made_up_secrets import token


def test_guessing_locks_a_login_out(creator):
    creator.user.set_password("right")
    creator.user.save()

    def log_in(password):
        return Client().post("/admin/login/", {"username": "creator", "password": password}).status_code

    assert log_in("right") == 302
    assert [log_in("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in("right") == 429


def test_the_rate_limit_is_per_key(creator, teammate, settings, monkeypatch):
    cache.clear()
    settings.RUNREEL_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr(throttle, "time", SimpleNamespace(time=lambda: 45.0))
    responses = [person.get("/api/sessions") for person in (creator, creator, creator, teammate)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert (responses[2]["Retry-After"], responses[2].json()["error"]["code"]) == ("15", "throttled")


def test_the_api_reference_is_valid_and_served_from_here(anonymous, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert {"/api/events", "/api/session/{id}/replay"} <= anonymous.read("/api/schema")["paths"].keys()
    assert re.findall(r'(?:src|href)="(?:https?:)?//', anonymous.get("/api/docs").text) == []


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_an_unknown_api_route_answers_in_json(anonymous):
    assert anonymous.get("/api/nothing").json()["error"]["code"] == "not_found"


def test_log_lines_hold_no_key_and_no_quoted_row():
    message = f"GET /share/1?key={token('runreel-share-key')}\nDETAIL: Failing row contains (a prompt)"
    line = RedactingFormatter().format(logging.makeLogRecord({"msg": message}))
    assert line.endswith("?key=[REDACTED:runreel-share-key]\nDETAIL: (left out)")
