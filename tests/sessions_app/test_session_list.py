"""The list says whose run each is, by which agent and with which model, and can be narrowed to any of them."""

import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from events_app.maintenance.rebuild import rebuild
from events_app.maintenance.scrub import scrub
from sessions_app.admin import session_filters
from sessions_app.models import Session
from tests.people import chat
from tests.sessions_app.admin_pages import SESSIONS

ODD = 'a  "b", 模型\\'


def call(model, **usage):
    return {"type": "llmCall", "model": model, "usage": usage}


def describe(person, session, **fields):
    assert person.send("POST", "/api/sessions", {"sessionId": session, **fields}).status_code < 300


def listed(person, **query):
    return [row.external_id for row in person.browser.get(SESSIONS, query).context["cl"].result_list]


def offered(person, facet):
    [options] = re.findall(rf'name="{facet}">(.*?)</select>', person.browser.get(SESSIONS).text, re.DOTALL)
    return [unescape(value) for value in re.findall(r'value="([^"]+)"', options)]


@pytest.fixture
def runs(creator, teammate, outsider):
    creator.record(call("small"), call("large"), call("large"), session="a")
    describe(creator, "a", metadata={"format": "Claude Code"}, tags=["nightly"])
    teammate.record(call(ODD), call("small-2"), session="b")
    describe(teammate, "b", metadata={"format": "ATIF", "agent": ODD}, tags=[ODD, "7"])
    outsider.record(call("theirs"), session="c")
    describe(outsider, "c", metadata={"agent": "theirs"}, tags=["theirs"])


@pytest.mark.parametrize(
    ("facet", "sessions"),
    [
        ("creator", {"creator": "a", "teammate": "b"}),
        ("agent", {ODD: "b", "Claude Code": "a"}),
        ("model", {ODD: "b", "large": "a", "small": "a", "small-2": "b"}),
        ("tag", {"7": "b", ODD: "b", "nightly": "a"}),
    ],
)
def test_a_filter_offers_ones_own_values_and_is_the_same_in_the_api(creator, runs, facet, sessions):
    assert offered(creator, facet) == list(sessions)
    for value, session in sessions.items():
        replies = creator.read("/api/sessions", **{facet: value})["sessions"]
        replies += creator.read("/api/search", **{facet: value})["results"]
        assert [reply["externalId"] for reply in replies] == [session, session]
    assert listed(creator, **{facet: value}) == [session]


def test_a_row_links_to_its_values_at_no_cost_in_queries(creator, runs):
    with CaptureQueriesContext(connection) as one:
        page = creator.browser.get(SESSIONS, {"tag": "nightly"}).text
    links = ["creator=creator", "agent=Claude+Code", "model=large", "model=small", "tag=nightly"]
    assert re.findall(r'class="rr-facet" href="\?(.*?)"', page) == links
    count = len(one)
    with CaptureQueriesContext(connection) as both:
        creator.browser.get(SESSIONS)
    assert len(both) == count


@pytest.mark.slow
def test_every_tag_is_offered_until_there_are_too_many_to_list(creator, monkeypatch):
    for name in "ab":
        describe(creator, name, tags=[f"{name}{number}" for number in range(50)])
    assert len(offered(creator, "tag")) == 100
    monkeypatch.setattr(session_filters, "MOST_CHOICES", 99)
    assert (
        '<input class="rr-input" id="filter-tag" name="tag" value="b9"'
        in creator.browser.get(f"{SESSIONS}?tag=b9").text
    )


@pytest.mark.slow
def test_tokens_sort_by_their_sum(creator):
    creator.record(call("m", inputTokens=1, outputTokens=900), session="most")
    creator.record(call("m", inputTokens=500), session="input")
    creator.record(chat("hello"), session="none")
    creator.record(call("m", outputTokens=600), session="output")
    column = creator.browser.get(SESSIONS).context["cl"].list_display.index("tokens")
    assert listed(creator, o=f"-{column}") == ["most", "output", "input", "none"]


@pytest.mark.slow
def test_the_id_in_a_sessions_address_finds_it(creator, runs):
    ids = dict(Session.objects.values_list("external_id", "pk"))
    assert (listed(creator, q=ids["a"]), listed(creator, q=ids["c"])) == (["a"], [])


def test_the_agent_and_the_models_follow_the_log(creator):
    def derived():
        return Session.objects.values_list("traced_agent", "calls_by_model").get()

    span = {"type": "span", "span": {"name": "run"}}
    creator.record(call("first") | {"id": "1"}, call("zebra-1"), span | {"resource": {"service.name": "shop"}})
    assert derived() == ("shop", {"first": 1, "zebra-1": 1})
    creator.record(call("revised") | {"id": "1"}, span | {"span": {"agent": "zebra-2"}})
    expected = ("zebra-2", {"revised": 1, "zebra-1": 1})
    assert derived() == expected
    rebuild(Session.objects.get())
    assert derived() == expected
    scrub(Session.objects.get(), "zebra")
    assert "zebra" not in str(derived())
