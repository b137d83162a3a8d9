"""axe-core on each page, in both themes. Another page is another line of PAGES."""

from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from runreel.schema.timestamps import now_ms
from tests.browser.conftest import Run
from tests.browser.watching import PHONE, SEQ, tool, tour
from tests.events_app.alerts.receiver import Receiver
from tests.running import eventually

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
DRAWN = "#stage[aria-busy=false]"


class Page(NamedTuple):
    # May name a finished, public session's {id}, its offline {file}, and what `watched` makes.
    address: str
    # Is there once the page is complete.
    ready: str = "h1"
    click: str = ""
    signed_in: bool = True
    on_phone: bool = False


PAGES = {
    "player": Page(f"/session/{{id}}?seq={SEQ['failure']}", DRAWN),
    "rows after the playhead": Page("/session/{id}", f"{DRAWN} .row.future", click="button.turn >> nth=0"),
    "overview": Page("/session/{id}", "#overview[aria-busy=false]"),
    "findings": Page("/session/{id}?seq=1", "dialog .notes", click="#notes"),
    "comments": Page(f"/session/{{id}}/comments/{SEQ['failure']}", "textarea"),
    "scores": Page("/session/{id}?seq=1", "dialog .score", click=".scores button"),
    "share page": Page(f"/share/{{id}}?seq={SEQ['edit']}", DRAWN, signed_in=False, on_phone=True),
    "gallery": Page("/explore?q=linker", signed_in=False),
    "transcript": Page("/session/{id}?transcript="),
    "failure groups": Page("/admin/failures/", "#groups .rr-error"),
    "failure group": Page("{group}", "#examples a"),
    "versions": Page("/admin/?a=axe-1&b=axe-2", "#versions"),
    "alerts": Page("/admin/events_app/alert/", "#result_list"),
    "alert": Page("/admin/events_app/alert/{alert}/change/", "#secret"),
    "deliveries": Page("/admin/events_app/delivery/", "#result_list"),
    "delivery": Page("/admin/events_app/delivery/{delivery}/change/", ".rr-card"),
    "offline file": Page("{file}", "#overview[aria-busy=false]", signed_in=False, on_phone=True),
}


@pytest.fixture(scope="module")
def watched(server):
    """Two versions with scores, a failure group of theirs, and an alert with a delivery."""
    api = server.api
    for version in ("axe-1", "axe-2"):
        run = Run(api).post(tool("axe_desk", "error", errorMsg="No berth 12", timestamp=now_ms()))
        api.patch(f"/api/session/{run.id}", json={"version": version, "userId": "u-1"})
        run.post(
            *({"type": "score", "name": f"axe {value}", "value": value, "timestamp": now_ms()} for value in (1, "kind"))
        )
    with Receiver() as receiver:
        alert = api.post("/api/alerts", json={"on": "run_cost", "threshold": 1e6, "webhook": receiver.url}).json()["id"]
        delivery = api.post(f"/api/alerts/{alert}/test").json()["id"]
    groups = eventually(lambda: api.get("/api/failures?tool=axe_desk").json()["groups"])
    yield {"group": groups[0]["url"], "alert": alert, "delivery": delivery}
    api.delete(f"/api/alerts/{alert}")


@pytest.fixture(scope="module")
def places(server, watched, tmp_path_factory):
    run = Run(server.api).post(*tour().values(), {"type": "statusUpdate", "agentStatus": "stopped"})
    run.api.post(f"/api/session/{run.id}/comments", json={"seq": SEQ["failure"], "text": "It begins here"})
    run.api.post(f"/api/session/{run.id}/scores", json={"name": "fit", "value": 0.5, "comment": "Half", "seq": 1})
    run.share(mode="public", includeComments=True)
    file = tmp_path_factory.mktemp("offline") / "run.html"
    file.write_bytes(run.api.get(f"/api/session/{run.id}/export?format=html").content)
    yield {"id": run.id, "file": file.as_uri(), **watched}
    # Other tests count what the gallery holds.
    run.share(mode="private")


@pytest.mark.parametrize("name", PAGES)
def test_axe_finds_nothing(open_page, places, name):
    address, ready, click, signed_in, on_phone = PAGES[name]
    page = open_page(signed_in, reduced_motion="reduce", **PHONE if on_phone else {})
    page.goto(address.format(**places))
    if click:
        page.locator(click).click()
    expect(page.locator(ready).first).to_be_visible()
    page.evaluate(AXE.read_text())
    found = []
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        violations = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
        found += [(theme, rule["id"], node["html"]) for rule in violations for node in rule["nodes"]]
    assert found == []
