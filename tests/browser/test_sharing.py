from playwright.sync_api import expect

from tests.browser.watching import SEQ, at, log_in, say, terminal_lines, tour


def test_from_the_admin_to_a_signed_out_viewer(open_page, run):
    run.post(say(f"Run {run.id}", "user"), *tour().values())
    page = open_page(signed_in=False)
    log_in(page)
    page.get_by_role("link", name="Sessions").first.click()
    page.locator("tr", has_text=run.id).get_by_text("Replay").click()
    at(page, run.last_seq)
    page.keyboard.press("Home")
    page.get_by_label("Play", exact=True).click()
    expect(page.locator("#timeline")).not_to_contain_text("It builds now")
    expect(page.locator("#timeline")).to_contain_text("make all")
    page.locator(".chip", has_text="build.py").click()
    expect(page.locator("#panel .added")).to_be_visible()
    page.keyboard.press("End")
    run.post(say("One more thing"))
    expect(page.locator("#timeline")).to_contain_text("One more thing")

    page.goto(f"/admin/sessions_app/session/{run.id}/change/")
    page.get_by_label("Shared").check()
    page.get_by_label("Hide terminal").check()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")

    guest = open_page(signed_in=False)
    guest.goto(link)
    expect(guest.locator("#timeline")).to_contain_text("One more thing")
    guest.locator(".chip", has_text="Bash").click()
    expect(guest.locator("#panel")).to_contain_text("link hide this")
    assert "make all" not in guest.content()


def test_a_clip_made_in_the_dialog_plays_until_it_is_revoked(open_page, page, run):
    page.goto(run.post(*tour().values()).url)
    page.get_by_role("button", name="Share").click()
    page.get_by_text("Add a link or a clip").click()
    page.get_by_label("Label").fill("For the forum")
    page.get_by_label("From step").fill("2")
    page.get_by_label("To step").fill("3")
    page.get_by_role("button", name="Add link").click()
    link = page.get_by_role("textbox", name="For the forum").input_value()

    guest = open_page(signed_in=False)
    guest.goto(link + "&replay=1")
    expect(guest.locator("#timeline .what b")).to_have_text(["Web search", "Image search"])
    expect(guest.locator("#facts")).to_contain_text("2 steps")
    expect(guest.locator("#panel img")).to_have_js_property("naturalWidth", 480)
    expect(guest.locator("#stage[aria-busy=false]")).to_be_visible()
    page.get_by_role("button", name="Revoke").click()
    expect(guest.locator("#problem")).to_contain_text("no longer have access")
    expect(guest.locator("#timeline")).to_be_hidden()


def test_a_private_session_can_be_viewed_as_its_recipient(page, run):
    run.post(*tour().values()).share(mode="private", hideFiles=True)
    page.goto(f"{run.url}/sharing")
    with page.expect_popup() as preview:
        page.get_by_role("button", name="View as the recipient").click()
    expect(preview.value.locator("#timeline .step", has_text="Edit")).to_contain_text("Hidden by this link")


def test_only_share_pages_can_be_framed(page, run, server, tmp_path):
    link = run.post(say("Framed")).share()
    host = tmp_path / "host.html"
    host.write_text(f'<iframe width=900 height=600 src="{link}"></iframe><iframe src="{server.url}/explore"></iframe>')
    page.goto(host.as_uri())
    expect(page.frame_locator("iframe >> nth=0").locator("#timeline")).to_contain_text("Framed")
    assert "frame-ancestors" in page.problems.pop()


def test_the_gallery_opens_a_hit_at_its_step(open_page, run):
    run.post(*tour().values(), say(f"zebra{run.id[:8]}"), say("The end")).share(mode="public")
    guest = open_page(signed_in=False)
    guest.goto("/explore")
    guest.get_by_role("searchbox").fill(f"zebra{run.id[:8]}")
    guest.keyboard.press("Enter")
    guest.locator("mark").click()
    at(guest, run.last_seq - 1)


def test_the_html_export_plays_offline(open_page, run, server, tmp_path):
    run.post(*tour().values()).share(hideFiles=True)
    file = tmp_path / "export.html"
    file.write_bytes(server.api.get(f"/api/session/{run.id}/export?format=html").content)
    page = open_page(signed_in=False, offline=True)
    page.goto(file.as_uri() + "?overview=0")
    at(page, run.last_seq)
    page.locator(".chip", has_text="Bash").click()
    at(page, SEQ["failure"])
    assert terminal_lines(page)[:2] == ["compiling", "[####] 100%"]
    page.keyboard.press("/")
    page.keyboard.type("favicon\n")
    at(page, SEQ["browser"])
    expect(page.locator(".browser img")).to_have_js_property("naturalWidth", 900)
    assert "main.o" not in file.read_text()


def test_a_new_key_is_shown_once_and_works(page, server):
    page.goto("/admin/sessions_app/apikey/add/")
    page.get_by_label("Name").fill("From the admin")
    page.get_by_role("button", name="Save", exact=True).click()
    key = page.locator("#key").inner_text()
    assert server.client(key).get("/api/sessions").status_code == 200
    page.goto("/admin/sessions_app/apikey/")
    assert key not in page.content()


def test_the_api_reference_is_served_locally(page):
    page.goto("/api/docs")
    expect(page.locator("[data-path='/api/events']")).to_be_visible()
