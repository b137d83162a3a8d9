import asyncio
from contextlib import suppress
from operator import attrgetter

import anthropic
import openai
import pytest

from runreel import EventRecorder
from runreel.messages.usage import read_usage
from tests.runreel.recording.logs import records

SYSTEM, QUESTION = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is to do?"}
APIS = {
    "chat.completions": (openai.OpenAI, openai.AsyncOpenAI, {"messages": [SYSTEM, QUESTION]}),
    "responses": (openai.OpenAI, openai.AsyncOpenAI, {"instructions": "Be brief.", "input": "What is to do?"}),
    "messages": (
        anthropic.Anthropic,
        anthropic.AsyncAnthropic,
        {"system": "Be brief.", "messages": [QUESTION], "max_tokens": 99},
    ),
}


class Api:
    def __init__(self, name, url):
        self.recorder = EventRecorder()
        self._resource_of, self._url = attrgetter(name), url
        self._sync, self._async, request = APIS[name]
        self.request = {"model": "mock", **request}

    def client(self, is_async=False):
        made = (self._async if is_async else self._sync)(base_url=self._url, api_key="made-up", max_retries=0)
        return self.recorder.wrap(made)

    def resource(self, client=None):
        return self._resource_of(client or self.client())

    def run_async(self, use):
        async def main():
            async with self.client(is_async=True) as client:
                await use(self.resource(client))

        asyncio.run(main())

    def assert_recorded_once(self):
        asked, call, reply = records(self.recorder.path)
        assert (asked["sender"], asked["content"]) == ("user", QUESTION["content"])
        assert (call["type"], call["model"], call["messages"]) == ("llm_call", "mock", [SYSTEM, QUESTION])
        assert (reply["call_id"], reply["model"], reply["ok"]) == (call["call_id"], "mock-1", True)
        assert reply["content"] == "Let me look."
        assert reply["tool_calls"] == [{"id": "call_1", "name": "read_file", "args": {"path": "todo.txt"}}]
        usage = read_usage(reply["usage"])
        assert (usage["inputTokens"], usage["outputTokens"]) == (30, 7)
        assert "incomplete" not in reply


@pytest.fixture(params=APIS)
def api(request, model, caplog):
    yield Api(request.param, model.url)
    assert [record.message for record in caplog.get_records("call") if record.name == "runreel"] == []


def test_a_call(api):
    assert api.resource().create(**api.request).model == "mock-1"
    api.assert_recorded_once()


def test_a_stream(api):
    stream = api.resource().create(**api.request, stream=True)
    assert isinstance(stream, openai.Stream | anthropic.Stream)
    assert len(list(stream)) >= 6
    api.assert_recorded_once()


def test_the_streaming_helper(api):
    with api.resource().stream(**api.request) as stream:
        assert list(stream)
    api.assert_recorded_once()


def test_a_raw_response(api):
    assert api.resource().with_raw_response.create(**api.request).parse().model == "mock-1"
    api.assert_recorded_once()


def test_a_raw_stream(api):
    assert list(api.resource().with_raw_response.create(**api.request, stream=True).parse())
    api.assert_recorded_once()


def test_an_async_call(api):
    api.run_async(lambda resource: resource.create(**api.request))
    api.assert_recorded_once()


def test_an_async_stream(api):
    async def use(resource):
        assert len([chunk async for chunk in await resource.create(**api.request, stream=True)]) >= 6

    api.run_async(use)
    api.assert_recorded_once()


def test_the_async_streaming_helper(api):
    async def use(resource):
        async with resource.stream(**api.request) as stream:
            assert [event async for event in stream]

    api.run_async(use)
    api.assert_recorded_once()


def test_a_copy_of_a_client_wrapped_twice_records_once(api):
    api.resource(api.recorder.wrap(api.client()).with_options(timeout=9)).create(**api.request)
    api.assert_recorded_once()


def test_a_refusal_is_recorded_and_raised(api):
    with pytest.raises((openai.NotFoundError, anthropic.NotFoundError)):
        api.resource().create(**api.request | {"model": "missing"})
    [reply] = records(api.recorder.path, "llm_response")
    assert reply["ok"] is False
    assert "The model is missing." in reply["errorMsg"]


def test_a_stream_that_fails_keeps_its_words(api):
    with suppress(openai.APIError, anthropic.APIError):
        list(api.resource().create(**api.request | {"model": "overloaded"}, stream=True))
    [reply] = records(api.recorder.path, "llm_response")
    assert (reply["ok"], reply["content"]) == (False, "Let me look.")
    assert "The model is overloaded." in reply["errorMsg"]


def test_a_stream_left_early_is_marked(api):
    with api.resource().stream(**api.request) as stream:
        next(stream)
    [reply] = records(api.recorder.path, "llm_response")
    assert (reply["ok"], reply["incomplete"]) == (True, True)


def test_an_async_stream_left_early_is_marked(api):
    async def use(resource):
        async with await resource.create(**api.request, stream=True) as stream:
            await anext(stream)
        assert records(api.recorder.path, "llm_response")[0]["incomplete"] is True

    api.run_async(use)


def test_an_unknown_client_is_returned_with_a_warning(caplog):
    assert EventRecorder().wrap("text") == "text"
    assert caplog.messages == [
        "Runreel: str is not an OpenAI, Anthropic or google-genai client, so it is not recorded."
    ]
