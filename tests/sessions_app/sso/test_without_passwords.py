import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from sessions_app import login_links
from sessions_app.access import Caller
from sessions_app.joining import invitations
from sessions_app.models import Invitation
from tests.sessions_app.sso.scripted import user_of


@pytest.fixture
def admin(db):
    return User.objects.create_superuser("admin", password="secret")


def test_the_page_neither_offers_nor_takes_a_password(admin, provider, client, settings):
    settings.RUNREEL_PASSWORD_LOGIN = False
    assert 'type="password"' not in client.get("/admin/login/").text
    assert "switched off" in client.post("/admin/login/", {"username": "admin", "password": "secret"}).text
    assert user_of(client) is None


def test_an_invitation_is_accepted_after_signing_in_and_outlasts_the_next(creator, provider, client, settings):
    settings.RUNREEL_PASSWORD_LOGIN, settings.RUNREEL_OIDC_GROUPS = False, "devs=ours:member"
    invitation = Invitation(project=creator.project, role="viewer", expires_at=timezone.now() + timedelta(days=1))
    path = invitations.make(invitation, Caller(creator.user))
    client.post(provider.sign_in(browser=client, next=path)["Location"])
    assert provider.sign_in().user.memberships.get().role == "viewer"


def test_a_link_asks_first_and_logs_in_once(admin, client):
    link = login_links.path_for(admin)
    assert "Log in as admin" in client.get(link).text
    assert user_of(client) is None
    client.post(link)
    assert user_of(client) == admin
    assert client.session.get_expiry_age() <= 3600
    assert Client().post(link).status_code == 404


def test_a_link_must_be_whole_fresh_and_for_an_active_user(admin, client, monkeypatch):
    link = login_links.path_for(admin)
    then = time.time() - 16 * 60
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: then)
        old = login_links.path_for(admin)
    assert [client.post(path).status_code for path in (old, link[:-2], "/login-link")] == [404] * 3
    User.objects.update(is_active=False)
    assert client.post(link).status_code == 404
