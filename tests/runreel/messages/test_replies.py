import pytest

from runreel.messages.message import Message, Text, ToolCall
from runreel.messages.replies import AnthropicMessage, ChatCompletion, OpenAIResponse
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
    assert whole.message == streamed.message == Message("assistant", parts)
    assert read_usage(whole.usage) == read_usage(streamed.usage)


def test_a_call_that_the_provider_runs_is_not_asked_of_the_agent():
    reply = AnthropicMessage()
    reply.take_chunk({"type": "content_block_start", "index": 0, "content_block": {"type": "server_tool_use"}})
    reply.take_chunk({"index": 0, "delta": {"type": "input_json_delta", "partial_json": "{}"}})
    assert reply.message.calls == []
