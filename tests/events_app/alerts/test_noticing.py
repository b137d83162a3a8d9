"""What sets off an alert, and what does not."""

import json
from urllib.parse import urlsplit

import pytest

from events_app.alerts import managing
from events_app.insight.failures import grouping
from events_app.maintenance.rebuild import rebuild
from events_app.models import FailureGroup
from events_app.models.alerts import Delivery, Notice
from runreel.schema.timestamps import DAY_MS, now_ms
from sessions_app import retention, sessions
from sessions_app.models import Session
from sessions_app.writing import write_transaction
from tests.events_app.alerts.receiver import deliver, notice, status
from tests.people import chat, tool


def call(cost, **fields):
    return {"type": "llmCall", "model": "m", "status": "success", "usage": {"costUsd": cost}, **fields}


def bad_run():
    """It loops on a failure, costs $3 and fails."""
    steps = [tool("error", f"a{n}", errorMsg="No such table: users", arguments={"command": "ls"}) for n in range(3)]
    return [chat("Fix the build"), call(1), call(1.5), call(0.5), *steps, status("error", errorMsg="Gave up")]


def every_kind(alert_on):
    for on in ("run_failed", "run_stale", "run_looped", "failure_group"):
        alert_on(on)
    for on in ("run_cost", "day_cost"):
        alert_on(on, threshold=2)
    for on in ("failure_rate", "tool_failure_rate"):
        alert_on(on, threshold=0.4, minimum=1)


def test_each_condition_is_told_once_with_a_link_to_its_step(
    creator, outsider, alert_on, receiver, settings, pass_time
):
    every_kind(alert_on)
    creator.record(chat("Fine"), tool("success"), status("error", agentId="helper"), status("stopped"), session="good")
    outsider.record(*bad_run())
    deliver()
    assert receiver.got == []

    session = creator.record(*bad_run())
    quiet = creator.record(chat("Hello"), tool("start"), session="quiet")
    settings.RUNREEL_STALE_AFTER_SECONDS = 0
    retention.mark_stale()
    deliver()
    told = {each.json["type"]: each.json["data"]["items"][0] for each in receiver.got}
    assert {on: (item["seq"], item.get("value")) for on, item in told.items()} == {
        "run_failed": (7, None),
        "run_stale": (2, None),
        "run_looped": (5, None),
        "failure_group": (5, None),
        "run_cost": (3, 3),
        "day_cost": (4, 3),
        "failure_rate": (7, 0.5),
        "tool_failure_rate": (7, 0.6),
    }
    assert told["run_stale"]["sessionId"] == quiet
    assert told["run_failed"]["detail"] == "Gave up · terminal: No such table: users"
    assert told["run_failed"]["url"] == f"http://runreel.example.com/session/{session}?seq=7"
    assert "Fix the build" in creator.browser.get(urlsplit(told["run_failed"]["url"]).path).text

    creator.record(call(1), status("error", errorMsg="Still"))
    for each in Session.objects.all():
        rebuild(each)
    pass_time(minutes=10)
    deliver()
    assert len(receiver.got) == len(told)


@pytest.mark.slow
def test_a_run_that_goes_on_fails_again_and_a_resolved_group_returns(creator, alert_on, receiver, pass_time):
    alert_on("run_failed"), alert_on("failure_group")
    creator.record(tool("error", errorMsg="Timeout after 5 s"), status("error", timestamp=now_ms() + 10))
    deliver()
    grouping.set_state(FailureGroup.objects.get(), "resolved")
    later = now_ms() + 1000
    again = tool("error", "b", errorMsg="Timeout after 9 s", timestamp=later)
    creator.record(status("running", timestamp=later), again, status("error", timestamp=later + 1))
    pass_time(minutes=2)
    deliver()
    assert [item["seq"] for item in receiver.items("/run_failed")] == [1, 4]
    assert [item["returned"] for item in receiver.items("/failure_group")] == [False, True]
    summaries = [each.json["data"]["summary"] for each in receiver.at("/failure_group")]
    assert summaries == ["[ours] A new failure", "[ours] A resolved failure has returned"]


