"""One call is one call, and one conversation is one session."""

import io
import json
from zipfile import ZipFile

import pytest

from events_app.ingest.traces import merging
from events_app.search.index import catch_up
from tests.runreel.otlp import runs
from tests.runreel.otlp.runs import ANSWER, FIGURES, PROMPT, RUN
from tests.runreel.otlp.spans import agent, chats, document, figures, model, post, said, span, tool, trace_id

TRACE = trace_id()
CONVERSATION = [("user", "Weather in Oslo?"), ("assistant", "Rain.")]


def listed(person, **query):
    return {each["externalId"]: each["status"] for each in person.read("/api/sessions", **query)["sessions"]}


def earlier_turn():
    return span(20, 0, -50, -40, model([said("user", "Hello")], said("assistant", "Hi"), (1, 1)) | RUN, trace=2)


@pytest.mark.parametrize("run", runs.ALL, ids=lambda run: run.__name__)
@pytest.mark.parametrize("way", ["posted", "imported"])
def test_each_shape_comes_to_the_same_run(creator, run, way):
    if way == "posted":
        post(creator, *run())
    else:
        assert creator.send("POST", "/api/import", document(*run())).json()["warnings"] == []
    assert listed(creator) == {"run": "stopped"}
    assert (figures(creator, "run"), chats(creator, "run")) == (FIGURES, CONVERSATION)
    assert [(step["tool"], step["status"]) for step in creator.steps()] == [("weather", "success")]


def test_traces_that_hold_no_work_are_kept_apart(creator):
    post(creator, *runs.beside_traces_that_hold_no_work())
    assert set(listed(creator, noWork=True)) == {trace_id(2), trace_id(3)}
    post(creator, span(9, 8, 5, 6, tool("ping"), trace=3))
    assert (set(listed(creator)), set(listed(creator, noWork=True))) == ({"run", trace_id(3)}, {trace_id(2)})


@pytest.mark.parametrize(("flags", "status"), [(runs.REMOTE_PARENT, "stopped"), (runs.LOCAL_PARENT, "running")])
def test_only_a_parent_in_another_service_is_not_waited_for(creator, flags, status):
    post(creator, span(1, 99, 0, 100, agent("main") | RUN, flags=flags))
    assert listed(creator) == {"run": status}


def test_a_late_name_merges_into_the_conversation_with_comments_tags_and_the_old_address(creator):
    post(creator, earlier_turn(), *runs.work())
    former = creator.read(f"/api/session/{TRACE}")["id"]
    [answer] = [event for event in creator.events(TRACE) if event.get("content") == "Rain."]
    creator.send("POST", f"/api/session/{TRACE}/comments", {"seq": answer["seq"], "text": "Wrong city"})
    creator.send("PATCH", f"/api/session/{TRACE}", {"tags": ["look"]})
    post(creator, span(1, 0, 0, 100, agent("main") | RUN))
    assert listed(creator) == {"run": "stopped"}
    assert chats(creator, "run") == [("user", "Hello"), ("assistant", "Hi"), *CONVERSATION]
    assert figures(creator, "run") == (3, 1, 0, 26, 6)
    for name in (former, TRACE):
        session = creator.read(f"/api/session/{name}")
        assert (session["externalId"], session["tags"]) == ("run", ["look"])
    [comment] = creator.read("/api/session/run/comments")["comments"]
    assert [event["content"] for event in creator.events() if event["seq"] == comment["seq"]] == ["Rain."]


def test_a_link_to_a_merged_trace_shows_no_more_than_it_did(creator):
    post(creator, earlier_turn(), *runs.work())
    link = creator.share(TRACE)
    post(creator, span(1, 0, 0, 100, agent("main") | RUN))
    assert link.page().status_code == 200
    shown = [event["content"] for event in link.get("replay").json()["events"] if event["type"] == "chat"]
    assert shown == ["Weather in Oslo?", "Rain."]
    assert creator.read("/api/session/run/share")["url"] is None
    logged = [(entry["origin"], entry["action"]) for entry in creator.read("/api/audit", limit=2)["entries"]]
    assert logged == [("merge", "session.merged"), ("merge", "sharing.changed")]


