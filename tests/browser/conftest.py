import os
import re
import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.watching import log_in
from tests.running import missing_service

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def chromium_path():
    # The headless shell opens a page with less than half the work.
    installed = map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))
    path = os.environ.get("CHROMIUM") or next(filter(None, installed), None)
    if not path:
        missing_service("Chromium is not on the PATH or in CHROMIUM")
    return path


# Playwright keeps an event loop running while it is open, which Django's tests must not meet.
@pytest.fixture(scope="module")
def chromium(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium_path, args=["--disable-background-networking", "--disable-quic"]
        )


@pytest.fixture(scope="module")
def login(chromium, server):
    context = chromium.new_context(base_url=server.url)
    log_in(context.new_page())
    yield context.storage_state()
    context.close()


@pytest.fixture
def open_page(chromium, server, login):
    """Opens pages that must end with no console error, no dialog and no request to another host."""
    contexts, problems = [], []

    def guard(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    def open_page(signed_in=True, **options):
        defaults = {"base_url": server.url, "viewport": {"width": 1280, "height": 800}, "locale": "en"}
        contexts.append(chromium.new_context(storage_state=login if signed_in else None, **defaults | options))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        contexts[-1].route(re.compile(r"^(?!http://127\.0\.0\.1:|file:)"), guard)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(f"dialog {dialog.message}"), dialog.dismiss()))
        page.problems = problems
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(open_page):
    return open_page()


class Run:
    """A new session on the shared server. Its events are 100 ms apart unless they say otherwise."""

    def __init__(self, api):
        self.api, self.id, self.time, self.last_seq = api, str(uuid.uuid4()), 1_750_000_000_000, 0
        self.url = f"/session/{self.id}"

    def post(self, *events):
        for event in events:
            self.time += 100
            event.setdefault("timestamp", self.time)
        reply = self.api.post("/api/events", json=[{"sessionId": self.id, **event} for event in events]).json()
        assert reply["rejected"] == []
        self.last_seq = reply["sessions"][0]["lastSeq"]
        return self

    def share(self, **settings):
        return self.api.put(f"/api/session/{self.id}/share", json={"mode": "shared", **settings}).json()["url"]


@pytest.fixture
def run(server):
    return Run(server.api)
