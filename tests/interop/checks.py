"""What Runreel shows of a real framework's run, against the model's own log.

`make interop` runs these. The file's name keeps them out of `make test`.
"""

import json
import re
from collections import Counter

import pytest

from tests.interop.truth import outline


def get(run, path, **query):
    return run.api.get(path, params=query).raise_for_status().json()


@pytest.fixture(scope="session")
def sessions(run):
    return get(run, "/api/sessions")["sessions"]


@pytest.fixture(scope="session")
def session(sessions):
    """The largest, so that one stray session fails one test."""
    return max(sessions, key=lambda session: session["stats"]["events"])


@pytest.fixture(scope="session")
def events(run, session):
    """Those that the player shows unfolded, each in its last revision."""
    page = get(run, f"/api/session/{session['id']}/replay", limit=5000, whole="true")
    assert not page["hasMore"]
    return [event for event in {event["id"]: event for event in page["events"]}.values() if not event.get("folded")]


def of_type(events, *types):
    return [event for event in events if event["type"] in types]


def steps(events):
    """Each tool call's events, merged."""
    merged = {}
    for event in of_type(events, "toolUsed"):
        merged.setdefault(event["actionId"], {}).update(event)
    return list(merged.values())


def name_of(step):
    return step.get("toolName") or step["tool"]


def test_every_export_is_accepted(run):
    # Any other reply tells of a partial success.
    answers = {(export.path, export.status, export.reply.strip(b"{}")) for export in run.exports}
    assert answers == {(export.path, 200, b"") for export in run.exports}


def test_one_session_is_listed(sessions):
    assert len(sessions) == 1, [(session["externalId"], session["stats"]["events"]) for session in sessions]


def test_it_has_ended_well(session):
    assert session["status"] == "stopped"


def test_it_has_no_warnings(session):
    assert session["warnings"] == []


def test_each_model_call_counts_once(run, session):
    assert session["stats"]["modelCalls"] == len(run.truth.log)


def test_tokens_are_those_billed(run, session):
    shown = session["stats"]["inputTokens"], session["stats"]["outputTokens"]
    assert shown == (run.truth.tokens("input"), run.truth.tokens("output"))


def test_cached_tokens_are_kept(run, events):
    if not run.exports_cache:
        # The catalogue's excuse must still hold.
        assert not any(re.search(rb"(?i)cached_?(input_?)?tokens|cache_?read", export.body) for export in run.exports)
        pytest.skip("this instrumentation exports no cached tokens")
    usages = {event["callId"]: event["usage"] for event in of_type(events, "llmCall") if event.get("usage")}
    shown = [sum(usage.get(kind) or 0 for usage in usages.values()) for kind in ("cacheReadTokens", "cacheWriteTokens")]
    assert shown == [run.truth.tokens("cache_read"), run.truth.tokens("cache_write")]


def test_the_cost_is_the_list_price(run, session):
    assert session["stats"]["costUsd"] == pytest.approx(run.truth.cost(run.exports_cache), abs=1e-6)
    assert not session["stats"]["costPartial"]


def test_the_steps_are_the_calls_that_the_model_made(run, session, events):
    shown = Counter((name_of(step), json.dumps(step.get("arguments") or {}, sort_keys=True)) for step in steps(events))
    assert shown == Counter((call.name, json.dumps(call.arguments, sort_keys=True)) for call in run.truth.calls)
    assert session["stats"]["toolCalls"] == len(run.truth.calls)


def test_a_result_is_out_of_its_envelope(events):
    results = [step.get("result") for step in steps(events) if name_of(step) == "to_fahrenheit"]
    # Google ADK wraps a string itself, for the model too.
    assert results in (["64.4 F"], [{"result": "64.4 F"}])


def test_no_step_is_left_open(events):
    assert {step["status"] for step in steps(events)} in ({"success"}, {"success", "error"})


def test_only_the_tool_that_raised_has_failed(run, session, events):
    if not run.agent.exports_failures:
        pytest.skip("this instrumentation makes no tool spans")
    failed = [name_of(step) for step in steps(events) if step["status"] == "error"]
    assert failed == [call.name for call in run.truth.failed_calls]
    assert session["stats"]["failedToolCalls"] == len(failed)


def test_only_a_subagents_steps_are_nested(run, events):
    names = {step["actionId"]: name_of(step) for step in steps(events)}
    nested = [step for step in steps(events) if step.get("parentActionId")]
    shown = [(names.get(step["parentActionId"]), name_of(step)) for step in nested]
    assert shown == [("converter", call.name) for call in run.truth.subagent_calls]


def test_each_prompt_and_answer_is_said_once(run, events):
    chats = of_type(events, "chat")
    senders = {
        words: [chat["sender"] for chat in chats if words in (chat.get("content") or "")]
        for words in run.truth.prompts + run.truth.answers
    }
    assert senders == {words: ["user" if words in run.truth.prompts else "assistant"] for words in senders}


def test_the_models_other_words_are_shown_once(run, events):
    shown = Counter((event.get("content") or "").strip() for event in of_type(events, "chat", "explanation"))
    assert {words: shown[words] for words in run.truth.other_words} == Counter(run.truth.other_words)


def as_resumed(run, sent):
    """Some APIs refuse an empty message, so resume leaves it out and joins its neighbours."""
    kept, follows_a_gap = [], False
    for role, words, calls, answers in outline(sent):
        if is_gap := role == "assistant" and not (words or calls):
            pass
        elif follows_a_gap and kept[-1][0] == role:
            kept[-1] = (role, f"{kept[-1][1]}\n{words}", calls, answers)
        else:
            kept.append((role, "" if calls and not run.agent.exports_words_beside_calls else words, calls, answers))
        follows_a_gap = is_gap
    return kept


def test_resume_begins_with_what_the_model_was_last_sent(run, session):
    resumed = get(run, f"/api/session/{session['id']}/messages", format="openai")["messages"]
    sent = as_resumed(run, run.truth.last_sent)
    assert outline(resumed)[: len(sent)] == sent
    assert run.truth.answers[-1] in json.dumps(resumed[len(sent) :])


def test_a_retry_resumes_what_the_model_was_sent_before_the_call(run, session, events):
    [failing] = [exchange for exchange in run.truth.log if any(call.raises for call in exchange.reply.calls)]
    [step] = [step for step in steps(events) if name_of(step) == failing.reply.calls[0].name]
    resumed = get(run, f"/api/session/{session['id']}/messages", format="openai", upto=step["seq"], retry="true")
    assert outline(resumed["messages"]) == as_resumed(run, failing.request.messages)


def test_resume_gives_the_tools_that_the_model_was_offered(run, session):
    if not run.agent.exports_tools:
        assert not any(re.search(rb"tool\.definitions|llm\.tools\.", export.body) for export in run.exports)
        pytest.skip("this instrumentation exports no tool definitions")
    tools = get(run, f"/api/session/{session['id']}/messages", format="openai").get("tools", [])
    shown = [tool["function"]["name"] for tool in tools]
    assert sorted([*shown, *run.agent.lacks_tools]) == sorted(run.truth.main[-1].request.tools)