def test_one_trace_can_hold_two_conversations(creator):
    spans = [span(1, 0, 0, 100)]
    for number, name in ((10, "ann"), (20, "bob")):
        spans.append(span(number + 1, number, number + 1, number + 5, model([said("user", name)], ANSWER)))
        spans.append(span(number, 1, number, number + 9, agent("main") | {"session.id": name}))
    for one in [*spans[1:], spans[0]]:
        post(creator, one)
    assert listed(creator) == {"ann": "stopped", "bob": "stopped"}
    assert [chats(creator, name)[0] for name in ("ann", "bob")] == [("user", "ann"), ("user", "bob")]


def test_what_a_later_span_corrects_is_gone_from_every_way_out(creator):
    """The agent's span seems to hold the answer, until the call that gave it arrives."""
    summary = {"gen_ai.output.messages": [said("assistant", "provisional")]}
    post(creator, span(1, 0, 0, 100, agent("main") | RUN | summary))
    link = creator.share()
    catch_up()
    assert chats(creator, "run") == [("assistant", "provisional")]
    assert creator.read("/api/search", q="provisional")["results"]
    post(creator, *runs.work())
    catch_up()
    assert chats(creator, "run") == CONVERSATION
    assert all(hit["type"] != "chat" for hit in creator.read("/api/search", q="provisional")["results"])
    assert [
        event["content"] for event in link.get("replay").json()["events"] if event.get("sender") == "assistant"
    ] == ["Rain."]
    assert "provisional" not in json.dumps(creator.read("/api/session/run/messages"))
    archive = b"".join(creator.get("/api/session/run/export?format=zip").streaming_content)
    assert ZipFile(io.BytesIO(archive)).namelist()
    creator.send("DELETE", "/api/session/run")
    assert creator.send("POST", "/api/import", archive, "application/zip").status_code == 200
    assert (figures(creator, "run"), chats(creator, "run")) == (FIGURES, CONVERSATION)


def test_a_graphs_node_does_not_repeat_the_first_prompt_in_a_later_turn(creator):
    def state(*texts):
        kinds = ("human", "ai") * len(texts)
        return {"messages": [{"type": kind, "data": {"content": t}} for kind, t in zip(kinds, texts, strict=False)]}

    first = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Weather in Oslo?"}
    node = {"openinference.span.kind": "AGENT", "input.value": state("Weather in Oslo?", "Rain.", "And Rome?")}
    call = model([PROMPT, ANSWER, said("user", "And Rome?")], said("assistant", "Sun."))
    post(creator, span(1, 0, 0, 100, node | first | RUN), span(2, 1, 10, 20, call))
    assert chats(creator, "run") == [("user", "And Rome?"), ("assistant", "Sun.")]


def test_a_handoffs_span_is_the_call_that_asked_for_it(creator):
    request = runs.asked("c1", "transfer_to_travel")
    handoff = {"openinference.span.kind": "TOOL", "input.value": "triage", "output.value": "travel"}
    post(creator, span(2, 1, 0, 10, model([PROMPT], request) | RUN), span(3, 1, 20, 30, handoff, "handoff to travel"))
    [step] = creator.steps()
    assert (step["tool"], step["status"]) == ("transfer_to_travel", "success")
    assert not any(event.get("arguments") for event in creator.events())


def test_a_turn_of_many_traces_is_seen_to_end_once(creator):
    post(creator, *runs.with_no_tool_span_and_a_trace_for_each_call())
    ends = [event for event in creator.events(type="statusUpdate") if event["agentStatus"] == "stopped"]
    assert [event.get("folded") for event in ends] == [True, None]


@pytest.mark.parametrize("late", range(5))
def test_a_span_that_arrives_in_the_middle_of_a_merge_is_counted_once(creator, monkeypatch, late):
    root, *work = runs.with_the_clients_span_as_a_sibling()
    meanwhile, work_ahead = [work.pop(late)], merging.work_ahead
    post(creator, earlier_turn(), *work)

    def interrupted(*arguments):
        while meanwhile:
            post(creator, meanwhile.pop())
        return work_ahead(*arguments)

    monkeypatch.setattr(merging, "work_ahead", interrupted)
    post(creator, root)
    assert not meanwhile
    assert (listed(creator), figures(creator, "run")) == ({"run": "stopped"}, (3, 1, 0, 26, 6))
