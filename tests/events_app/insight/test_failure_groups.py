from datetime import timedelta

import pytest
from django.utils import timezone

from events_app.insight import review
from events_app.insight.failures import grouping, reading
from events_app.maintenance.rebuild import rebuild
from events_app.models import Failure, FailureGroup
from runreel.analysis.error_patterns import digest_of
from runreel.schema.timestamps import DAY_MS, now_ms
from sessions_app import retention, sessions
from sessions_app.models import Project, Session
from sessions_app.writing import write_transaction
from tests.people import chunk, tool


def failure(error, action=None, name="lookup", **fields):
    return tool("error", action, name, errorMsg=error, **fields)


def groups(person, **query):
    while review.catch_up(everything=True):
        pass
    return person.read("/api/failures", **query)["groups"]


def counts(person, **query):
    return {group["message"]: (group["count"], group["sessions"]) for group in groups(person, **query)}


def mark(person, group, state, **fields):
    return person.send("PATCH", f"/api/failures/{group['id']}", {"state": state, **fields})


def press(person, group, state):
    """A button on a page that was drawn when the group was as given."""
    form = {"group": group["id"], "revision": group["revision"], "state": state}
    return person.browser.post("/admin/failures/", form, follow=True)


def states(person):
    return {group["message"]: group["state"] for group in groups(person)}


def all_that_is_stored():
    return repr([list(table.objects.values_list()) for table in (Failure, FailureGroup)])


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
    ordered = [groups(creator, order=order)[0]["id"] == largest["id"] for order in ("count", "sessions")]
    assert (ordered, groups(creator, order="lastSeen")[-1]["message"]) == ([True, True], "Denied")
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
    assert [press(person, ours, "ignored").status_code for person in (outsider, viewer)] == [404, 403]
    for page in ("/admin/failures/", f"/admin/failures/{ours['id']}/"):
        shown = [person.browser.get(page, {"state": "resolved"}).text for person in people]
        assert ["Denied" in text for text in shown] == [False, False, True, True]
        assert ["Reopen" in text for text in shown] == [False, False, False, True]


def test_a_stale_page_or_client_undoes_nothing(creator, teammate):
    creator.record(failure("Denied"))
    [stale] = groups(creator)
    assert "Resolved." in press(teammate, stale, "resolved").text
    assert "Resolved." in press(teammate, stale, "resolved").text
    assert "has changed since" in press(creator, stale, "ignored").text
    assert mark(creator, stale, "ignored", revision=stale["revision"]).status_code == 409
    creator.record(failure("Denied", "b"))
    [returned] = groups(creator)
    # It is open again, as the stale page shows it, but that page has not shown that it returned.
    assert "has changed since" in press(creator, stale, "resolved").text
    assert groups(creator) == [returned]
    assert mark(creator, returned, "resolved", revision=returned["revision"]).json()["state"] == "resolved"
    assert press(creator, returned, "gone").status_code == 400


def test_filters_narrow_the_api_the_pages_and_the_dashboard(creator):
    for name, error in (("1", "No <b>order</b> 1"), ("2", "No <b>order</b> 2"), ("3", "Denied")):
        creator.record(failure(error), session=name)
        creator.send(
            "PATCH", f"/api/session/{name}", {"userId": f"u{name}", "version": name, "environment": f"e{name}"}
        )
    largest = groups(creator)[0]
    assert sorted(largest["versions"]) == ["1", "2"]
    for query in ({"userId": "u2"}, {"version": "2"}, {"environment": "e2"}):
        assert counts(creator, **query) == {"No <b>order</b> <n>": (1, 1)}
        for page in ("/admin/", "/admin/failures/", largest["url"]):
            text = creator.browser.get(page, query).text
            assert "No &lt;b&gt;order&lt;/b&gt; &lt;n&gt;" in text
            assert not any(other in text for other in ("Denied", "&gt; 1<", "<b>order"))
    assert creator.get("/api/failures?days=0").status_code == 400
    text = creator.browser.get("/admin/failures/?days=soon&page=99&q=denied").text
    assert "days: A valid integer" in text
    assert "Denied" in text


