import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from runreel.errors import InvalidInput
from runreel.messages.message import Text, ToolCall
from runreel.messages.replies import AnthropicMessage, ChatCompletion, OpenAIResponse
from runreel.messages.replies.kept import kept_reply, recorded_reply
from runreel.messages.usage import read_usage
from tests.runreel.recording.mock_model import anthropic_message, chat_completion, response


@pytest.mark.parametrize(
    ("reply_type", "answer"),
    [(ChatCompletion, chat_completion), (OpenAIResponse, response), (AnthropicMessage, anthropic_message)],
)
def test_every_api_gives_one_message_whole_or_streamed(reply_type, answer):
    body, chunks = answer({"messages": [{"role": "user"}]})
    whole, streamed = reply_type(), reply_type()
    whole.take_whole(body)
    for chunk in chunks:
        streamed.take_chunk(chunk)
    parts = [Text("Let me look."), ToolCall("call_1", "read_file", {"path": "todo.txt"})]
    for reply in (whole, streamed):
        assert [replace(part, source={}) for part in reply.message.parts] == parts
        assert reply.body == body
    assert read_usage(whole.usage) == read_usage(streamed.usage)


def test_a_call_that_the_provider_runs_is_not_asked_of_the_agent():
    reply = AnthropicMessage()
    reply.take_chunk({"type": "content_block_start", "index": 0, "content_block": {"type": "server_tool_use"}})
    reply.take_chunk({"index": 0, "delta": {"type": "input_json_delta", "partial_json": "{}"}})
    assert reply.message.calls == []


TEXTS = st.sampled_from(
    ["", "a", "$same", "A sentence that is long enough to refer to. " * 2, "that is long enough to refer to"]
)
VALUES = st.recursive(
    TEXTS | st.sampled_from([None, 1, 1.0, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60)
@given(other=VALUES, arguments=VALUES, words=TEXTS)
def test_a_kept_reply_comes_back_exactly(other, arguments, words):
    body = {
        "other": other,
        "input": arguments,
        "texts": [words, json.dumps(arguments), json.dumps(arguments, indent=1)],
    }
    event = {"type": "llmCall", "output": words, "tool_calls": [{"args": arguments}]}
    assert json.dumps(recorded_reply([event | {"reply": kept_reply(body, [event])}], {})) == json.dumps(body)


def test_a_reply_whose_words_have_moved_is_refused():
    event = {"type": "llmCall", "output": "The key is abc, and the rest of this is cited."}
    event["reply"] = kept_reply({"text": "and the rest of this is cited."}, [event])
    with pytest.raises(InvalidInput, match="`output` is missing, cut or masked"):
        recorded_reply([event | {"output": event["output"].replace("abc", "[REDACTED:secret]")}], {})
