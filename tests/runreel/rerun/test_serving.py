import json
import os
from pathlib import Path

import httpx
import pytest

from runreel import EventRecorder
from runreel.messages.replies import AnthropicMessage, OpenAIResponse
from runreel.rerun.writers import WRITERS
from runreel.runs.reading import read_run
from runreel.runs.spending import Spending
from tests.runreel.recording import scripted
from tests.runreel.rerun.agents import APIS, Agent, anthropic_client, ask, gemini_client, openai_client, says, writes


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_run_is_made_again_in_another_folder_with_no_model(runs, tmp_path, api, streams):
    old, new = tmp_path / "first" / "a.txt", tmp_path / "second" / "a.txt"
    runs.record(Agent(api, system=f"It is 2026-03-01. You are in {old.parent}"), writes(api, old), says(api, "Done."))
    old.unlink()
    os.chdir(new.parent)
    rerun = runs.rerun(Agent(api, streams, system=f"It is 2027-11-30. You are in {new.parent}"))
    assert (rerun.result, rerun.report, rerun.warnings, rerun.sent) == ("Done.", "", [], [])
    assert new.read_text() == "Hello"
    assert not old.exists()
    assert "Reused 2 model calls, which saved 60 tokens in, 14 out ($0.000" in rerun.savings


@pytest.mark.parametrize("api", APIS)
def test_a_wrapped_client_is_rerun_exactly(runs, script, tmp_path, api):
    script.replies[:] = writes(api, tmp_path / "first" / "a.txt"), says(api, "Done.")
    with EventRecorder() as recorder:
        Agent(api, streams=api != "chat", wrap=recorder.wrap)(os.environ)
    os.chdir(tmp_path / "second")
    rerun = runs.rerun(Agent(api), run=recorder.path)
    assert (rerun.result, rerun.report, rerun.warnings) == ("Done.", "", [])
    assert Path("a.txt").read_text() == "Hello"


@pytest.mark.parametrize(("recorded", "asked"), list(zip(APIS, [*APIS[1:], APIS[0]], strict=True)))
def test_a_reply_is_written_in_the_form_that_is_asked_for(runs, recorded, asked):
    runs.record(
        Agent(recorded), writes(recorded, "a.txt"), writes(recorded, "b.txt", number=2), says(recorded, "Done.")
    )
    Path("b.txt").unlink()
    rerun = runs.rerun(Agent(asked, streams=True))
    assert (rerun.result, rerun.report) == ("Done.", "")
    assert Path("b.txt").read_text() == "Hello"


@pytest.mark.parametrize("api", APIS)
def test_a_stream_adds_up_to_the_reply(api):
    body = writes(api, "a.txt")
    writer = next(each for each in WRITERS.values() if each.content_field in body)
    reply = writer.reply_type()
    for chunk in writer.chunks(body, {"stream_options": {"include_usage": True}}):
        reply.take_chunk(chunk)
    assert reply.body == body


def test_a_stream_keeps_blocks_and_items_that_have_no_deltas():
    cited = {"type": "text", "text": "Sunny.", "citations": [{"type": "web_search_result_location", "url": "u"}]}
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "Oslo"}}
    claude = scripted.claude({"type": "redacted_thinking", "data": "abc"}, search, cited)
    custom = {"type": "custom_tool_call", "id": "c", "call_id": "c1", "name": "exec", "input": "ls()"}
    response = scripted.response({"type": "web_search_call", "id": "w"}, custom, scripted.said("Sunny."))
    for reply, body, field in ((AnthropicMessage(), claude, "content"), (OpenAIResponse(), response, "output")):
        # Without the last event, which in one API says it all again.
        for chunk in list(WRITERS[reply.api].chunks(body, {}))[:-1]:
            reply.take_chunk(chunk)
        assert reply.body[field] == body[field]


def test_gemini_streams_as_one_array_unless_events_are_asked_for(runs):
    def agent(urls, method="generateContent"):
        url = f"{urls['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/m:{method}"
        return httpx.post(url, json={"contents": [{"parts": [{"text": "Hi"}]}]}, verify=False).json()

    whole = runs.record(agent, says("gemini", "Hello."))
    assert runs.rerun(lambda urls: agent(urls, "streamGenerateContent")).result == [whole]


def test_reused_calls_cost_nothing_and_the_new_run_can_be_rerun_in_its_turn(runs):
    runs.record(Agent("chat"), writes("chat", "a.txt"), says("chat", "Done."))
    first = runs.rerun(Agent("chat"))
    ends = [line for line in read_run(first.log) if line.ends_call and line.call.kind == "model"]
    assert [line.event["reused"] for line in ends] == [True, True]
    assert Spending.of(line.call for line in ends) == Spending(2, 0, 0, 0)
    second = runs.rerun(Agent("chat"), run=first.log)
    assert (second.result, second.report, second.savings) == ("Done.", "", first.savings)


