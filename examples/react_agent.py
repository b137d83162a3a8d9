"""A ReAct loop on the OpenAI API. The five marked lines record it."""

import json
from pathlib import Path
from typing import Any

from openai import OpenAI

from runreel import EventRecorder  # 1

TASK = "What is the first item in todo.txt?"
TOOLS = {"read_file": lambda path: Path(path).read_text()}
PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
SCHEMAS: Any = [{"type": "function", "function": {"name": "read_file", "parameters": PARAMETERS}}]

with EventRecorder() as recorder:  # 2
    client = recorder.wrap(OpenAI())  # 3
    recorder.start(TASK)  # 4
    messages: list[Any] = [{"role": "user", "content": TASK}]
    while True:
        reply: Any = client.chat.completions.create(model="gpt-4o", messages=messages, tools=SCHEMAS).choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            break
        for wanted in reply.tool_calls:
            name, args = wanted.function.name, json.loads(wanted.function.arguments)
            with recorder.tool(name, args, call_id=wanted.id) as call:  # 5
                call.result = TOOLS[name](**args)
            messages.append({"role": "tool", "tool_call_id": wanted.id, "content": call.result})
    print(reply.content)
