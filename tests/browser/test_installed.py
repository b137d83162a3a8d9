"""A first run from nothing. CI also runs this against the built wheel, in a clean environment."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.watching import log_in
from tests.running import CORPUS


@pytest.mark.slow
def test_serve_is_styled_and_an_imported_link_plays(own_server, open_page, tmp_path):
    server = own_server().start()
    page = open_page(signed_in=False, base_url=server.url, locale="zh-CN")
    log_in(page)
    page.goto("/admin/sessions_app/session/")
    expect(page.locator("#first-event")).to_have_css("background-color", "rgb(14, 16, 22)")

    log = CORPUS / "claude-code" / "v2.1.132-tool-errors.jsonl"
    if not log.exists():
        log = tmp_path / "run.jsonl"
        lines = [{"type": "run_started", "task": "List"}, {"type": "tool_result", "tool": "Bash", "result": "a.txt"}]
        log.write_text("\n".join(map(json.dumps, lines)))
    link = re.search(r"http://\S+", server.run("import", log).stdout)[0]
    page.goto(link + "?replay=1")
    expect(page.locator("#play")).to_have_css("border-radius", "50%")
    expect(page.locator(".xterm-rows")).to_be_visible(timeout=30_000)
    expect(page.get_by_role("button", name="分享")).to_be_visible()
