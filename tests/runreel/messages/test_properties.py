from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from runreel.analysis.resuming.turns import turns_in
from runreel.messages import anthropic, genai, openai_chat
from runreel.messages.message import Message, Text, Thinking, ToolCall, ToolResult
from runreel.messages.reading import read_message, reply_in
from runreel.messages.replies import AnthropicMessage, ChatCompletion, GeminiContent, OpenAIResponse
from runreel.messages.telemetry import read_messages
from runreel.messages.usage import read_usage

WORDS = st.text("ab 北\n{", min_size=1, max_size=5).filter(str.strip)
# Each form's writer, and whether it holds thinking and failures.
FORMS = {
    "openai": (openai_chat.write_messages, False, False),
    "anthropic": (anthropic.write_messages, False, True),
    "genai": (lambda messages: list(map(genai.write_message, messages)), True, False),
}
# Random names would never reach a reader's branches.
FIELDS = """role type content parts contents text thinking thought message messages choices delta index id name function
    arguments input output summary result status tool_calls tool_call_id call_id function_call function_response
    toolUse toolResult message_content image image_url image_urls source media_type path mime_type modality response
    usage content_block item reasoning thinking_blocks input_tokens"""
VALUES = """user assistant tool text thinking reasoning tool_use tool_result tool_call function_call image image/png
    function_call_output image_generation_call content_block_start response.output_item.done input_json_delta
    [{"text":1}]"""
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", *VALUES.split()]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=5),
    max_leaves=12,
)
BLOCKS = st.builds(
    lambda kind, fields: fields | {"type": kind},
    st.sampled_from([None, *VALUES.split()]),
    st.dictionaries(st.sampled_from(FIELDS.split()), ANY_JSON, max_size=3),
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool"]), "content": st.lists(BLOCKS, max_size=3) | ANY_JSON},
    optional={"tool_calls": st.lists(BLOCKS, max_size=2)},
)


@st.composite
def conversations(draw, has_thinking, has_errors):
    messages = []
    for _ in range(draw(st.integers(1, 3))):
        calls = draw(st.lists(st.builds(ToolCall, WORDS, WORDS, st.dictionaries(WORDS, WORDS, max_size=2)), max_size=2))
        thinking = [Thinking(draw(WORDS))] if has_thinking else []
        messages.append(Message("user", [Text(draw(WORDS))]))
        messages.append(Message("assistant", [*thinking, Text(draw(WORDS)), *calls]))
        for call in calls:
            is_error = draw(st.booleans()) if has_errors else None
            messages.append(Message("tool", [ToolResult(call.id, draw(WORDS), is_error)]))
    return messages


def without_form(part):
    return replace(part, source={}, **({"flags_errors": False} if isinstance(part, ToolResult) else {}))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(data=st.data())
def test_what_is_written_reads_back_the_same(form, data):
    write, *holds = FORMS[form]
    messages = data.draw(conversations(*holds))
    read = read_messages(write(messages), "user")
    assert [Message(message.role, list(map(without_form, message.parts))) for message in read] == messages


@settings(max_examples=200)
@given(MESSAGES | BLOCKS | ANY_JSON)
def test_no_json_makes_a_reader_raise_or_is_changed_by_one(value):
    before = repr(value)
    messages = read_messages(value, "user")
    for write in (*(write for write, *_ in FORMS.values()), lambda read: list(map(openai_chat.write_stored, read))):
        write(messages)
    list(turns_in([value], Counter()))
    read_usage(value)
    read_message(reply_in(value))
    if isinstance(value, dict):
        read_message(value)
        for reply in (ChatCompletion(), OpenAIResponse(), AnthropicMessage(), GeminiContent()):
            reply.take_chunk(value)
            reply.take_whole(value | {"choices": [{"message": value}], "output": [value]})
            reply.take_chunk({"candidates": [{"content": {"parts": [value]}}], "choices": [{"delta": value}]})
            assert reply.message.role == "assistant"
    assert repr(value) == before