def test_a_groups_page_counts_the_failures_of_runs_with_no_version(creator):
    creator.record(failure("Denied"), failure("Denied", "b"), session="plain")
    creator.record(failure("Denied"))
    creator.send("PATCH", "/api/session/run", {"version": "2"})
    page = creator.browser.get(groups(creator)[0]["url"])
    assert page.context["spreads"][0][1:] == ([("2", 1)], 1, 2)
    assert page.text.count("Not given") == 1


def test_a_running_session_s_failures_follow_its_log(creator):
    creator.record(tool("start"), tool("error", result={"exitCode": 1}), failure("Denied", "b", id="denial"))
    assert counts(creator) == {"Exit code 1": (1, 1), "Denied": (1, 1)}
    creator.record(chunk("working\n" * 20_000), chunk("KeyError: 'price'\n"), {"type": "retraction", "ids": ["denial"]})
    assert counts(creator) == {"KeyError: 'price'": (1, 1)}
    assert "Denied" not in all_that_is_stored()


def test_states_survive_a_rebuild_even_if_the_rules_have_changed(creator, news, monkeypatch):
    creator.record(failure("Denied"), failure("Broken", "b"))
    creator.record(failure("Denied"), session="other")
    denied, broken = groups(creator)
    mark(creator, denied, "resolved")
    mark(creator, broken, "ignored")
    before = groups(creator)
    for session in Session.objects.all():
        rebuild(session)
    assert groups(creator) == before
    monkeypatch.setattr(reading, "pattern_of", str.upper)
    for session in Session.objects.all():
        rebuild(session)
    assert states(creator) == {"DENIED": "resolved", "BROKEN": "ignored"}
    assert FailureGroup.objects.count() == len(news) == 2


def test_a_scrub_leaves_neither_words_nor_digest_and_keeps_the_state(creator, news):
    creator.record(failure("Wrong word swordfish"), failure("No file /swordfish/a", "b"), failure("Denied", "c"))
    creator.record(failure("No file /tmp/b"), session="other")
    for group in groups(creator):
        mark(creator, group, "resolved")
    assert creator.send("POST", "/api/session/run/scrub", {"text": "swordfish"}).status_code == 200
    # Before the next review, and after it.
    for _ in range(2):
        assert "swordfish" not in all_that_is_stored()
        assert str(digest_of("lookup", "Wrong word swordfish")) not in all_that_is_stored()
        assert list(states(creator).values()) == ["resolved"] * 3
    assert FailureGroup.objects.count() == len(news) == 3


@pytest.mark.parametrize("by_retention", [False, True])
def test_a_deleted_session_leaves_no_words_and_its_resolved_group_can_return(creator, by_retention):
    creator.record(failure("Wrong word swordfish"), failure("No file /swordfish/a", "b"), failure("Denied", "c"))
    creator.record(failure("No file /tmp/b"), session="other")
    [gone] = groups(creator, q="Wrong")
    mark(creator, gone, "resolved")
    if by_retention:
        Project.objects.update(retention_days=1)
        Session.objects.filter(external_id="run").update(updated_at=timezone.now() - timedelta(days=2))
        retention.prune()
    else:
        creator.delete("/api/session/run")
    assert not any(word in all_that_is_stored() for word in ("swordfish", "Denied", str(digest_of("lookup", "Denied"))))
    assert counts(creator) == {"No file <path>": (1, 1)}
    assert creator.get(f"/api/failures/{gone['id']}").status_code == 404
    FailureGroup.objects.exclude(emptied_at=None).update(emptied_at=timezone.now() - timedelta(days=1))
    grouping.forget_empty_groups()
    assert FailureGroup.objects.count() == 2
    creator.record(failure("Wrong word swordfish"), session="later")
    assert [group["id"] for group in groups(creator, state="returned")] == [gone["id"]]


def test_a_merge_moves_failures_and_is_no_news(creator, news):
    failed = failure("Denied", timestamp=now_ms() - 1000)
    creator.record(failed, session="source")
    mark(creator, groups(creator)[0], "resolved")
    # As both kinds of merge do it: copy the events, and then take over the rest.
    target = creator.record(failed, session="target")
    with write_transaction():
        sessions.absorb(Session.objects.get(pk=target), Session.objects.get(external_id="source"))
    [group] = groups(creator)
    assert (group["state"], group["count"], group["examples"][0]["sessionId"], len(news)) == ("resolved", 1, target, 1)
