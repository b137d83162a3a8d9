import json

import pytest

from runreel.messages.message import Media, Text, Thinking, ToolCall, ToolResult, Unknown
from runreel.messages.openai_chat import write_stored
from runreel.messages.reading import read_message, read_part
from runreel.messages.telemetry import read_messages

URL = "data:image/png;base64,AAAA"
FUNCTION = {"id": "a", "type": "function", "function": {"name": "ls", "arguments": {"all": True}}}
HOSTED = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}


def said(role, content, **fields):
    return {"role": role, "content": content, **fields}


def stored(value, role="user"):
    return list(map(write_stored, read_messages(value, role)))


@pytest.mark.parametrize(
    "block",
    [
        "Hi",
        {"type": "text", "text": "Hi"},
        {"type": "output_text", "text": "Hi"},
        {"type": "text", "content": "Hi"},
        {"type": "refusal", "refusal": "Hi"},
        {"text": "Hi", "function_call": None},
        {"message_content": {"type": "text", "text": "Hi"}},
    ],
)
def test_text(block):
    assert (type(part := read_part(block)), part.text) == (Text, "Hi")


@pytest.mark.parametrize(
    "block",
    [
        {"type": "thinking", "thinking": "Hmm", "signature": "x"},
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]},
        {"type": "reasoning", "content": "Hmm"},
        {"text": "Hmm", "thought": True},
    ],
)
def test_thinking(block):
    assert (type(part := read_part(block)), part.text) == (Thinking, "Hmm")


@pytest.mark.parametrize(
    "sent",
    [
        said("assistant", None, tool_calls=[FUNCTION]),
        said("assistant", None, tool_calls=[{"tool_call": FUNCTION}]),
        said("assistant", [{"type": "tool_use", "id": "a", "name": "ls", "input": {"all": True}}]),
        said("assistant", [{"type": "tool_use", "id": "a", "name": "ls"}], tool_calls=[FUNCTION]),
        said("assistant", [{"toolUse": {"toolUseId": "a", "name": "ls", "input": {"all": True}}}]),
        {"role": "model", "parts": [{"function_call": {"id": "a", "name": "ls", "args": {"all": True}}}]},
        {"role": "AI", "parts": [{"type": "tool_call", "id": "a", "name": "ls", "arguments": {"all": True}}]},
        {"type": "function_call", "id": "item", "call_id": "a", "name": "ls", "arguments": {"all": True}},
    ],
)
def test_a_tool_call(sent):
    message = read_message(sent)
    assert message.role == "assistant"
    assert [(call.id, call.name, call.arguments) for call in message.calls] == [("a", "ls", {"all": True})]


@pytest.mark.parametrize(
    ("sent", "is_error"),
    [
        (said("tool", "ok", tool_call_id="a"), None),
        (said("user", [{"type": "tool_result", "tool_use_id": "a", "content": "ok", "is_error": False}]), False),
        (said("user", [{"toolResult": {"toolUseId": "a", "content": "ok", "status": "error"}}]), True),
        (said("user", [{"function_response": {"id": "a", "response": "ok"}}]), None),
        (said("tool", [{"type": "tool_call_response", "id": "a", "response": "ok"}]), None),
        ({"type": "function_call_output", "call_id": "a", "output": "ok"}, None),
    ],
)
def test_a_tool_result(sent, is_error):
    assert [(each.call_id, each.content, each.is_error) for each in read_message(sent).results] == [
        ("a", "ok", is_error)
    ]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image_url", "image_url": {"url": URL}},
        {"type": "input_image", "image_url": URL},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        {"message_content": {"type": "image", "image": {"image": {"url": URL}}}},
    ],
)
def test_an_image(block):
    assert read_message(said("user", [block])).attachments == [{"type": "image", "fileName": "image", "url": URL}]


def test_parts_keep_their_order_and_an_unknown_one_is_kept():
    odd, image = {"type": "hologram", "depth": 3}, {"type": "input_image", "image_url": URL}
    message = read_message(said("assistant", [odd, "Hi", image], reasoning_content="Hmm", tool_calls=[FUNCTION]))
    assert list(map(type, message.parts)) == [Thinking, Unknown, Text, Media, ToolCall]
    assert message.parts[1].source == odd


def test_a_providers_own_tools_are_not_the_agents():
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    message = read_message(said("assistant", [HOSTED, found]))
    assert (list(map(type, message.parts)), message.calls, message.results) == ([ToolCall, ToolResult], [], [])
    (call,) = read_message({"type": "web_search_call", "id": "w", "status": "failed"}).parts
    assert (call.name, call.provider_only, call.result.is_error) == ("web_search", True, True)


def test_telemetry_is_unwrapped_and_takes_the_given_role():
    reply = json.dumps({"choices": [{"message": {"content": '[{"type": "text", "text": "Hi"}]'}}]})
    assert stored(reply, "assistant") == stored("Hi", "assistant") == [said("assistant", "Hi")]


def test_the_stored_form_has_each_result_apart_and_nothing_empty():
    result = {"type": "tool_result", "tool_use_id": "a", "content": "", "is_error": True}
    call = {"type": "tool_call", "id": "a", "name": "ls", "arguments": '{"all": true}'}
    sent = [
        said("assistant", [{"type": "thinking", "thinking": "Hmm"}, HOSTED, call], id="m"),
        said("user", ["Go on", result]),
        said("user", [{"type": "text", "text": ""}]),
    ]
    assert stored(sent) == [
        said("assistant", [{"type": "text", "text": ""}, HOSTED], reasoning="Hmm", tool_calls=[FUNCTION], id="m"),
        said("tool", None, tool_call_id="a", is_error=True),
        said("user", "Go on"),
    ]
