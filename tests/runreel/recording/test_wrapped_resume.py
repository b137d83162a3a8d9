"""A wrapped client's log alone is enough to carry its conversation on."""

import anthropic
import openai
import pytest
from google import genai

from runreel import rebuild_messages
from runreel.runs.functions import rebuild_request
from tests.runreel.recording.scripted import SIGNATURE, THOUGHT, claude, completion, gemini, response, said

pytestmark = pytest.mark.filterwarnings("ignore:.*assistant", "ignore:Blocks of thinking")
TURNS = [("user", "Rain?"), ("assistant", "Yes."), ("user", "A coat?"), ("assistant", "Bring one.")]
PROMPTS, ANSWERS = ([words for _, words in TURNS[start::2]] for start in (0, 1))


def resumed(recorder):
    return [(message["role"], message["content"]) for message in rebuild_messages(recorder.path)]


@pytest.mark.parametrize("streams", [False, True])
def test_chat_completions(recorder, script, streams):
    script.replies = [completion(content=words) for words in ANSWERS]
    client = recorder.wrap(openai.OpenAI(base_url=script.url, api_key="made-up"))
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object", "properties": {}}}}]
    for count in (1, 3):
        messages = [{"role": role, "content": words} for role, words in TURNS[:count]]
        list(client.chat.completions.create(model="m", messages=messages, tools=tools, temperature=0.2, stream=streams))
    assert resumed(recorder) == TURNS
    request = rebuild_request(recorder.path)
    assert (request.tools, request.parameters) == (tools, {"temperature": 0.2})


def test_responses_that_the_provider_holds(recorder, script):
    script.replies = [response(said(words)) for words in ANSWERS]
    client = recorder.wrap(openai.OpenAI(base_url=script.url, api_key="made-up"))
    first = client.responses.create(model="m", input=PROMPTS[0])
    client.responses.create(model="m", input=PROMPTS[1], previous_response_id=first.id)
    assert resumed(recorder) == TURNS


def test_anthropic_with_thinking_and_no_system_prompt(recorder, script):
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
    script.replies = [claude(thinking, {"type": "text", "text": words}) for words in ANSWERS]
    client = recorder.wrap(anthropic.Anthropic(base_url=script.url, api_key="made-up"))
    messages = []
    for prompt in PROMPTS:
        messages.append({"role": "user", "content": prompt})
        with client.messages.stream(model="m", max_tokens=9, messages=messages) as stream:
            messages.append({"role": "assistant", "content": stream.get_final_message().content})
    assert resumed(recorder) == TURNS


def test_a_gemini_chat(recorder, script):
    script.replies = [gemini({"text": words}) for words in ANSWERS]
    client = recorder.wrap(genai.Client(api_key="made-up", http_options={"base_url": script.url}))
    chat = client.chats.create(model="gemini-2.5-flash")
    for prompt in PROMPTS:
        chat.send_message(prompt)
    assert resumed(recorder) == TURNS
