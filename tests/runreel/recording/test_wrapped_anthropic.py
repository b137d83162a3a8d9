import asyncio
import time

import anthropic
import pytest

from tests.runreel.recording.logs import records, replies_again, story
from tests.runreel.recording.scripted import HITS, SIGNATURE, THOUGHT, claude

QUESTION = {"role": "user", "content": "Is it raining in Oslo?"}
REQUEST = {"model": "claude-sonnet-4-5", "max_tokens": 99, "messages": [QUESTION]}
SEARCH = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "rain in Oslo today"}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": HITS}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def use(call_id, city):
    return {"type": "tool_use", "id": call_id, "name": "weather", "input": {"city": city}}


def weather(city: str) -> str:
    """The weather in a city."""
    time.sleep(0.02)
    return {"Oslo": "rain"}[city]


@pytest.fixture
def client(recorder, script):
    return recorder.wrap(anthropic.Anthropic(base_url=script.url, api_key="made-up", max_retries=0))


@pytest.mark.parametrize("streams", [False, True])
def test_thinking_and_a_server_tool_come_in_order_and_the_reply_can_be_given_again(client, recorder, script, streams):
    cited = text("it rains there all day long.", citations=[{"type": "web_search_result_location", **HITS[0]}])
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
    hidden = {"type": "redacted_thinking", "data": SIGNATURE}
    script.replies = [reply := claude(thinking, hidden, text("Looking."), SEARCH, FOUND, text("Yes, "), cited)]
    answer = client.messages.create(**REQUEST, stream=streams)
    assert list(answer)
    assert story(recorder.path) == [
        ("user", QUESTION["content"]),
        ("thinking", THOUGHT),
        ("assistant", "Looking."),
        ("web_search", "success"),
        ("assistant", "Yes, it rains there all day long."),
    ]
    start, end = records(recorder.path, "toolUsed")
    assert (start["arguments"], end["result"], end["providerRan"]) == (SEARCH["input"], HITS, True)
    assert replies_again(recorder.path) == [reply]
    assert recorder.path.read_text().count(THOUGHT) == 1
    [outcome] = records(recorder.path, "llm_response")
    assert (outcome["responseId"], outcome["usage"]["service_tier"], outcome["wants_tool"]) == (
        "msg_1",
        "priority",
        False,
    )


def test_a_server_tool_can_fail_in_a_later_reply(client, recorder, script):
    error = {"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"}
    script.replies = [claude(SEARCH, stop="pause_turn"), claude(FOUND | {"content": error}, text("No luck."))]
    paused = client.messages.create(**REQUEST)
    client.messages.create(**REQUEST | {"messages": [QUESTION, {"role": "assistant", "content": paused.content}]})
    assert story(recorder.path)[1:] == [("web_search", "error"), ("assistant", "No luck.")]


def test_the_request_is_recorded_as_it_was_sent(client, recorder, script):
    script.replies = [claude(text("Yes."))]
    server = {"type": "url", "name": "wiki", "url": "https://mcp.example", "authorization_token": "plainword"}
    tool = {"name": "get", "input_schema": {"type": "object", "properties": {"headers": {"type": "object"}}}}
    client.beta.messages.create(
        **REQUEST,
        system=anthropic.omit,
        stop_sequences=anthropic.NOT_GIVEN,
        tools=[tool],
        mcp_servers=[server],
        extra_body={"max_tokens": 5, "top_k": 3},
        extra_headers={"X-Team": "otherword"},
    )
    [call] = records(recorder.path, "llm_call")
    assert (call["messages"], call["tools"]) == (script.requests[0]["messages"], [tool])
    assert call["messages"] == [QUESTION]
    masked = server | {"authorization_token": "[REDACTED:secret]"}
    assert call["parameters"] == {"max_tokens": 5, "top_k": 3, "mcp_servers": [masked]}
    assert "otherword" not in recorder.path.read_text()


def test_markers_are_left_out_of_a_call_recorded_by_hand(recorder):
    recorder.model_call("m", [QUESTION | {"name": anthropic.NOT_GIVEN}], parameters={"top_k": anthropic.omit})
    [call] = records(recorder.path)
    assert (call["messages"], call["parameters"]) == ([QUESTION], {})


def test_vertex_names_its_provider_and_model(recorder, script):
    script.replies = [claude(text("Yes."))]
    vertex = anthropic.AnthropicVertex(region="eu", project_id="p", access_token="made-up", base_url=script.url)
    recorder.wrap(vertex).messages.create(**REQUEST)
    [call] = records(recorder.path, "llm_call")
    assert (call["provider"], call["model"]) == ("gcp.vertex_ai", "claude-sonnet-4-5")


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("is_traced", [False, True])
def test_a_tool_runners_steps_are_recorded_once(client, recorder, script, streams, is_traced):
    script.replies = [claude(use("t1", "Oslo"), use("t2", "Atlantis"), stop="tool_use"), claude(text("Yes."))]
    tool = anthropic.beta_tool(recorder.traced(weather) if is_traced else weather)
    client.beta.messages.tool_runner(**REQUEST, tools=[tool], stream=streams).until_done()
    steps = [("weather", "success"), ("weather", "error")]
    assert story(recorder.path) == [("user", QUESTION["content"]), *steps, ("assistant", "Yes.")]
    first, _ = records(recorder.path, "tool_result")
    assert (first["result"], first["ms"] >= 20) == ("rain", True)


def test_an_async_runners_last_step_is_recorded_though_it_is_never_sent(recorder, script):
    script.replies = [claude(use("t1", "Oslo"), stop="tool_use")]

    @anthropic.beta_async_tool
    async def weather(city: str) -> str:
        """The weather in a city."""
        return "rain"

    async def main():
        async with recorder.wrap(anthropic.AsyncAnthropic(base_url=script.url, api_key="made-up")) as client:
            runner = client.beta.messages.tool_runner(**REQUEST, tools=[weather])
            await anext(runner)
            await runner.generate_tool_call_response()

    asyncio.run(main())
    assert story(recorder.path)[1:] == [("weather", "success")]
