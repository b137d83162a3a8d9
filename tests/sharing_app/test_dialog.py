"""The share dialog's forms, sent as a browser without JavaScript sends them."""

import json
from datetime import timedelta
from html.parser import HTMLParser

import pytest
from django.utils import timezone

from events_app.api.frames import next_frame
from sharing_app.access import replay_of
from sharing_app.models import Draft, ShareLink
from tests.people import Link, chat, tool

PAGE = "/session/run/sharing"
SHARE = "/api/session/run/share"
PAST = "2020-01-01T00:00:00Z"


class Dialog(HTMLParser):
    """The page as it was when it was opened."""

    def __init__(self, person, response=None):
        super().__init__()
        self.person, self.forms, self.open_field = person, [], None
        self.response = response or person.browser.get(PAGE)
        self.text = " ".join(self.response.text.split())
        if self.response.resolver_match.url_name == "sharing":
            self.feed(self.response.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append({})
        elif tag in ("select", "textarea"):
            self.open_field = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.forms[-1][self.open_field] = attrs["value"]
        elif tag == "input" and "name" in attrs:
            if attrs["type"] not in ("checkbox", "radio"):
                self.forms[-1][attrs["name"]] = attrs.get("value", "")
            elif "checked" in attrs:
                self.forms[-1][attrs["name"]] = attrs.get("value", "on")

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.open_field:
            self.forms[-1][self.open_field], self.open_field = data.removeprefix("\n"), None

    def press(self, button, link="main", **typed):
        [form] = [form for form in self.forms if form.get("link") == str(link)]
        prefix = {"main": "", "new": "new-"}.get(link, f"link{link}-")
        sent = form | {prefix + name: value for name, value in typed.items()} | {button: link}
        return Dialog(self.person, self.person.browser.post(PAGE, sent, follow=True))


@pytest.fixture(autouse=True)
def session(creator):
    steps = (tool("success", name, arguments={"command": f"run-{name}"}) for name in "abc")
    return creator.record(chat("Launch Falcon"), *steps)


@pytest.fixture
def clip(creator):
    return creator.add_link(firstStep=2, lastStep=3).settings["id"]


def further_links(person):
    return person.read("/api/session/run/links")["links"]


def test_each_link_says_what_it_shows_and_hides_and_until_when(creator, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    creator.add_link(firstStep=2, lastStep=3, hiddenStrings=["Falcon"], expiresAt="2999-01-01T00:00:00Z")
    creator.share(hideSecrets=False, expiresAt=PAST)
    text = Dialog(creator).text
    for words in (
        *("Shows steps 2 to 3.", "Hides secrets and 1 listed string.", "Works until 2999-01-01 08:00 Asia/Shanghai."),
        *("Shows the whole session.", "Hides nothing.", "Expired on 2020-01-01 08:00 Asia/Shanghai."),
    ):
        assert words in text


def test_new_key_saves_the_form_too(creator, clip):
    old = creator.share()
    Dialog(creator).press("rotate", hide_terminal="on").press("rotate", clip, hide_files="on")
    assert creator.read(SHARE)["hideTerminal"] and further_links(creator)[0]["hideFiles"]
    assert old.page().status_code == 404


def test_a_form_sent_twice_acts_once_even_after_its_link_is_revoked(creator):
    dialog = Dialog(creator)
    dialog.press("add", "new", lifetime="24")
    assert "already saved" in dialog.press("add", "new", lifetime="24").text
    [link] = further_links(creator)
    Dialog(creator).press("revoke", link["id"])
    dialog.press("add", "new", lifetime="24")
    assert further_links(creator) == []
    Dialog(creator).press("add", "new", lifetime="24")
    assert len(further_links(creator)) == 1


def test_saving_settings_never_opens_the_whole_session(creator, clip):
    Dialog(creator).press("save", hide_terminal="on").press("rotate").press("save", clip, last_step="2")
    assert [creator.read(SHARE)[name] for name in ("hideTerminal", "url")] == [True, None]
    assert further_links(creator)[0]["lastStep"] == 2


def test_a_clip_becomes_the_whole_session_only_by_its_box(creator, clip):
    for emptied in ({"last_step": ""}, {"first_step": "", "last_step": ""}):
        assert "Enter a step, or tick" in Dialog(creator).press("save", clip, **emptied).text
    stale = Dialog(creator)
    creator.send("PATCH", f"/api/session/run/links/{clip}", {"lastStep": 2})
    refused = stale.press("save", clip, whole_session="on")
    assert (refused.response.status_code, further_links(creator)[0]["lastStep"]) == (409, 2)
    refused.press("save", clip)
    assert further_links(creator)[0]["firstStep"] is None


@pytest.mark.parametrize(("button", "typed"), [("revoke", {}), ("save", {"mode": "private"})])
def test_ending_the_main_link_leaves_the_others_and_stopping_ends_all(creator, clip, button, typed):
    main, other = creator.share(), Link(further_links(creator)[0])
    Dialog(creator).press(button, **typed)
    assert (main.page().status_code, other.page().status_code) == (404, 200)
    creator.browser.post(PAGE, {"stop": ""})
    assert (other.page().status_code, creator.read(SHARE)["mode"]) == (404, "private")


@pytest.mark.parametrize("mode", ["shared", "public"])
@pytest.mark.parametrize(
    "later", [{"mode": "private"}, {"expiresAt": PAST}, {"hideFiles": True}, {"hiddenStrings": ["Falcon"]}], ids=str
)
def test_a_stale_dialog_keeps_a_later_change(creator, mode, later):
    creator.share(mode=mode, expiresAt="2999-01-01T00:00:00Z")
    stale = Dialog(creator)
    expected = creator.send("PUT", SHARE, later).json() | {"hideImages": True}
    stale.press("save", hide_images="on")
    assert creator.read(SHARE) == expected


@pytest.mark.parametrize(
    ("later", "typed"),
    [
        ({"mode": "private"}, {"mode": "public"}),
        ({"expiresAt": PAST}, {"lifetime": "never"}),
        ({"hiddenStrings": ["Falcon"]}, {"hidden_strings": "Heron"}),
    ],
)
def test_a_true_conflict_is_shown_and_saves_nothing(creator, later, typed):
    creator.share(expiresAt="2999-01-01T00:00:00Z")
    stale = Dialog(creator)
    expected = creator.send("PUT", SHARE, later).json()
    refused = stale.press("rotate", hide_images="on", **typed)
    assert refused.response.status_code == 409 and "Since you opened this page" in refused.text
    assert creator.read(SHARE) == expected


def test_a_revoked_link_is_not_saved_back(creator, clip):
    stale = Dialog(creator)
    creator.share(mode="private")
    assert "has been revoked" in stale.press("save", clip, label="Again").text
    assert further_links(creator) == []


def test_an_expired_link_opens_only_with_a_new_expiry(creator):
    old = creator.share(expiresAt=PAST)
    assert "This link has expired" in Dialog(creator).press("save", hide_files="on").text
    assert "choose when it ends" in Dialog(creator).press("save", mode="public").text
    assert creator.read(SHARE)["expiresAt"] == PAST
    assert "new address" in Dialog(creator).press("save", lifetime="24").text
    assert (old.page().status_code, Link(creator.read(SHARE)).page().status_code) == (404, 200)


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"first_step": "3", "last_step": "2"}, "last_step", "cannot come before"),
        ({"first_step": "2", "last_step": "9"}, "last_step", "Choose steps from 1 to 3."),
        ({"first_step": "9"}, "first_step", "Choose steps from 1 to 3."),
        ({"first_step": "0"}, "first_step", "Choose steps from 1 to 3."),
        ({"first_step": "2-3"}, "first_step", "Enter a whole number."),
        ({"lifetime": "date"}, "expiry_date", "Enter the date and time"),
    ],
)
@pytest.mark.parametrize("button", ["add", "preview"])
def test_an_error_stands_by_its_field_and_the_form_is_kept(creator, button, typed, field, words):
    refused = Dialog(creator).press(button, "new", label="Kept", **typed)
    assert refused.response.status_code == 400
    assert words in refused.text.partition(f'id="id_new-{field}_error"')[2].partition("</ul>")[0]
    assert refused.forms[-1]["new-label"] == "Kept"
    assert creator.read(SHARE)["mode"] == "private"