def test_a_reply_with_a_mask_is_never_served(runs):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    runs.record(Agent("chat"), writes("chat", "a.txt"), writes("chat", ".env", f"TOKEN={secret}"), says("chat", "Ok."))
    Path(".env").unlink()
    rerun = runs.rerun(Agent("chat"))
    assert rerun.result.status_code == 400
    assert rerun.report.startswith("The reply to call 2 (seq 6) holds a masked secret")
    assert not Path(".env").exists()
    asked_again = runs.rerun(Agent("chat"), says("chat", "Live."), upto=99)
    assert (asked_again.result, len(asked_again.sent)) == ("Live.", 1)
    assert "call 2 (seq 6) holds a masked secret" in asked_again.report


def test_a_secret_in_a_request_is_no_difference_and_is_never_printed(runs):
    old, new = ("ghp_" + letters * 12 for letters in ("a1B", "c2D"))
    runs.record(lambda urls: ask(urls, "Hi", f"Use {old} here."), says("chat", "Hello."))
    assert runs.rerun(lambda urls: ask(urls, "Hi", f"Use {new} here.")).report == ""
    report = runs.rerun(lambda urls: ask(urls, "Hi", f"Use {new} there.")).report
    assert "there." in report
    assert new not in report


@pytest.mark.parametrize("api", APIS)
def test_a_miss_is_a_400_in_the_providers_shape(runs, api):
    runs.record(Agent(api), says(api, "Done."))
    rerun = runs.rerun(Agent(api, task="Write a farewell."))
    assert (getattr(rerun.result, "status_code", None) or rerun.result.code, rerun.sent) == (400, [])
    assert "Model call 1 of this run is not in the recording" in rerun.result.message
    assert "    - Write a greeting.\n    + Write a farewell.\n" in rerun.report


def test_embeddings_token_counts_and_model_lists_are_served_and_other_routes_named(runs):
    def agent(urls, text="tea"):
        messages = [{"role": "user", "content": "Hi"}]
        return (
            openai_client(urls).embeddings.create(model="text-embedding-3-small", input=text).data[0].embedding,
            anthropic_client(urls).messages.count_tokens(model="claude-test", messages=messages).input_tokens,
            [model.id for model in openai_client(urls).models.list()],
            (gemini := gemini_client(urls)) and gemini.models.count_tokens(model="m", contents="Hi").total_tokens,
        )

    embedding = {"data": [{"embedding": [0.5, 1.5]}], "usage": {"prompt_tokens": 3}}
    recorded = runs.record(agent, embedding, {"input_tokens": 8}, {"data": [{"id": "gpt-4o"}]}, {"totalTokens": 2})
    rerun = runs.rerun(lambda urls: (agent(urls), agent(urls)))
    assert (rerun.result, rerun.report) == ((recorded, recorded), "")
    assert "saved 6 tokens in" in rerun.savings
    assert '+  "input": "coffee",' in runs.rerun(lambda urls: agent(urls, "coffee")).report
    other = runs.rerun(lambda urls: openai_client(urls).files.list())
    assert other.report.startswith("GET /v1/files is not a route that a recording holds.")
    assert (other.result.status_code, other.sent) == (400, [])


def test_an_id_that_a_tool_makes_anew_goes_into_later_calls(runs):
    old, new = "0b1f6c1e-7a55-4f0e-9d6a-3c2b1a000001", "9e8d7c6b-5a49-4382-b1a0-ffeedd000002"
    replies = writes("chat", "a.txt"), writes("chat", "ticket.txt", old, 2), says("chat", f"See {old}.")
    runs.record(Agent("chat", result=f"Ticket {old}"), *replies)
    rerun = runs.rerun(Agent("chat", result=f"Ticket {new}"))
    assert (rerun.result, rerun.report, Path("ticket.txt").read_text()) == (f"See {old}.", "", new)


def test_a_log_that_lost_a_line_says_so(runs):
    runs.record(Agent("chat"), writes("chat", "a.txt"), says("chat", "Done."))
    lines = Path(runs.last).read_text().splitlines()
    Path(runs.last).write_text("\n".join(line for line in lines if json.loads(line)["seq"] != 2))
    rerun = runs.rerun(Agent("chat"))
    assert "A part of the request at seq 6 is missing from the run." in rerun.warnings
    assert "served from their text" in rerun.warnings[-1]
