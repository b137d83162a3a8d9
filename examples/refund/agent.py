"""An agent that settles a refund. It knows nothing of Runreel, and needs only Python."""

import json
import os
import urllib.request
from datetime import date
from pathlib import Path
from typing import Any

POLICY = "Refund an order in full if it arrived damaged."
ORDERS = {"1042": {"item": "teapot", "paid": 35, "arrived": "damaged"}}


def find_order(order: str) -> str:
    return json.dumps(ORDERS.get(order, "There is no such order."))


def refund(order: str, amount: int) -> str:
    Path("refunds.txt").write_text(f"Order {order}: ${amount}\n")
    return "Refunded."


def tool(name: str, **types: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in types.items()}}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def ask(messages: list[Any]) -> Any:
    tools = [tool("find_order", order="string"), tool("refund", order="string", amount="integer")]
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        json.dumps({"model": "gpt-4o", "messages": messages, "tools": tools}).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY')}"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def settle(complaint: str) -> str:
    system = f"You settle refunds. Today is {date.today()}.\n{POLICY}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": complaint}]
    while (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            function: Any = {"find_order": find_order, "refund": refund}[call["function"]["name"]]
            result = function(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return reply["content"]


if __name__ == "__main__":
    print(settle("Order 1042 came in pieces. I would like my money back."))
