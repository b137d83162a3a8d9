import re

import pytest

from events_app.api.frames import next_frame
from events_app.reading.replay import Replay
from sessions_app.models import Session
from tests.people import tool

PAGE = "/session/run/comments/1"


@pytest.fixture(autouse=True)
def recorded(creator):
    creator.record(tool("success", "a"), tool("success", "b"))


def saved(person):
    return person.read("/api/session/run/comments")["comments"]


def deletable(person):
    return re.findall(r'name="delete" value="\d+">([^<]+)', person.browser.get(PAGE).text)


def test_a_form_sent_twice_is_saved_once_but_the_same_words_can_be_said_again(creator, teammate):
    for person in (creator, teammate, creator):
        page = person.browser.post(PAGE, {"text": "Again", "after": 0})
    assert [comment["author"] for comment in saved(creator)] == ["creator", "teammate"]
    creator.browser.post(PAGE, {"text": "Again", "after": page.context["latest"]})
    assert len(saved(creator)) == 3


def test_delete_is_offered_only_to_those_who_may(creator, teammate):
    for person in (creator, teammate):
        person.browser.post(PAGE, {"text": "Mine"})
    assert deletable(teammate) == ["Delete"]
    assert deletable(creator) == ["Delete", "Delete as owner"]
    creators, teammates = (comment["id"] for comment in saved(creator))
    refusal = teammate.browser.post(PAGE, {"delete": creators})
    assert (refusal.status_code, "Only its author" in refusal.text) == (400, True)
    assert [teammate.browser.post(PAGE, {"delete": teammates}).status_code for _ in range(2)] == [200, 200]


def test_a_blank_comment_is_refused_and_line_breaks_count_as_the_browser_counts_them(creator):
    refusal = creator.browser.post(PAGE, {"text": " \r\n"})
    assert (refusal.status_code, "Write something" in refusal.text) == (400, True)
    assert creator.browser.post(PAGE, {"text": "a\r\n" * 5000}).status_code == 200


def test_a_viewer_learns_only_of_the_comments_that_it_may_see(creator):
    links = [creator.share(), *(creator.add_link(includeComments=True, lastStep=last) for last in (1, 2))]

    def states():
        member = next_frame(Replay(Session.objects.get()), 2, for_player=True).state
        return [member, *(link.get("player/index").json()["comments"] for link in links)]

    before = states()
    creator.send("POST", "/api/session/run/comments", {"seq": 2, "text": "On the second"})
    assert [old != new for old, new in zip(before, states(), strict=True)] == [True, False, False, True]
