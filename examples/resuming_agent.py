"""An agent that picks up where its last attempt stopped: `python resuming_agent.py [RUN_ID]`."""

import json
import sys
from pathlib import Path
from typing import Any

from openai import OpenAI

from runreel import EventRecorder, rebuild_messages

TASK = "Invite Ada, Ben and Cleo."
PARAMETERS = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
SCHEMAS: Any = [{"type": "function", "function": {"name": "invite", "parameters": PARAMETERS}}]


def invite(name: str) -> str:
    with Path("invitations.txt").open("a") as invitations:
        print(name, file=invitations)
    return f"Invited {name}."


earlier_run = sys.argv[1] if len(sys.argv) > 1 else None
messages: list[Any] = rebuild_messages(earlier_run) if earlier_run else [{"role": "user", "content": TASK}]
# The same id carries the same log on, so that this attempt can be resumed in its turn.
with EventRecorder(earlier_run) as recorder:
    client = recorder.wrap(OpenAI())
    if not earlier_run:
        recorder.start(TASK)
    while True:
        reply: Any = client.chat.completions.create(model="gpt-4o", messages=messages, tools=SCHEMAS).choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            break
        for wanted in reply.tool_calls:
            args = json.loads(wanted.function.arguments)
            with recorder.tool("invite", args, call_id=wanted.id) as call:
                call.result = invite(**args)
            messages.append({"role": "tool", "tool_call_id": wanted.id, "content": call.result})
    print(reply.content)
