import json

from events_app.maintenance.rebuild import rebuild
from events_app.models import Event, Step
from sessions_app.models import Session
from tests.people import tool


def test_rebuild_corrects_what_was_stored_as_a_success(creator):
    creator.record(tool("success", exitCode=2), {"type": "statusUpdate", "agentStatus": "Failed"})
    Step.objects.update(status="success")
    Event.objects.filter(seq=1).update(phase="success")
    Session.objects.update(failed_tool_calls=0, status="stale")

    rebuild(Session.objects.get())
    session = creator.read("/api/session/run")
    assert (session["status"], session["stats"]["failedToolCalls"]) == ("error", 1)
    assert creator.events()[0]["status"] == "success"


def test_a_failure_stays_one_where_its_result_is_hidden_or_cut(creator):
    report = {"content": [{"type": "text", "text": "word " * 10_000}], "isError": True}
    creator.record(tool("success", name="lookup", result=json.dumps(report)))
    link = creator.share(hideFiles=True)
    assert [event["status"] for event in creator.events() + link.get("replay").json()["events"]] == ["error"] * 2


def test_a_waiting_step_is_carried_on_by_later_requests(creator):
    for at, status in enumerate(("start", "waiting"), 1):
        creator.record(tool(status, timestamp=1_800_000_000 + at, providerRan=True))
    creator.record({"type": "statusUpdate", "agentStatus": "done"})
    assert [(step["status"], step["providerRan"]) for step in creator.steps(waiting=True)] == [("waiting", True)]
    assert creator.read("/api/session/run/findings")["findings"] == []

    for at, status in enumerate(("start", "success"), 600):
        creator.record(tool(status, timestamp=1_800_000_000 + at))
    assert [(step["status"], step["durationMs"]) for step in creator.steps()] == [("success", 1000)]
    assert creator.steps(waiting=True) == []


def test_a_revision_can_turn_a_failure_into_a_pause(creator):
    for status in ("error", "waiting"):
        creator.record(tool(status, id="end", timestamp=1_800_000_000))
    assert [(step["status"], step["endedAt"]) for step in creator.steps()] == [("waiting", None)]
    assert creator.read("/api/session/run")["stats"]["failedToolCalls"] == 0