@pytest.mark.parametrize(
    ("strings", "is_accepted"),
    [([" a "], False), ([" ab "], True), (["x" * 501], False), (["x" * 500] * 200, True), (["ab"] * 201, False)],
)
def test_the_form_and_the_api_accept_the_same_hidden_strings(creator, strings, is_accepted):
    Dialog(creator).press("save", hidden_strings="\r\n".join(strings))
    assert creator.read(SHARE)["hiddenStrings"] == [text.strip() for text in strings if is_accepted]
    assert creator.send("PUT", SHARE, {"hiddenStrings": strings}).status_code == (200 if is_accepted else 400)


def test_a_stored_string_that_is_too_short_does_not_block_a_save(creator):
    creator.share()
    ShareLink.objects.update(hidden_strings=["x"])
    Dialog(creator).press("save", hide_files="on")
    assert [creator.read(SHARE)[name] for name in ("hideFiles", "hiddenStrings")] == [True, ["x"]]


def test_a_date_in_the_past_is_refused(creator):
    link = creator.share()
    assert "has passed" in Dialog(creator).press("save", lifetime="date", expiry_date="2020-01-01T00:00").text
    assert (creator.read(SHARE)["expiresAt"], link.page().status_code) == (None, 200)


def test_a_preview_shows_unsaved_settings_to_members_only(creator, outsider, anonymous, session, committed):
    page = Dialog(creator).press("preview", "new", first_step="2", last_step="2", hidden_strings="run-b").response
    [(address, _)] = page.redirect_chain
    api = f"/api/share/{session}/replay?{address.partition('?')[2]}"
    assert "run-b" not in address + page.text + creator.browser.get(api).text
    assert [event["actionId"] for event in creator.browser.get(api).json()["events"]] == ["b"]
    assert [person.browser.get(api).status_code for person in (outsider, anonymous)] == [404, 404]
    assert not ShareLink.objects.exists()

    Draft.objects.update(created_at=timezone.now() - timedelta(days=2))
    assert creator.browser.get(api).status_code == 404
    with committed():
        creator.send("POST", "/api/session/run/scrub", {"text": "run-b"})
    assert not Draft.objects.exists()


@pytest.mark.parametrize("for_player", [False, True])
def test_a_frame_is_due_when_the_version_changes(creator, for_player):
    def frame():
        return next_frame(replay_of(ShareLink.objects.get()), 4, for_player)

    link = creator.share()
    before = frame()
    creator.share(hiddenStrings=["Falcon"])
    assert frame().state != before.state
    assert json.loads(before.text)["version"] != json.loads(frame().text)["version"]
    assert json.loads(frame().text)["version"] == link.get("player/index").json()["version"]
