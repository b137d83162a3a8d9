"""A plain tool loop on the OpenAI client, which runs under two instrumentations."""

import json

import travel
from openai import OpenAI
from openai.lib.streaming.chat import ChatCompletionStreamState

PARAMETERS = {
    "get_weather": {"city": {"type": "string"}},
    "find_train": {"origin": {"type": "string"}, "destination": {"type": "string"}},
    "to_fahrenheit": {"celsius": {"type": "number"}},
}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}
    for name, properties in PARAMETERS.items()
]
client = OpenAI()
messages = [{"role": "system", "content": travel.TRAVEL}]


def complete():
    request = {"model": travel.GPT, "messages": messages, "tools": TOOLS}
    if not travel.STREAMED:
        return client.chat.completions.create(**request)
    state = ChatCompletionStreamState()
    for chunk in client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True}):
        state.handle_chunk(chunk)
    return state.get_final_completion()


def carry_out(function):
    try:
        return getattr(travel, function.name)(**json.loads(function.arguments))
    except RuntimeError as error:
        return f"Error: {error}"


def ask(prompt):
    messages.append({"role": "user", "content": prompt})
    while (reply := complete().choices[0].message).tool_calls:
        fields = {"id": True, "type": True, "function": {"name", "arguments"}}
        calls = [call.model_dump(include=fields) for call in reply.tool_calls]
        messages.append({"role": "assistant", "content": reply.content, "tool_calls": calls})
        for call in reply.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": carry_out(call.function)})
    messages.append({"role": "assistant", "content": reply.content})
