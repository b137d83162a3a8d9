import pytest

from events_app.insight import review
from events_app.insight.failures import grouping
from runreel.schema.timestamps import DAY_MS, now_ms
from tests.people import tool


def failure(error, action=None, name="lookup", **fields):
    return tool("error", action, name, errorMsg=error, **fields)


def groups(person, **query):
    while review.catch_up(everything=True):
        pass
    return person.read("/api/failures", **query)["groups"]


def counts(person, **query):
    return {group["message"]: (group["count"], group["sessions"]) for group in groups(person, **query)}


def mark(person, group, state):
    return person.send("PATCH", f"/api/failures/{group['id']}", {"state": state})


@pytest.fixture
def news():
    told = []

    def note(group, session, seq, returned, **kwargs):
        told.append((group.message, session.external_id, seq, returned))

    grouping.appeared.connect(note)
    yield told
    grouping.appeared.disconnect(note)


def test_failures_of_one_tool_with_one_error_are_a_group(creator, news):
    yesterday, long_ago = now_ms() - DAY_MS, now_ms() - 50 * DAY_MS
    creator.record(failure("No order 1", timestamp=long_ago), failure("No order 2", timestamp=yesterday), session="a")
    session = creator.record(tool("success"), failure("No order 3"), failure("Denied"), session="b")
    creator.record(failure("No order 4"), failure("No order 5", name="refund"), session="b")
    largest, *others = groups(creator, days=3)
    assert [largest[name] for name in ("tool", "message", "count", "sessions")] == ["lookup", "No order <n>", 3, 2]
    assert largest["trend"] == [0, 1, 2]
    assert largest["firstSeen"] < largest["examples"][-1]["time"] < largest["lastSeen"]
    assert [each["error"] for each in largest["examples"]] == ["No order 4", "No order 3", "No order 2"]
    assert largest["examples"][0]["url"] == f"http://testserver/session/{session}?seq=4"
    assert {(group["tool"], group["message"]) for group in others} == {("lookup", "Denied"), ("refund", "No order <n>")}
    assert counts(creator, days=36_500, tool="lookup", q="ORDER") == {"No order <n>": (4, 2)}
    # The first group began with an old failure.
    assert news == [("Denied", "b", 3, False), ("No order <n>", "b", 5, False)]


def test_a_resolved_group_returns_only_with_a_later_failure(creator, news):
    creator.record(failure("Denied", timestamp=now_ms() - 5))
    assert mark(creator, groups(creator)[0], "resolved").json()["state"] == "resolved"
    creator.record(failure("Denied", timestamp=now_ms() - 60_000), session="old")
    assert [(group["state"], group["count"]) for group in groups(creator)] == [("resolved", 2)]
    creator.record(failure("Denied"), failure("Denied", "b"), session="new")
    [group] = groups(creator, state="returned")
    assert (group["state"], group["returned"]) == ("open", True)
    assert news == [("Denied", "run", 1, False), ("Denied", "new", 1, True)]
    assert mark(creator, group, "ignored").json()["returned"] is False
    creator.record(failure("Denied", "c"))
    assert [group["state"] for group in groups(creator)] == ["ignored"]
    assert len(news) == 2


def test_who_may_see_and_resolve(creator, teammate, viewer, outsider, anonymous):
    creator.record(failure("Denied"))
    outsider.record(failure("Denied"))
    [ours], [theirs] = groups(viewer), groups(outsider)
    assert ours["id"] != theirs["id"]
    assert ours["count"] == theirs["count"] == 1
    assert groups(outsider, project="ours") == []
    assert outsider.get(f"/api/failures/{ours['id']}").status_code == 404
    assert anonymous.get("/api/failures").status_code == 401
    people = (anonymous, outsider, viewer, teammate)
    assert [mark(person, ours, "resolved").status_code for person in people] == [401, 404, 403, 200]
    assert viewer.read(f"/api/failures/{ours['id']}")["state"] == "resolved"
    assert groups(outsider)[0]["state"] == "open"
