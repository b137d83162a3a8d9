"""The user, version and environment as filters; scores and versions on the dashboard."""

import html
import re

import pytest

from events_app.insight import review
from events_app.maintenance.rebuild import catch_up
from runreel.schema.timestamps import DAY_MS, now_ms
from tests.people import chat, tool

# Name, days ago, version, environment, each step's outcome, how it ended, cost, and scores.
RUNS = [
    ("a1", 9, "1.9", "prod", ["success"] * 2, "stopped", 0.25, {"fit": 1, "ok": True, "grade": "C"}),
    ("a2", 9, "1.9", "test", ["success"] * 4, "stopped", None, {"fit": 0.5, "ok": False, "grade": "<i>"}),
    ("b1", 2, "1.10", "prod", ["error", "success"], "error", 0.5, {"fit": -1, "grade": "C"}),
    ("none", 1, "", "", ["error"], "stopped", None, {}),
]


@pytest.fixture
def runs(creator):
    for name, ago, version, environment, outcomes, ending, cost, scores in RUNS:
        events = [
            chat("Refund"),
            *(tool(outcome, str(at), "a], [b" if name == "a2" else "t") for at, outcome in enumerate(outcomes)),
        ]
        events += [{"type": "llmCall", "model": "m", "usage": {"inputTokens": 1, "costUsd": cost}}] * bool(cost)
        events.append({"type": "statusUpdate", "agentStatus": ending})
        start = now_ms() // DAY_MS * DAY_MS - ago * DAY_MS + DAY_MS // 2
        timed = [event | {"timestamp": start + at * 1000} for at, event in enumerate(events)]
        creator.record(
            *timed, *({"type": "runreelScore", "name": n, "value": v} for n, v in scores.items()), session=name
        )
        whose = {"userId": f"u-{name}", "version": version, "environment": environment}
        creator.send("PATCH", f"/api/session/{name}", whose)
    catch_up()
    review.catch_up(everything=True)


def test_the_filters_agree_everywhere(creator, runs):
    cases = [({"userId": "u-a2"}, {"a2"}), ({"version": "1.9"}, {"a1", "a2"}), ({"version": "1"}, set())]
    for name in ("a1", "a2", "b1"):
        creator.send("PATCH", f"/api/session/{name}", {"tags": ["most"]})
    for filters, names in [*cases, ({"tag": "most"}, {"a1", "a2", "b1"}), ({"environment": "prod"}, {"a1", "b1"})]:
        assert {each["externalId"] for each in creator.read("/api/sessions", **filters)["sessions"]} == names
        assert {hit["externalId"] for hit in creator.read("/api/search", q="refund", **filters)["results"]} == names
        outcomes = [outcome for run in RUNS if run[0] in names for outcome in run[4]]
        for zone in ("UTC", "Asia/Kolkata"):
            report = creator.read("/api/stats", tz=zone, **filters)
            figures = [sum(each[name] for each in report["tools"]) for name in ("calls", "failures", "callsThisWeek")]
            assert figures == [len(outcomes), outcomes.count("error"), 2 * ("b1" in names)]
            assert (report["totals"]["sessions"], report["totals"]["toolCalls"]) == (len(names), len(outcomes))
        links = creator.browser.get("/admin/", filters).context["links"]
        assert {each.external_id for each in creator.browser.get(links["sessions"]).context["cl"].result_list} == names
        assert len(creator.browser.get(links["failures"]).context["hits"]) == outcomes.count("error")


def test_scores_are_charted_and_two_versions_stand_side_by_side(creator, outsider, runs):
    fit, grade, ok = creator.read("/api/stats")["scores"]
    assert [(day["count"], day["mean"]) for day in fit["days"] if day["count"]] == [(2, 0.75), (1, -1)]
    assert (grade["labels"], ok["kind"], ok["mean"], ok["count"]) == ({"C": 2, "<i>": 1}, "boolean", 0.5, 2)

    compared = creator.read("/api/versions")
    names = ("runFailureRate", "failureRate", "costUsd", "steps", "durationMs")
    a, b = ([(compared[side][name]["value"], compared[side][name]["count"]) for name in names] for side in "ab")
    assert a == [(0, 2), (0, 6), (0.25, 1), (3, 2), (4500, 2)]
    assert b == [(1, 1), (0.5, 2), (0.5, 1), (2, 1), (4000, 1)]
    assert [(each["count"], each["mean"]) for each in compared["b"]["scores"]] == [(1, -1), (1, None), (0, None)]
    chosen = creator.read("/api/versions", a="gone", b="1.9", environment="test")
    assert (chosen["a"]["steps"], chosen["b"]["steps"]) == ({"value": None, "count": 0}, {"value": 4, "count": 1})
    assert outsider.read("/api/versions") == {"versions": [], "a": None, "b": None}
    assert outsider.read("/api/stats")["scores"] == []

    page = creator.browser.get("/admin/").text
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
    assert "Steps that failed 0.0% n = 6 50.0% n = 2 +50.0 points" in text
    assert "fit 0.75 n = 2 -1 n = 1 -1.75".replace("-", "−") in text
    assert "grade: <i> 50.0% n = 2 0.0% n = 1" in text
    assert creator.browser.get("/admin/", {"a": "\0", "b": "gone", "userId": "\0"}).status_code == 200


def test_a_run_recorded_live_has_a_length_though_its_steps_times_are_estimated(creator):
    began = now_ms() - 5000
    creator.record(chat("Go", timestamp=began), tool("success", timestamp=began + 3000, timeEstimated=True))
    creator.send("PATCH", "/api/session/run", {"version": "1"})

    assert creator.read("/api/versions")["b"]["durationMs"] == {"value": 3000, "count": 1}
