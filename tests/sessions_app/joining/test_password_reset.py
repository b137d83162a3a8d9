"""A new password by mail."""

from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client

from replay_project.config import checks
from replay_project.config.mail import server_at
from sessions_app.joining import password_reset
from sessions_app.models import AuditEntry
from tests.running import PASSWORD

NEW = {"new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture
def ada(db):
    cache.clear()
    return User.objects.create_user("ada", "ada@example.com", "forgotten")


def ask(address="Ada@example.com", **options):
    response = Client().post("/password-reset", {"email": address}, follow=True, **options)
    password_reset.outbox.submit(lambda: None).result()
    return response.status_code, response.text


def follow(mailbox):
    """A browser that has opened the link, and the page that it came to."""
    browser = Client()
    response = browser.get(urlsplit(mailbox.link()).path, follow=True)
    return browser, response.request["PATH_INFO"]


@pytest.mark.slow
def test_the_link_works_once_and_ends_logins_and_a_lockout(ada, mailbox, settings):
    settings.ALLOWED_HOSTS = ["*"]
    elsewhere = Client()
    elsewhere.force_login(ada)
    for _ in range(settings.AXES_FAILURE_LIMIT):
        Client().post("/admin/login/", {"username": "ada", "password": "a guess"})
    assert "/password-reset" in Client().get("/admin/login/").text
    ask(HTTP_HOST="elsewhere.example")
    assert mailbox.link().startswith("http://runreel.example.com/password-reset/")
    (browser, page), (late, _) = follow(mailbox), follow(mailbox)
    assert 'role="alert"' in browser.post(page, dict.fromkeys(NEW, "1")).text
    assert browser.post(page, NEW).url == "/admin/login/"
    assert "no longer works" in late.post(page, NEW).text
    assert elsewhere.get("/admin/").status_code == 302
    assert browser.post("/admin/login/", {"username": "ada", "password": PASSWORD}).status_code == 302
    assert AuditEntry.objects.get().action == "user.password_set"


def test_the_answer_is_the_same_whoever_has_the_address(ada, mailbox):
    User.objects.create_user("left", "left@example.com", "old", is_active=False)
    User.objects.create_user("signs-on", "signs-on@example.com")
    mailbox.answer = "451 Try again later"
    answers = {ask(f"{name}@example.com") for name in ("nobody", "left", "signs-on", *["ada"] * 4)}
    assert len(answers) == 1
    assert [mail["To"] for mail in mailbox.mails] == ["ada@example.com"] * password_reset.MOST_MAILS


def test_a_link_ends_with_the_account_and_with_passwords(ada, mailbox, settings):
    ask()
    browser, page = follow(mailbox)
    User.objects.update(is_active=False)
    assert "no longer works" in browser.post(page, NEW).text
    User.objects.update(is_active=True)
    settings.RUNREEL_PASSWORD_LOGIN = False
    assert [browser.post(page, NEW).status_code, ask()[0]] == [404, 404]
    assert User.objects.get().check_password("forgotten")


def test_without_mail_none_is_offered(ada):
    assert ask()[0] == 404
    assert "/password-reset" not in Client().get("/admin/login/").text


def test_the_mail_servers_address(monkeypatch):
    assert server_at("smtp+tls://me%40a.b:p%2Fw@mail.a.b") == ("smtp+tls", "mail.a.b", 587, "me@a.b", "p/w")
    for wrong in ("mail.a.b", "smtps://mail.a.b", "smtp://a.b:port", "smtp://me:p/w@a.b", "smtp://a.b?tls=1"):
        assert not server_at(wrong).host
    monkeypatch.setenv("RUNREEL_EMAIL_URL", "mail.a.b")
    assert ["RUNREEL_EMAIL_URL" in problem.message for problem in checks.in_settings()] == [True]
