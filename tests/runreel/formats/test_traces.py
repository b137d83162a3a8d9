import io
import json

import pytest

from runreel.formats.zipped import zipfile
from tests.runreel.formats.samples import imported
from tests.runreel.formats.trace_samples import (
    ANSWER,
    INSPECT_HEADER,
    INSPECT_SAMPLE,
    QUESTION,
    TRACES,
    inspect_call,
    inspect_event,
)

CONVERSATION = [("user", QUESTION), ("assistant", ANSWER)]


def with_events(*events):
    return INSPECT_HEADER | {"samples": [INSPECT_SAMPLE | {"events": [*INSPECT_SAMPLE["events"], *events]}]}


def aside(**fields):
    return inspect_call(
        5, {"role": "assistant", "content": "Aside"}, (7, 1), input=[{"role": "user", "content": "Aside?"}], **fields
    )


def resumed(person, run):
    return [m["content"] for m in person.read(f"/api/session/{run.session['id']}/messages")["messages"]]


@pytest.mark.parametrize("name", ["jaeger", "langfuse", "inspect"])
def test_each_format_gives_the_same_run(creator, name):
    [run] = imported(creator, TRACES[name])
    assert (run.said, run.steps, run.tokens) == (CONVERSATION, [("weather", "error")], [2, 25, 5])
    assert (run.results[0]["errorMsg"], run.session["status"], run.session["warnings"]) == ("down", "stopped", [])
    assert 1.7e12 < run.events[0]["timestamp"] < run.events[-1]["timestamp"] < run.events[0]["timestamp"] + 10_000


@pytest.mark.parametrize("name", ["langfuse", "inspect"])
def test_scores_are_kept_and_shown(creator, name):
    [run] = imported(creator, TRACES[name])
    scores = creator.read(f"/api/session/{run.session['id']}/scores")["scores"]
    assert [(each["name"], each["value"], each["comment"]) for each in scores] == [("right", "C", "Close")]
    page = creator.browser.get(f"/session/{run.session['id']}?transcript=1")
    assert "right: C · Close" in b"".join(page).decode()


@pytest.mark.parametrize(
    "events",
    [
        [inspect_event("span_begin", 4, id="s", type="scorer", name="right"), aside(span_id="s")],
        [inspect_event("step", 4, action="begin", type="scorer", name="right"), aside()],
        [inspect_event("span_begin", 4, id="s", parent_id="a", type="agent", name="right"), aside(span_id="s")],
    ],
    ids=["grader", "grader in an old log", "inner agent"],
)
def test_a_graders_or_inner_agents_calls_count_and_are_not_resumed(creator, events):
    [run] = imported(creator, with_events(*events))
    assert run.tokens == [3, 32, 6]
    assert {each.get("agentId") for each in run.of("chat") if "Aside" in each["content"]} == {"right"}
    assert resumed(creator, run) == [QUESTION, None, "Error: down", ANSWER]


def test_a_sample_with_no_events_is_read_from_its_messages(creator):
    [run] = imported(creator, INSPECT_HEADER | {"samples": [INSPECT_SAMPLE | {"events": []}]})
    assert (run.said, run.steps, run.tokens) == (CONVERSATION, [("weather", "error")], [2, 25, 5])


def test_a_sample_that_died_has_failed_and_an_unknown_event_is_kept(creator):
    log = with_events(inspect_event("telepathy", 4, thought="Kept"))
    log["samples"][0]["error"] = {"message": "Boom", "traceback": "line 1"}
    [run] = imported(creator, log)
    assert (run.session["status"], run.of("statusUpdate")[-1]["traceback"]) == ("error", "line 1")
    assert [warning["code"] for warning in run.session["warnings"]] == ["unknown-record:telepathy"]
    assert "Kept" in json.dumps(run.events)


@pytest.mark.parametrize("header", ["header.json", "_journal/start.json"])
def test_a_zip_in_zstandard_is_a_session_for_each_sample_and_epoch(creator, header):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr(header, json.dumps(INSPECT_HEADER))
        for epoch in (1, 2):
            archive.writestr(f"samples/1_epoch_{epoch}.json", json.dumps(INSPECT_SAMPLE | {"epoch": epoch}))
    assert len(creator.send("POST", "/api/import", packed.getvalue()).json()["sessions"]) == 2
    assert creator.send("POST", "/api/import", TRACES["inspect"]).json()["accepted"] == 0
