"""A help desk agent for Runreel's demo: `python agent.py RIDE VERSION`. It knows nothing of Runreel."""

import json
import os
import sys
import urllib.request
from typing import Any

PENCE_A_MINUTE = 10
RIDES: dict[str, dict[str, Any]] = {
    "R-2041": {"start": "23:48", "end": "00:11", "charged": 900, "rider": "rider-17@example.com"},
    "R-2057": {"start": "08:30", "end": "08:47", "charged": 340, "rider": "rider-52@example.com"},
    "R-2113": {"start": "23:55", "end": "00:24", "charged": 900, "rider": "rider-08@example.com"},
    "R-2160": {"start": "17:55", "end": "18:20", "charged": 500, "rider": "rider-33@example.com"},
    "R-2198": {"start": "23:31", "end": "00:02", "charged": 620, "rider": "rider-64@example.com"},
}


def find_ride(ride: str) -> dict[str, Any]:
    if ride not in RIDES:
        raise LookupError(f"There is no ride {ride}")
    return RIDES[ride]


def work_out_fare(ride: str) -> dict[str, Any]:
    start, end = (int(RIDES[ride][edge][:2]) * 60 + int(RIDES[ride][edge][3:]) for edge in ("start", "end"))
    # Here is the bug: version 1.1 forgets that a ride can pass midnight.
    minutes = end - start if sys.argv[2] == "1.1" else (end - start) % (24 * 60)
    if minutes < 0:
        raise ValueError(f"Ride {ride} ends {-minutes} minutes before it starts")
    return {"minutes": minutes, "fare": minutes * PENCE_A_MINUTE}


def refund(ride: str, pence: int) -> dict[str, Any]:
    print(f"Refunded {pence}p for {ride}.")
    return {"refunded": pence}


TOOLS: dict[str, Any] = {tool.__name__: tool for tool in (find_ride, work_out_fare, refund)}


def ask(messages: list[Any]) -> list[Any]:
    body = {
        "model": "scripted",
        "max_tokens": 500,
        "system": "You are the help desk of Harbour Bikes. Refund whatever a rider was overcharged.",
        "tools": [{"name": name, "input_schema": {"type": "object"}} for name in TOOLS],
        "messages": messages,
    }
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)["content"]
    except OSError as error:
        sys.exit(f"The model did not answer: {error}")


def use(call: dict[str, Any]) -> dict[str, Any]:
    result = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        return result | {"content": json.dumps(TOOLS[call["name"]](**call["input"]))}
    except (LookupError, ValueError) as error:
        return result | {"content": f"{type(error).__name__}: {error}", "is_error": True}


def answer(ticket: str) -> str:
    messages: list[Any] = [{"role": "user", "content": ticket}]
    while (reply := ask(messages))[-1]["type"] == "tool_use":
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": [use(reply[-1])]}]
    return reply[-1]["text"]


if __name__ == "__main__":
    if len(sys.argv) != 3 or "ANTHROPIC_BASE_URL" not in os.environ:
        sys.exit("Usage: runreel rerun recording.jsonl -- python agent.py RIDE VERSION")
    print(answer(f"I think that I was charged too much for ride {sys.argv[1]}."))
