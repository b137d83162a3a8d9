import asyncio

import pytest
from google import genai
from google.genai import errors
from google.oauth2.credentials import Credentials

from tests.runreel.recording.logs import records, replies_again, story
from tests.runreel.recording.scripted import HITS, SIGNATURE, THOUGHT, gemini

MODEL, ANSWER = "gemini-2.5-flash", "Yes, it rains there all day long."
EVERY_WAY = pytest.mark.parametrize("way", ["whole", "stream", "async", "async stream"])


def weather(city: str) -> str:
    """The weather in a city."""
    return {"Oslo": "rain"}[city]


def call(city):
    return {"functionCall": {"name": "weather", "args": {"city": city}}}


@pytest.fixture
def client(recorder, script):
    return recorder.wrap(genai.Client(api_key="made-up", vertexai=False, http_options={"base_url": script.url}))


def send(way, owner, method, *args, **kwargs):
    answer = getattr(owner, f"{method}_stream" if "stream" in way else method)(*args, **kwargs)

    async def read():
        return [chunk async for chunk in await answer] if "stream" in way else await answer

    return asyncio.run(read()) if "async" in way else list(answer)


def generate(way, client, **request):
    models = (client.aio if "async" in way else client).models
    return send(way, models, "generate_content", model=MODEL, contents="Rain?", **request)


@EVERY_WAY
def test_thinking_search_and_code(client, recorder, script, way):
    sources = [{"web": {"uri": hit["url"], "title": hit["title"]}} for hit in HITS]
    reply = gemini(
        {"text": THOUGHT, "thought": True},
        {"executableCode": {"language": "PYTHON", "code": "1 / 0"}, "thoughtSignature": SIGNATURE},
        {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "ZeroDivisionError"}},
        {"text": ANSWER},
        groundingMetadata={"webSearchQueries": ["Oslo rain"], "groundingChunks": sources},
    )
    script.replies = [reply]
    extra = {"extra_body": {"labels": {"team": "a"}}}
    config = {"system_instruction": "Be brief.", "tools": [{"google_search": {}}], "seed": 1, "http_options": extra}
    assert generate(way, client, config=config)
    steps = [("google_search", "success"), ("code_execution", "error")]
    assert story(recorder.path) == [("user", "Rain?"), ("thinking", THOUGHT), *steps, ("assistant", ANSWER)]
    assert records(recorder.path, "toolUsed")[1]["result"] == HITS
    assert replies_again(recorder.path) == [reply]
    asked, outcome = records(recorder.path, "llm_call", "llm_response")
    assert (asked["model"], asked["provider"], asked["tools"]) == (MODEL, "gcp.gemini", [{"googleSearch": {}}])
    assert asked["messages"] == [{"role": "system", "parts": [{"text": "Be brief."}]}, *script.requests[0]["contents"]]
    assert asked["parameters"] == {"generationConfig": {"seed": 1}, "labels": {"team": "a"}}
    assert (outcome["responseId"], outcome["usage"]["promptTokenCount"]) == ("g1", 30)


@EVERY_WAY
def test_a_chat_with_automatic_function_calling(client, recorder, script, way):
    script.replies = [gemini(call("Oslo"), call("Atlantis")), gemini({"text": ANSWER}), gemini({"text": "Bring one."})]
    chat = (client.aio if "async" in way else client).chats.create(model=MODEL, config={"tools": [weather]})
    for words in ("Rain?", "A coat?"):
        assert send(way, chat, "send_message", words)
    told = [words for _, words in story(recorder.path)]
    assert told == ["Rain?", "success", "error", ANSWER, "A coat?", "Bring one."]
    assert [step["args"]["city"] for step in records(recorder.path, "tool_call")] == ["Oslo", "Atlantis"]


@EVERY_WAY
def test_a_traced_function_is_one_step(client, recorder, script, way):
    script.replies = [gemini(call("Oslo"), call("Oslo")), gemini({"text": ANSWER})]
    generate(way, client, config={"tools": [recorder.traced(weather)]})
    assert [words for _, words in story(recorder.path)] == ["Rain?", "success", "success", ANSWER]


@pytest.mark.parametrize("way", ["stream", "async stream"])
def test_errors_before_and_during_a_stream(client, recorder, script, way):
    script.replies = [400, [gemini({"text": "Ye"}), {"error": {"code": 503, "message": "Overloaded."}}]]
    for _ in range(2):
        with pytest.raises(errors.APIError):
            generate(way, client)
    refused, broken = records(recorder.path, "llm_response")
    assert "Try later." in refused["errorMsg"]
    assert (broken["ok"], broken["errorMsg"], broken["content"]) == (False, "Overloaded.", "Ye")


def test_a_stream_left_early_and_a_blocked_prompt(client, recorder, script):
    script.replies = [gemini({"text": ANSWER}), {"promptFeedback": {"blockReason": "SAFETY"}}, {"totalTokens": 2}]
    next(client.models.generate_content_stream(model=MODEL, contents="Rain?"))
    generate("whole", client)
    client.models.count_tokens(model=MODEL, contents="Rain?")
    left, blocked = records(recorder.path, "llm_response")
    assert (left["incomplete"], blocked["errorMsg"]) == (True, "The prompt was blocked: SAFETY")


def test_vertex_with_streamed_arguments(recorder, script):
    pieces = [
        {"name": "weather"},
        {"partialArgs": [{"jsonPath": "$.places[0].city", "stringValue": "Os", "willContinue": True}]},
        {
            "partialArgs": [
                {"jsonPath": "$.places[0].city", "stringValue": "lo"},
                {"jsonPath": "$.days", "numberValue": 2},
            ]
        },
    ]
    script.replies = [
        gemini(*({"functionCall": piece | {"willContinue": True}} for piece in pieces), {"functionCall": {}})
    ]
    options = {"project": "p", "location": "europe-west1", "http_options": {"base_url": script.url}}
    generate("stream", recorder.wrap(genai.Client(vertexai=True, credentials=Credentials("made-up"), **options)))
    asked, outcome = records(recorder.path, "llm_call", "llm_response")
    assert (asked["model"], asked["provider"]) == (MODEL, "gcp.vertex_ai")
    assert [each["args"] for each in outcome["tool_calls"]] == [{"places": [{"city": "Oslo"}], "days": 2}]
