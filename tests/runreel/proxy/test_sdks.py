"""The real SDKs, through the proxy."""

import json

import anthropic
import openai
import pytest
from google import genai

from runreel import EventRecorder
from runreel.proxy.lookups import recorded_lookups
from runreel.schema.runlog import translate
from tests.runreel.proxy.upstream import QUESTION
from tests.runreel.recording.logs import records, replies_again, story
from tests.runreel.recording.scripted import SIGNATURE, THOUGHT, claude, completion, gemini, response, said

KEY = "a-key-of-no-known-form"
ANSWER = "Buy milk."
ARGUMENTS = {"path": "todo.txt"}


def openai_client(url):
    return openai.OpenAI(base_url=url, api_key=KEY, max_retries=0)


def anthropic_client(url):
    return anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0)


def gemini_client(url):
    return genai.Client(api_key=KEY, http_options={"base_url": url})


def chat(client, stream):
    call = {"id": "call_1", "type": "function", "function": {"name": "read", "arguments": json.dumps(ARGUMENTS)}}
    later = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "call_1", "content": "milk"}]
    first = completion(reasoning_content=THOUGHT, tool_calls=[call])
    deltas = {"reasoning_content": THOUGHT}, {"tool_calls": [call | {"index": 0}]}
    chunks = [first | {"choices": [{"index": 0, "delta": each, "finish_reason": "stop"}]} for each in deltas]
    yield chunks if stream else first, completion(content=ANSWER)
    for messages in ([QUESTION], [QUESTION, *later]):
        list(client.chat.completions.create(model="gpt-4o", messages=messages, stream=stream))


def responses(client, stream):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    thought = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}
    call = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "call_1",
        "name": "read",
        "arguments": json.dumps(ARGUMENTS),
    }
    result = {"type": "function_call_output", "call_id": "call_1", "output": "milk"}
    yield response(thought, call), response(said(ANSWER))
    for items in ([QUESTION], [QUESTION, thought, call, result]):
        list(client.responses.create(model="gpt-5", input=items, stream=stream))


def messages(client, stream):
    thought = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
    call = {"type": "tool_use", "id": "call_1", "name": "read", "input": ARGUMENTS}
    result = {"type": "tool_result", "tool_use_id": "call_1", "content": "milk"}
    later = [{"role": "assistant", "content": [thought, call]}, {"role": "user", "content": [result]}]
    yield claude(thought, call, stop="tool_use"), claude({"type": "text", "text": ANSWER})
    for sent in ([QUESTION], [QUESTION, *later]):
        list(
            client.beta.messages.create(
                model="claude-x", max_tokens=9, system="Be brief.", messages=sent, stream=stream
            )
        )


def contents(client, stream):
    call = {"functionCall": {"name": "read", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
    question = {"role": "user", "parts": [{"text": QUESTION["content"]}]}
    result = {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": {"output": "milk"}}}]}
    yield gemini({"text": THOUGHT, "thought": True}, call), gemini({"text": ANSWER})
    generate = client.models.generate_content_stream if stream else client.models.generate_content
    for sent in ([question], [question, {"role": "model", "parts": [call]}, result]):
        list(generate(model="gemini-2.5-flash", contents=sent))


AGENTS = {
    chat: (openai_client, "openai", "/v1"),
    responses: (openai_client, "openai", "/v1"),
    messages: (anthropic_client, "anthropic", ""),
    contents: (gemini_client, "gemini", ""),
}


def play(agent, client, stream, script):
    for replies in agent(client, stream):
        script.replies += replies
    return list(replies)


def inputs(path):
    names = "model", "api", "messages", "n_repeated", "tools", "parameters"
    return [{name: call.get(name) for name in names} for call in records(path, "llm_call")]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("agent", AGENTS)
def test_it_records_what_a_wrapped_client_does(agent, stream, script, proxy_to):
    make, vendor, version = AGENTS[agent]
    proxy, recorder = proxy_to(script), EventRecorder()
    replies = play(agent, make(getattr(proxy, vendor)), stream, script)
    play(agent, recorder.wrap(make(script.url + version)), stream, script)

    assert script.requests[:2] == script.requests[2:]
    told = [("user", QUESTION["content"]), ("thinking", THOUGHT), ("read", "success"), ("assistant", ANSWER)]
    assert story(proxy.log()) == story(recorder.path) == told
    assert inputs(proxy.log()) == inputs(recorder.path)
    assert replies_again(proxy.log()) == replies_again(recorder.path)
    if not (agent is chat and stream):
        assert replies_again(proxy.log()) == replies
    assert not any(reply.get("incomplete") for reply in records(proxy.log(), "llm_response"))


def test_a_providers_error_reaches_the_sdk_and_the_log(script, proxy_to):
    proxy, script.replies = proxy_to(script), [429]
    with pytest.raises(anthropic.RateLimitError, match="Try later"):
        anthropic_client(proxy.anthropic).messages.create(model="claude-x", max_tokens=9, messages=[QUESTION])
    [reply] = records(proxy.log(), "llm_response")
    assert (reply["ok"], reply["httpStatus"], reply["errorMsg"]) == (False, 429, "HTTP 429: Try later.")


def test_embeddings_counts_and_lists_are_kept_and_only_embeddings_are_model_calls(script, proxy_to):
    proxy = proxy_to(script)
    vectors = {"data": [{"index": 0, "embedding": [0.5, 0.25]}], "usage": {"prompt_tokens": 3, "total_tokens": 3}}
    replies = [vectors, {"input_tokens": 4}, {"input_tokens": 8}, {"totalTokens": 5}, {"data": [{"id": "gpt-5"}]}]
    script.replies += replies
    longer = [QUESTION, {"role": "assistant", "content": ANSWER}]
    client, google = openai_client(proxy.openai), gemini_client(proxy.gemini)
    assert client.embeddings.create(model="small", input="milk").data[0].embedding == [0.5, 0.25]
    for sent in ([QUESTION], longer):
        anthropic_client(proxy.anthropic).messages.count_tokens(model="claude-x", messages=sent)
    assert google.models.count_tokens(model="gemini-x", contents="milk").total_tokens == 5
    assert [model.id for model in client.models.list()] == ["gpt-5"]

    found = recorded_lookups(map(translate, records(proxy.log())))
    assert [each.reply for each in found] == replies
    assert [(each.kind, each.request.model) for each in found] == [
        ("embeddings", "small"),
        *(("token_count", model) for model in ("claude-x", "claude-x", "gemini-x")),
        ("models", ""),
    ]
    assert (found[2].request.messages, found[2].event["messages"]) == (longer, longer[1:])
    [billed] = records(proxy.log(), "llm_response")
    assert (billed["operation"], billed["usage"]["prompt_tokens"]) == ("embeddings", 3)