def test_history_alerts_nobody(creator, outsider, alert_on, receiver, settings):
    creator.record(*bad_run(), session="before")
    outsider.record(*bad_run(), session="exported")
    every_kind(alert_on)
    old = now_ms() - 3 * DAY_MS
    creator.record(*(event | {"timestamp": old} for event in bad_run()), session="backfilled")
    # Logs of a moment ago, or with no times at all, are no different.
    logs = [
        outsider.get("/api/session/exported/export").getvalue(),
        "\n".join(json.dumps(event | {"sessionId": "undated"}) for event in bad_run()),
        json.dumps(status("running", sessionId="open", timestamp=now_ms())),
    ]
    for log in logs:
        assert creator.send("POST", "/api/import", log, "application/octet-stream").json()["accepted"]
    settings.RUNREEL_STALE_AFTER_SECONDS = 0
    retention.mark_stale()
    deliver()
    assert Session.objects.filter(project=creator.project, status="error").count() == 4
    assert receiver.got == []

    # A log that is being followed goes on.
    creator.record(status("error", timestamp=now_ms() + 5), session="open")
    deliver()
    assert [item["externalId"] for item in receiver.items("/run_failed")] == ["open"]


@pytest.mark.slow
def test_a_restored_installation_tells_nothing_from_before(creator, alert_on, receiver, settings, pass_time):
    alert_on("run_failed"), alert_on("run_stale")
    receiver.statuses = [500]
    creator.record(status("error"), session="being retried")
    deliver()
    creator.record(status("error"), session="held")
    notice()
    creator.record(status("error"), session="not reviewed")
    creator.record(chat("Hello"), session="running")
    managing.start_afresh()
    pass_time(seconds=settings.RUNREEL_STALE_AFTER_SECONDS + 1)
    assert retention.mark_stale() == 1
    deliver()
    assert (len(receiver.got), Delivery.objects.get().state) == (1, "cancelled")


def test_a_rate_needs_enough_runs_and_is_told_once_in_its_window(creator, alert_on, receiver):
    alert_on("failure_rate", threshold=0.5, minimum=4)
    for number, (word, count) in enumerate([("error", 0), ("error", 0), ("stopped", 0), ("stopped", 0), ("error", 1)]):
        creator.record(status(word), session=f"run {number}")
        deliver()
        assert Notice.objects.count() == count
    creator.record(status("error"))
    deliver()
    assert [each.figures for each in Notice.objects.all()] == [
        {"value": 0.6, "outOf": 5, "threshold": 0.5, "windowMinutes": 60}
    ]


def test_a_days_cost_leaves_out_yesterdays_calls_and_undated_logs(creator, alert_on, receiver):
    alert_on("day_cost", threshold=2)
    log = json.dumps(call(70, sessionId="undated"))
    assert creator.send("POST", "/api/import", log, "application/octet-stream").json()["accepted"]
    creator.record(call(50, timestamp=now_ms() - 2 * DAY_MS), call(1.5))
    deliver()
    assert receiver.got == []
    creator.record(call(1), session="another")
    deliver()
    assert [item["value"] for item in receiver.items("/day_cost")] == [2.5]


def test_scores_alert_one_by_one_or_by_their_mean(creator, outsider, alert_on, receiver, pass_time):
    alert_on("score_below", "each", score="quality", threshold=0.5)
    alert_on("score_below", "mean", score="quality", threshold=0.5, windowMinutes=60, minimum=3)
    alert_on("score_above", score="quality", threshold=0.8)
    creator.record(chat("Hello")), outsider.record(chat("Hello"))

    def give(value, person=creator, name="quality"):
        score = {"name": name, "value": value, "comment": "Rude", "seq": 1}
        assert person.send("POST", "/api/session/run/scores", score).status_code == 201

    creator.record({"type": "runreelScore", "name": "quality", "value": 0, "timestamp": now_ms() - DAY_MS})
    give(0, outsider), give(0, name="speed"), give("poor"), give(0.9), give(0.2), give(0.5)
    deliver()
    assert receiver.at("/mean") == []
    give(0.1)
    pass_time(seconds=20)
    notice()
    deliver()
    values = [[item["value"] for item in receiver.items(path)] for path in ("/each", "/mean", "/score_above")]
    assert values == [[0.2, 0.1], [0.425], [0.9]]
    assert receiver.items("/each")[0].items() >= {"detail": "quality: Rude", "seq": 1}.items()


def test_a_merged_run_is_not_told_again(creator, alert_on, receiver):
    alert_on("run_failed")
    source = Session.objects.get(pk=creator.record(status("error"), session="trace"))
    deliver()
    target = Session.objects.get(pk=creator.record(chat("Hello"), status("error"), session="conversation"))
    with write_transaction():
        sessions.merged.send(Session, source=source, target=target, positions={1: (0, 2)})
    notice()
    assert list(Notice.objects.values_list("session", "seq")) == [(target.pk, 2)]
