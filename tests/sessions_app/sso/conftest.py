import pytest
from requests.adapters import HTTPAdapter

from sessions_app import login
from tests.sessions_app.sso.scripted import CLIENT_ID, ISSUER, SECRET, Provider


@pytest.fixture
def provider(db, settings, monkeypatch):
    settings.RUNREEL_OIDC_ISSUER = ISSUER
    settings.RUNREEL_OIDC_CLIENT_ID, settings.RUNREEL_OIDC_CLIENT_SECRET = CLIENT_ID, SECRET
    settings.AUTHENTICATION_BACKENDS = [*settings.AUTHENTICATION_BACKENDS, login.BY_PROVIDER]
    provider = Provider()
    monkeypatch.setattr(HTTPAdapter, "send", provider.send)
    return provider
