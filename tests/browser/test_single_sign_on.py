"""The whole round trip: Chromium, `runreel serve`, and a real provider on loopback."""

import re
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.running import PASSWORD, free_port

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")]


def sign_in(page, issuer, groups):
    claims = {"email": "ada@example.com", "email_verified": True, "groups": groups}
    httpx.put(f"{issuer}/users/ada", json=claims).raise_for_status()
    page.get_by_role("link", name="Single sign-on").click()
    authorize(page, issuer, "ada")


def authorize(page, issuer, subject):
    expect(page).to_have_url(re.compile(f"^{issuer}/"))
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_a_team_signs_in_with_passwords_off(chromium, own_server, monkeypatch):
    from oidc_provider_mock import run_server_in_thread

    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    port = free_port()
    # Another site than the server's, as a real provider is.
    issuer = f"http://localhost:{port}"
    server = own_server(
        RUNREEL_OIDC_ISSUER=issuer,
        RUNREEL_OIDC_CLIENT_ID="runreel",
        RUNREEL_OIDC_CLIENT_SECRET="$ecret",
        RUNREEL_OIDC_ALLOWED_DOMAINS="example.com",
        RUNREEL_OIDC_GROUPS="devs=web:member",
        RUNREEL_PASSWORD_LOGIN="false",
    ).start()
    assert PASSWORD not in server.output
    if (maps := Path(f"/proc/{server.process.pid}/maps")).exists():
        assert "charset_normalizer" not in maps.read_text(), "`requests` was loaded before any sign-in"

    with ExitStack() as stack:
        context = stack.enter_context(chromium.new_context(base_url=server.url, locale="en"))
        # The provider's page asks for a style sheet on the internet.
        context.route(re.compile("^https:"), lambda route: route.abort())
        page = context.new_page()
        page.goto("/admin/")
        expect(page.locator("[name=password]")).to_have_count(0)
        page.get_by_role("link", name="Single sign-on").click()
        expect(page.get_by_role("heading")).to_have_text("The sign-on provider cannot be reached")

        stack.enter_context(run_server_in_thread(port, require_nonce=True))
        page.get_by_role("link", name="Try again").click()
        authorize(page, issuer, "eve@example.com")
        expect(page.get_by_text("needs a verified e-mail address")).to_be_visible()

        page.goto("/admin/sessions_app/project/")
        sign_in(page, issuer, ["devs"])
        expect(page.get_by_role("link", name="web", exact=True)).to_be_visible()
        api = stack.enter_context(server.client(server.new_key("--user", "ada@example.com", "--project", "web")))
        api.post("/api/events", json={"sessionId": "run", "type": "chat", "content": "Hi"}).raise_for_status()
        with page.expect_websocket() as opening:
            page.goto("/session/run")
        expect(page.locator("#stage[aria-busy=false]")).to_be_visible()

        server.sql("UPDATE django_session SET expire_date = '2000-01-01' RETURNING 1")
        expect(page.get_by_text("Your login has ended")).to_be_visible()
        if not opening.value.is_closed():
            opening.value.wait_for_event("close")
        page.get_by_role("link", name="Log in again").click()
        sign_in(page, issuer, [])
        expect(page.get_by_text("or you may not see it")).to_be_visible()
        assert "/session/run" in page.url
        assert api.get("/api/session/run").status_code == 401

        page.goto(server.run("login-link").stdout.strip())
        page.get_by_role("button", name="Log in").click()
        expect(page).to_have_url("/admin/")
        httpx.put(f"{issuer}/users/root", json={"email": "root@example.com", "email_verified": True})
        page.goto("/sso/connect")
        page.get_by_role("button", name="Continue").click()
        authorize(page, issuer, "root")
        expect(page.get_by_text("now uses single sign-on")).to_be_visible()
        assert page.goto("/admin/auth/user/").status == 200
    assert "Traceback" not in server.output
