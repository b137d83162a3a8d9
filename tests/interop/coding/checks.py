"""A real coding agent's run, as `runreel run` recorded it and as its own log is imported, against the model's own log.

Then the model is switched off, and the run is made again in another folder. `make interop` runs these.
"""

import json
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.interop.checks import name_of
from tests.interop.coding import task
from tests.interop.coding.agents import CODING_AGENTS
from tests.interop.coding.runs import Place, record
from tests.interop.loopback import serving


@pytest.fixture(scope="session", params=CODING_AGENTS)
def recorded(request, server, tmp_path_factory):
    key = server.new_key("--project", f"{request.param}-run")
    root = tmp_path_factory.mktemp(request.param)
    recording = record(CODING_AGENTS[request.param], root, RUNREEL_URL=server.url, RUNREEL_API_KEY=key)
    own_key = server.new_key("--project", f"{request.param}-import")
    own_log = recording.place.home / recording.place.agent.own_log
    server.run("import", own_log, RUNREEL_URL=server.url, RUNREEL_API_KEY=own_key)
    recording.shown = {"run": shown_by(server, key), "import": shown_by(server, own_key)}
    return recording


def shown_by(server, key):
    with server.client(key) as api:
        [session] = api.get("/api/sessions").json()["sessions"]
        path = f"/api/session/{session['id']}"
        events = api.get(f"{path}/replay", params={"limit": 5000, "whole": "true"}).json()["events"]
        resumed = api.get(f"{path}/messages", params={"format": "openai"}).json()["messages"]
    events = [event for event in {event["id"]: event for event in events}.values() if not event.get("folded")]
    steps = {}
    for event in (event for event in events if event["type"] == "toolUsed"):
        steps.setdefault(event["actionId"], {}).update(event)
    parents = {step["actionId"]: step.get("parentActionId") for step in steps.values()}
    for step in steps.values():
        step["outermost"] = step.get("parentActionId")
        while parents.get(step["outermost"]):
            step["outermost"] = parents[step["outermost"]]
    # Under a heading are the tools that one of Codex's scripts called.
    steps = [step for step in steps.values() if not step.get("heading")]
    return SimpleNamespace(session=session, stats=session["stats"], events=events, steps=steps, resumed=resumed)


@pytest.fixture(params=["run", "import"])
def source(request):
    return request.param


@pytest.fixture
def shown(recorded, source):
    return recorded.shown[source]


def test_the_session_has_a_title_and_no_warnings(shown):
    assert shown.session["title"].strip('"') in (task.PROMPT, task.TITLE)
    assert shown.session["warnings"] == []


def test_calls_and_tokens_are_those_billed(recorded, source, shown):
    """An agent's own log leaves out its side calls."""
    billed = recorded.truth.log if source == "run" else recorded.working_calls
    figures = len(billed), sum(each.usage.input for each in billed), sum(each.usage.output for each in billed)
    assert (shown.stats["modelCalls"], shown.stats["inputTokens"], shown.stats["outputTokens"]) == figures


def test_the_steps_are_the_calls_that_the_model_made(recorded, source, shown):
    assert shown.stats["toolCalls"] == len(shown.steps) == len(recorded.truth.calls)
    assert {step["status"] for step in shown.steps} <= {"success", "error"}
    if source == "run":
        found = Counter((name_of(step), json.dumps(step["arguments"])) for step in shown.steps)
        assert found == Counter((call.name, call.json) for call in recorded.truth.calls)


def test_only_the_first_test_run_has_failed(recorded, source, shown):
    if source == "run" and not recorded.place.agent.shows_exit_codes:
        pytest.skip("this agent does not tell the model a command's exit code")
    [failed] = [step for step in shown.steps if step["status"] == "error"]
    assert "7 != 11" in json.dumps(failed)
    assert shown.stats["failedToolCalls"] == 1


def test_only_a_subagents_steps_are_nested(recorded, shown):
    starts = [step["actionId"] for step in shown.steps if task.ERRAND in json.dumps(step.get("arguments"))]
    nested = [step for step in shown.steps if step["outermost"] in starts]
    assert len(nested) == len(recorded.truth.subagent_calls)
    assert all("NOTES.txt" in json.dumps(step) or task.FINDING in json.dumps(step) for step in nested)


def test_the_prompt_is_said_once(shown):
    said = [event for event in shown.events if event.get("sender") == "user" and not event.get("agentId")]
    assert [event["content"].strip('"') for event in said] == [task.PROMPT]


def test_resume_gives_the_main_conversation(recorded, shown):
    asked = [call["function"]["name"] for message in shown.resumed for call in message.get("tool_calls") or []]
    assert asked == [call.name for exchange in recorded.truth.main for call in exchange.reply.calls]
    assert shown.resumed[-1]["content"] == task.ANSWER


def test_the_users_settings_are_unchanged(recorded):
    assert {path: path.read_text() for path in recorded.place.settings} == recorded.place.settings


def test_a_rerun_elsewhere_makes_the_edit_again_with_no_model(recorded, tmp_path):
    old, asked = recorded.place, []
    (old.project / "basket.py").write_text(task.FILES["basket.py"])

    def switched_off(path, *_):
        asked.append(path)
        return 400, "application/json", [b"{}"]

    with serving(switched_off) as model_url:
        new = Place.made(old.agent, tmp_path, "another-checkout", model_url)
        done = new.runreel("rerun", recorded.log)
    assert (done.returncode, asked) == (0, []), done.output
    assert task.RIGHT in (new.project / "basket.py").read_text()
    assert task.WRONG in (old.project / "basket.py").read_text()
