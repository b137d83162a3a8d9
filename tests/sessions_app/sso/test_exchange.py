import time
from datetime import timedelta

import pytest
import requests
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as Login
from django.test import Client
from django.utils import timezone

from tests.sessions_app.sso.scripted import ISSUER, SECRET, new_key, query_of, user_of, verified


def test_without_an_issuer_there_is_no_button_and_no_route(client, db):
    assert "Single sign-on" not in client.get("/admin/login/").text
    assert [client.get(f"/sso/{route}").status_code for route in ("start", "callback", "connect")] == [404] * 3


def test_the_button_leads_to_the_provider_which_answers_to_the_public_address(provider, client, settings):
    settings.RUNREEL_PUBLIC_URL = "http://runreel.test"
    provider.document["authorization_endpoint"] += "?policy=staff"
    page = client.get("/admin/login/?next=/session/a").text
    assert 'href="http://runreel.test/sso/start?next=%2Fsession%2Fa"' in page
    assert client.get("/sso/start")["Location"].startswith(f"{ISSUER}/authorization?response_type=code")
    assert provider.sign_in().user
    wanted = {"redirect_uri": "http://runreel.test/sso/callback", "code_challenge_method": "S256", "policy": "staff"}
    assert provider.asked.items() >= wanted.items()


def test_groups_are_asked_for_where_they_are_mapped_and_offered(provider, client, settings):
    def scope():
        return query_of(client.get("/sso/start")["Location"])["scope"]

    settings.RUNREEL_OIDC_GROUPS = "a=b:member"
    assert scope() == "openid email profile"
    provider.document["scopes_supported"] = ["openid", "groups"]
    assert scope() == "openid email profile groups"
    settings.RUNREEL_OIDC_SCOPES = "openid,roles"
    assert scope() == "openid roles"


def test_next_leads_only_within_the_site(provider):
    assert provider.sign_in(next="/session/a?at=3")["Location"] == "/session/a?at=3"
    for target in ("https://other.test/", "//other.test", "/\\other.test", "/\t/other.test", "javascript:1", "schema"):
        assert provider.sign_in(next=target)["Location"] == "/admin/"


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, client):
    answer = provider.authorize(client.get("/sso/start"))
    assert Client().get("/sso/callback", answer).status_code == 400
    assert client.get("/sso/callback", answer | {"state": "other"}).status_code == 400
    assert not User.objects.exists()
    assert client.get("/sso/callback", answer).status_code == 302
    assert "has expired" in client.get("/sso/callback", answer).text
    assert client.get("/sso/callback", {"error": "access_denied"}).status_code == 400
    assert user_of(client)


def test_two_tabs_each_return_to_their_own_page(provider, client):
    tabs = {target: client.get("/sso/start", {"next": target}) for target in ("/session/a", "/session/b")}
    for target, tab in tabs.items():
        assert client.get("/sso/callback", provider.authorize(tab))["Location"] == target


def test_a_refusal_by_the_provider_is_shown(provider, client):
    state = provider.authorize(client.get("/sso/start"))["state"]
    page = client.get("/sso/callback", {"state": state, "error": "access_denied", "error_description": "<b>No</b>"})
    assert page.status_code == 403
    assert "access_denied: &lt;b&gt;No" in page.text


@pytest.mark.parametrize(
    "claims",
    [
        *({name: "other"} for name in ("iss", "aud", "azp", "nonce", "sub")),
        *({name: None} for name in ("iss", "aud", "nonce", "sub", "exp")),
        {"exp": 1_000_000},
    ],
    ids=str,
)
def test_a_wrong_token_is_refused(claims, provider):
    provider.in_token = claims
    assert provider.sign_in().status_code == 502
    assert not User.objects.exists()


@pytest.mark.parametrize(("algorithm", "key"), [("ES256", new_key()), ("none", None), ("HS256", SECRET)])
def test_a_token_must_be_signed_as_the_provider_says(algorithm, key, provider):
    provider.algorithm, provider.key = algorithm, key
    assert "token was refused" in provider.sign_in().text


def test_providers_may_differ_as_the_standard_allows(provider):
    provider.document["issuer"] += "/"
    del provider.document["userinfo_endpoint"]
    provider.takes_secret_by, provider.headers = "form", {}
    provider.in_token = {"iat": int(time.time()) + 60, **verified("ada@example.com")}
    assert provider.sign_in().user.email == "ada@example.com"
    provider.document["id_token_signing_alg_values_supported"] = ["HS256"]
    provider.algorithm, provider.key = "HS256", SECRET
    assert provider.sign_in().user


@pytest.mark.parametrize("step", ["openid-configuration", "token", "keys", "userinfo"])
def test_a_fault_at_any_step_gives_a_page(step, provider):
    faults = [(requests.ConnectionError(), 503), (requests.ReadTimeout(), 503), ((500, ""), 503)]
    for provider.faults[step], status in [*faults, ((404, ""), 502), ((200, []), 502), ((200, {}), 502)]:
        page = provider.sign_in(next="/session/a")
        assert (page.status_code, page.user) == (status, None)
        assert "/sso/start?next=/session/a" in page.text


def test_a_wrong_setting_is_named(provider, settings):
    settings.RUNREEL_OIDC_CLIENT_SECRET = "mistyped"
    page = provider.sign_in().text
    assert "check RUNREEL_OIDC_CLIENT_ID" in page
    assert "mistyped" not in page
    provider.document["token_endpoint"] = "http://provider.test/token"
    assert "not https" in provider.sign_in().text
    provider.document["issuer"] = "https://other.test"
    assert "RUNREEL_OIDC_ISSUER is" in provider.sign_in().text


def test_a_login_ends_at_a_fixed_time_and_each_sign_in_has_a_new_cookie(provider, client):
    provider.sign_in(browser=client)
    first = Login.objects.get()
    assert timedelta(hours=11) < first.expire_date - timezone.now() <= timedelta(hours=12)
    client.get("/sso/start")
    assert Login.objects.get().expire_date == first.expire_date
    provider.sign_in(browser=client)
    assert Login.objects.get().pk != first.pk


def test_an_attempt_that_is_given_up_does_not_shorten_a_login_by_password(provider, client):
    User.objects.create_user("ada", password="secret")
    client.get("/sso/start")
    assert client.session.get_expiry_age() <= 3600
    client.post("/admin/login/", {"username": "ada", "password": "secret"})
    assert client.session.get_expiry_age() > 86_400
