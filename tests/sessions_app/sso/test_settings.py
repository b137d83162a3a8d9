import pytest

from replay_project.config import login_checks

SOUND = {"ISSUER": "https://provider.test/", "CLIENT_ID": "runreel", "CLIENT_SECRET": "secret"}


@pytest.fixture
def errors(settings, monkeypatch):
    def errors(**given):
        for name, value in (SOUND | given).items():
            monkeypatch.setenv(f"RUNREEL_OIDC_{name}", value)
            if hasattr(settings, f"RUNREEL_OIDC_{name}"):
                setattr(settings, f"RUNREEL_OIDC_{name}", value)
        return list(login_checks.errors())

    return errors


def test_sound_settings_pass(errors):
    assert errors() == errors(GROUPS='/a/b = My project : Owner,\n"cn=x,dc=y=web:viewer"', SCOPES="openid email") == []
    assert list(login_checks.warnings()) == []


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ISSUER", ["", "provider.test", "https://p.test:x", "https://p.test/.well-known/openid-configuration"]),
        ("CLIENT_SECRET", [""]),
        ("ALLOWED_DOMAINS", [",", "*.example.com", "a.example b.example", "ada@example.com", "exämple.com"]),
        ("GROUPS", ["a", "a=b", "a=b:admin", "=b:owner", "a=b:owner;c=d:owner", "cn=a,dc=b=c:owner", '"a"=b:owner']),
        ("LOGIN_SECONDS", ["0", "-1", "12h", "9" * 20]),
        ("SCOPES", ["email"]),
        ("DOMAINS", ["example.com"]),
    ],
)
def test_a_wrong_setting_is_named(name, values, errors):
    for value in values:
        [error] = errors(**{name: value})
        assert f"RUNREEL_OIDC_{name}" in error


def test_passwords_are_not_switched_off_by_mistake(settings, monkeypatch):
    settings.RUNREEL_PASSWORD_LOGIN = False
    assert "nobody could log in" in next(login_checks.errors())
    monkeypatch.setenv("RUNREEL_PASSWORD_LOGIN", "ture")
    assert "true or false" in next(login_checks.errors())


@pytest.mark.parametrize("issuer", ["http://provider.test", "https://accounts.google.com"])
def test_a_risky_issuer_is_a_warning(issuer, errors):
    assert errors(ISSUER=issuer) == []
    assert len(list(login_checks.warnings())) == 1
