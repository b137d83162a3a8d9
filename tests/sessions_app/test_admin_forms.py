"""The admin's forms do a thing once, say that they did, and refuse in plain words."""

import random
import re
from datetime import datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from events_app.search import index
from sessions_app.admin.tag_text import join_tags, split_tags
from sessions_app.models import ApiKey, Session
from tests.people import Person, chat
from tests.sessions_app.admin_pages import SESSIONS, Tab

KEYS, SEARCH = "/admin/sessions_app/apikey/", f"{SESSIONS}search/"
NEW_KEY = f"{KEYS}add/"


def key_form(person, **more):
    return Tab(person.browser, NEW_KEY).values | {"name": "new", "project": person.project.pk} | more


def said(response):
    return [str(message) for message in response.context["messages"]]


def test_a_form_that_is_sent_again_makes_no_second_key(creator):
    form = key_form(creator)
    [key] = re.findall(r'id="key">(.*?)<', creator.browser.post(NEW_KEY, form).text)
    again = creator.browser.post(NEW_KEY, form, follow=True)
    assert f"already made the key {key.partition('.')[0]}…" in said(again)[0]
    assert (key in again.text, ApiKey.objects.filter(name="new").count()) == (False, 1)
    assert "Copy your key now" in creator.browser.post(NEW_KEY, key_form(creator)).text


@pytest.mark.parametrize(
    ("day", "reply"), [("2020-01-01", "has passed"), ("9999-12-31", "before 9999"), ("2999-01-01", "Copy your key")]
)
@pytest.mark.slow
def test_an_expiry_must_lie_ahead(creator, day, reply):
    assert reply in creator.browser.post(NEW_KEY, key_form(creator, expiry_date_0=day, expiry_date_1="23:59")).text


@pytest.mark.slow
def test_a_key_is_found_as_it_is_shown(creator, teammate):
    shown = teammate.key.partition(".")[0]
    for text in (f"{shown}…", f" {shown}... ", shown, shown[:-2], shown[3:], teammate.key, "teamm"):
        assert [key.name for key in creator.browser.get(KEYS, {"q": text}).context["cl"].result_list] == ["teammate"]
    assert not teammate.browser.get(KEYS, {"q": creator.key}).context["cl"].result_list


@pytest.mark.slow
def test_saving_and_every_action_say_what_they_did(creator):
    session = creator.record(chat("hello"))
    page = Tab(creator.browser, f"{SESSIONS}{session}/change/")
    for edits, words in (({}, "Nothing was changed"), ({"pinned": "on"}, "were saved")):
        assert words in said(creator.browser.post(page.url, page.values | edits, follow=True))[0]
    creator.share()
    link, links = Session.objects.get().links.get().pk, "/admin/sharing_app/sharelink/"
    for url, action, pk, words in (
        (SESSIONS, "pin", session, "Sessions pinned: 1."),
        (SESSIONS, "unpin", session, "Sessions unpinned: 1."),
        (links, "rotate", link, "Links given new keys: 1."),
        (links, "revoke", link, "Links revoked: 1."),
        (KEYS, "revoke", ApiKey.objects.get().pk, "Keys revoked: 1."),
    ):
        assert said(creator.browser.post(url, {"action": action, "_selected_action": pk}, follow=True)) == [words]


def test_a_long_tag_is_refused_and_not_cut(creator):
    page = Tab(creator.browser, f"{SESSIONS}{creator.record(chat('hello'))}/change/")
    assert not page.save(tags="x" * 65)
    assert "of up to 64 characters" in page.text


