import pytest
from django.contrib.auth.models import User
from django.test import Client

from sessions_app.models import AuditEntry, Identity
from tests.sessions_app.sso.scripted import user_of, verified

ADA = "ada@example.com"


def logged_in(user):
    browser = Client()
    browser.force_login(user)
    return browser


def test_a_newcomer_gets_a_plain_account_that_follows_their_subject(provider):
    user = provider.sign_in(**verified("Ada@Example.com")).user
    assert (user.username, user.email, user.has_usable_password(), user.is_superuser) == (ADA, ADA, False, False)
    other = User.objects.create_user("other", "new@example.com")
    for claims in (verified(other.email), {"email": "unverified@example.com"}, {}):
        again = provider.sign_in(**claims).user
        assert (again, again.username, again.email) == (user, ADA, other.email)


def test_the_same_subject_at_another_issuer_is_someone_else(provider):
    user = provider.sign_in().user
    Identity.objects.update(issuer="https://former.test")
    assert provider.sign_in().user not in (user, None)


def test_a_verified_address_connects_its_account_and_shuts_out_whoever_had_the_password(provider):
    user = User.objects.create_user("ada", "ADA@example.com", "secret")
    User.objects.create_user("left", ADA, is_active=False)
    earlier = logged_in(user)
    response = provider.sign_in(**verified(ADA))
    assert response.user == user
    assert not response.user.has_usable_password()
    assert user_of(earlier) is None
    assert "password no longer works" in response.client.get("/admin/").text
    assert AuditEntry.objects.filter(action="user.connected", subject="ada").exists()


@pytest.mark.parametrize("flag", [False, "false", None])
def test_an_unverified_address_opens_no_account(flag, provider):
    User.objects.create_user("ada", ADA)
    response = provider.sign_in(email=ADA, email_verified=flag)
    assert (response.status_code, response.user, Identity.objects.count()) == (403, None, 0)


def test_one_verified_address_does_not_vouch_for_another(provider):
    User.objects.create_user("ada", ADA)
    provider.in_token = verified("eve@example.com")
    assert provider.sign_in("eve", email=ADA).user is None


def test_an_unverified_address_is_not_kept_for_its_owner_to_walk_into(provider):
    eve = provider.sign_in("eve", email=ADA, preferred_username=ADA).user
    assert (eve.username, eve.email) == ("ada", "")
    assert provider.sign_in(**verified(ADA)).user.username == ADA


@pytest.mark.parametrize("accounts", [[{"is_superuser": True}], [{}, {}], [{"is_active": False}]], ids=str)
def test_an_address_is_not_enough_for_some_accounts(accounts, provider):
    for number, fields in enumerate(accounts):
        User.objects.create_user(f"user{number}", ADA, **fields)
    assert provider.sign_in(**verified(ADA)).status_code == 403
    assert (User.objects.count(), Identity.objects.count()) == (len(accounts), 0)


def test_an_address_that_passes_to_someone_else_does_not_bring_the_account(provider):
    provider.sign_in(**verified(ADA))
    assert provider.sign_in("successor", **verified(ADA)).status_code == 403


@pytest.mark.parametrize("address", ["\N{KELVIN SIGN}im@example.com", "k\N{LATIN SMALL LETTER DOTLESS I}m@example.com"])
def test_a_look_alike_address_is_another_address(address, provider):
    kim = User.objects.create_user("kim", "kim@example.com")
    assert provider.sign_in(**verified(address)).user not in (kim, None)


def test_only_a_verified_address_in_an_allowed_domain_gets_in(provider, settings):
    settings.RUNREEL_OIDC_ALLOWED_DOMAINS = "@Work.example, other.example"
    assert provider.sign_in(email="ada@WORK.example", email_verified="true").user
    domains = ["notwork.example", "work.example.net", "eu.work.example", "work.example.", "wor\N{KELVIN SIGN}.example"]
    domains += ["work.example@else.example", "else.example@work.example", "work.example\n"]
    wrong = [{}, {"email": "ada@work.example"}, verified(["ada@work.example"]), verified("work.example")]
    for claims in [*wrong, *(verified(f"ada@{domain}") for domain in domains)]:
        assert provider.sign_in(**claims).status_code == 403, claims


def test_deactivating_ends_the_login_and_refuses_the_next(provider, client):
    provider.sign_in(browser=client)
    User.objects.update(is_active=False)
    assert user_of(client) is None
    assert "deactivated" in provider.sign_in().text


def test_a_name_is_valid_and_never_one_that_is_taken(provider):
    User.objects.create_user("Ada")
    wishes = ["ada", "ada", "admin", "艾达", 7, "a b<c>", "x" * 300]
    names = [provider.sign_in(str(sub), preferred_username=wish).user.username for sub, wish in enumerate(wishes)]
    assert names == ["ada-2", "ada-3", "admin-2", "user", "user-2", "abc", "x" * 140]


def test_a_superuser_connects_by_choice_and_keeps_the_password(provider):
    admin = User.objects.create_superuser("admin", ADA, "secret")
    browser = logged_in(admin)
    assert "/sso/connect" in browser.get("/admin/").text
    assert provider.connect(browser, email=ADA).status_code == 302
    assert provider.sign_in().user == admin
    assert User.objects.get().check_password("secret")
    assert browser.post("/sso/connect")["Location"] == "/admin/"


def test_signing_in_while_logged_in_connects_nothing(provider):
    admin = User.objects.create_superuser("admin")
    assert provider.sign_in(browser=logged_in(admin)).user not in (admin, None)


def test_connecting_needs_a_login_its_csrf_token_and_a_free_identity(provider):
    provider.sign_in()
    user = User.objects.create_user("grace")
    assert Client().post("/sso/connect")["Location"].startswith("/admin/login/")
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(user)
    assert strict.post("/sso/connect").status_code == 403
    assert "belongs to another account" in provider.connect(logged_in(user)).text
    assert not user.identities.exists()


def test_connecting_again_replaces_the_identity(provider):
    user = provider.sign_in("old").user
    provider.connect(logged_in(user), "new")
    assert provider.sign_in("new").user == user
    assert provider.sign_in("old").user != user
