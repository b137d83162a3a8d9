"""A wrapped client's replies go back to their provider as they came, with their signatures."""

import anthropic
import openai
import pytest
from google import genai

from runreel import rebuild_request
from tests.runreel.recording.scripted import HITS, SIGNATURE, THOUGHT, claude, gemini, response, said
from tests.runreel.runs.rules import check_every_cut

QUESTION = {"role": "user", "content": "Is it raining in Oslo?"}
SCHEMA = {"type": "object", "properties": {}}


@pytest.fixture
def chat_client(recorder, script):
    return recorder.wrap(openai.OpenAI(base_url=script.url, api_key="made-up", max_retries=0))


def test_anthropics_last_reply_goes_back_with_its_signed_thinking(recorder, script):
    blocks = [
        {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE},
        {"type": "text", "text": "Looking."},
        {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "rain in Oslo today"}},
        {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": HITS},
        {"type": "text", "text": "Now the window."},
        {"type": "tool_use", "id": "c1", "name": "window", "input": {}},
    ]
    script.replies, tools = [claude(*blocks, stop="tool_use")], [{"name": "window", "input_schema": SCHEMA}]
    client = recorder.wrap(anthropic.Anthropic(base_url=script.url, api_key="made-up", max_retries=0))
    client.messages.create(
        model="claude-sonnet-4-5", max_tokens=99, system="Be brief.", messages=[QUESTION], tools=tools
    )
    with recorder.tool("window", call_id="c1") as step:
        step.result = "wet"

    resumed = rebuild_request(recorder.path, format="anthropic")
    outcome = {"type": "tool_result", "tool_use_id": "c1", "content": "wet", "is_error": False}
    assert [message["content"] for message in resumed.messages[1:]] == [blocks, [outcome]]
    assert (resumed.system, resumed.tools, resumed.parameters) == ("Be brief.", tools, {"max_tokens": 99})
    assert resumed.warnings == []
    elsewhere = rebuild_request(recorder.path, format="openai")
    assert [block["text"] for block in elsewhere.messages[2]["content"]] == ["Looking.", "Now the window."]
    assert ["provider ran" in elsewhere.warnings[0], "thinking" in elsewhere.warnings[1]] == [True, True]
    check_every_cut(recorder.path)


def test_a_conversation_that_openai_held_is_put_together(chat_client, recorder, script):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "window", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c1", "output": "wet"}
    script.replies = [response(reasoning, call), response(said("Yes.")), response(said("Bring one."))]
    chat_client.responses.create(model="gpt-5", input=[QUESTION])
    for given in ([output], "A coat?"):
        chat_client.responses.create(model="gpt-5", input=given, previous_response_id="resp_1")

    resumed = rebuild_request(recorder.path, format="responses")
    assert resumed.messages[:4] == [QUESTION, reasoning, call, output]
    assert [item["content"] for item in resumed.messages[4:]] == ["Yes.", "A coat?", "Bring one."]
    assert (resumed.parameters, resumed.warnings) == (None, [])
    check_every_cut(recorder.path)


def test_geminis_last_reply_goes_back_with_its_signature(recorder, script):
    asked = {"functionCall": {"name": "window", "args": {"side": "north"}}, "thoughtSignature": SIGNATURE}
    script.replies = [gemini(asked)]
    client = recorder.wrap(genai.Client(api_key="made-up", http_options={"base_url": script.url}))
    client.models.generate_content(
        model="gemini-2.5-flash", contents="Rain?", config={"system_instruction": "Be brief."}
    )
    with recorder.tool("window", {"side": "north"}) as step:
        step.result = "wet"

    resumed = rebuild_request(recorder.path, format="gemini")
    answered = {"name": "window", "response": {"output": "wet"}}
    assert [content["parts"] for content in resumed.messages] == [
        [{"text": "Rain?"}],
        [asked],
        [{"functionResponse": answered}],
    ]
    assert (resumed.system, resumed.warnings) == ("Be brief.", [])
    check_every_cut(recorder.path)