def test_a_key_given_only_a_day_lasts_to_its_end(creator, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    creator.browser.post(NEW_KEY, key_form(creator, expiry_date_0="2999-01-01"))
    assert ApiKey.objects.get(name="new").expiry_date.isoformat() == "2999-01-01T14:59:59+00:00"
    assert "valid date" in creator.browser.post(NEW_KEY, key_form(creator, expiry_date_1="10:00")).text


def test_adding_a_tag_leaves_the_others_whole(creator):
    url = f"{SESSIONS}{creator.record(chat('hello'))}/change/"
    Session.objects.update(tags=["v2,beta", '5" disk'])
    page = Tab(creator.browser, url)
    assert page.save(tags=page.values["tags"] + ", 甲，乙")
    assert Session.objects.get().tags == ["v2,beta", '5" disk', "甲", "乙"]
    chance = random.Random(1)
    for _ in range(2000):
        tags = ["".join(chance.choices('a ,，"', k=chance.randint(1, 5))) for _ in range(3)]
        assert split_tags(join_tags(tags)) == tags


def test_a_form_from_before_another_login_leads_back_to_its_page(creator):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(creator.user)
    for referer, page in ((f"http://testserver{KEYS}", f"http://testserver{KEYS}"), ("http://other.test/", NEW_KEY)):
        reply = browser.post(NEW_KEY, key_form(creator), headers={"Referer": referer})
        assert (reply.status_code, f'href="{page}">Open the page again' in reply.text) == (403, True)


def test_a_viewer_is_not_told_to_record(creator):
    for role, is_told in (("member", True), ("viewer", False)):
        creator.project.memberships.update(role=role)
        assert ["Make an API key" in creator.browser.get(url).text for url in ("/admin/", SESSIONS)] == [is_told] * 2


def test_an_empty_list_blames_filters_only_if_there_are_some(creator):
    links = "/admin/sharing_app/sharelink/"
    assert "There is nothing here yet" in creator.browser.get(links).text
    assert "Nothing meets these filters" in creator.browser.get(KEYS, {"q": "no such key"}).text


@pytest.mark.parametrize(
    ("zone", "day", "start", "end"),
    [
        ("Asia/Kolkata", "2024-05-01", "2024-04-30T18:30", "2024-05-01T18:29"),
        # A day of 25 hours, whose midnight comes twice.
        ("America/Havana", "2024-11-03", "2024-11-03T04:00", "2024-11-04T04:59"),
    ],
)
def test_a_search_takes_and_shows_the_days_of_its_viewer(creator, zone, day, start, end):
    first, last = (datetime.fromisoformat(f"{time}Z") for time in (start, end))
    times = {"before": first - timedelta(minutes=1), "first": first, "last": last, "after": last + timedelta(minutes=1)}
    for name, time in times.items():
        creator.record(chat(name, timestamp=time.isoformat()), session=name)
    creator.browser.cookies["runreel_zone"] = zone
    page = creator.browser.get(SEARCH, {"since": day, "until": day})
    assert [str(hit.snippet) for hit, _ in page.context["hits"]] == ["last", "first"]
    assert all(text in page.text for text in (f"{day} 00:00", f"{day} 23:59", f"in {zone} time"))


def test_a_search_with_only_filters_lists_the_sessions_that_meet_them(creator, outsider):
    for name, time in (("old", "2020-05-01T23:59:59Z"), ("new", "2024-05-01T00:00:00Z")):
        creator.record(chat(name, timestamp=time), session=name)
    outsider.record(chat("theirs"))

    def found(**query):
        return [str(hit.snippet) for hit, _ in creator.browser.get(SEARCH, query).context["hits"]]

    assert found(project="ours") == found(status="running") == found(until="9999-12-31") == ["new", "old"]
    assert (found(until="2020-05-01"), found(since="2020-05-02"), found(tag="none")) == (["old"], ["new"], [])
    first = creator.read("/api/search", project="ours", limit=1)
    assert [hit["snippet"] for hit in first["results"] + creator.read(first["next"])["results"]] == ["new", "old"]
    assert "first day is after" in creator.browser.get(SEARCH, {"since": "2024-01-02", "until": "2024-01-01"}).text


@pytest.mark.filterwarnings("ignore:.*received a naive datetime")
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
@pytest.mark.slow
def test_the_ends_of_the_calendar_break_nothing(creator, settings, zone):
    settings.TIME_ZONE = zone
    creator.record(chat("hello"))
    assert creator.browser.get(SEARCH, {"since": "0001-01-01", "until": "9999-12-31"}).context["hits"]
    for time in ("0001-01-01", "9999-12-31T23:59:59"):
        for url in (f"{SEARCH}?until=", "/api/search?since=", "/api/sessions?until=", f"{SESSIONS}?created_at__gte="):
            assert creator.browser.get(url + time).status_code < 500


def test_a_hit_says_in_words_where_it_is_from(creator):
    others = [{"type": kind, "sender": "assistant", "content": "heron"} for kind in ("explanation", "terminalUpdate")]
    creator.record(chat("heron", sender="user"), *others)
    while index.catch_up():
        pass
    page = creator.browser.get(SEARCH, {"q": "heron"}).text
    assert re.findall(r'"rr-badge">(.*?)<', page) == ["Terminal", "Thinking", "User"]


def test_a_choice_of_project_sends_its_exact_name(db):
    person = Person("someone", "two  spaces")
    for url in (SEARCH, f"{SESSIONS}upload/"):
        assert '<option value="two  spaces"' in person.browser.get(url).text


def test_an_upload_to_a_project_that_is_gone_stays_on_its_page(creator):
    form = {"project": "former name", "logs": SimpleUploadedFile("run.jsonl", b"{}")}
    assert "renamed or deleted" in creator.browser.post(f"{SESSIONS}upload/", form).text


def test_someone_in_no_project_is_told_how_to_get_one(db):
    browser = Client()
    browser.force_login(User.objects.create_user("newcomer"))
    for url in ("/admin/", SESSIONS, NEW_KEY, f"{SESSIONS}upload/"):
        page = browser.get(url).text
        assert "You have no project to record in" in page


@pytest.mark.slow
def test_a_refused_delete_is_explained_also_after_its_confirmation(creator, teammate):
    session = creator.record(chat("hello"))
    for confirmed in ({}, {"post": "yes"}):
        page = teammate.browser.post(SESSIONS, {"action": "delete_selected", "_selected_action": session} | confirmed)
        assert ("Only whoever recorded" in page.text, "Cannot delete" in page.text) == (True, False)
    assert "does not allow this" in teammate.browser.get(f"{SESSIONS}{session}/delete/").text
    assert Session.objects.exists()
