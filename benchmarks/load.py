"""The requests that the ingestion benchmarks send, and sending them."""

import json
import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.harness import real_text
from runreel.schema.values import Record

CONNECTIONS = 4
BATCH = 100
AGENTS = BATCH // 2


def trace_request(chooser: random.Random, trace_id: bytes, first: int = 0) -> bytes:
    """A hundred spans of a trace, model and tool in turn, each with 1 KB of input and 1 KB of output."""
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    start = time.time_ns() - 3600 * 10**9
    for number in range(first, first + BATCH):
        span = spans.add(
            trace_id=trace_id, span_id=(number + 1).to_bytes(8), name="execute_tool" if number % 2 else "chat"
        )
        span.parent_span_id = (1).to_bytes(8) if number else b""
        span.start_time_unix_nano, span.end_time_unix_nano = start + number * 10**8, start + (number + 1) * 10**8
        given, returned = real_text(chooser), real_text(chooser)
        attributes = _tool_attributes(number, given, returned) if number % 2 else _model_attributes(given, returned)
        for name, value in {"operation.name": span.name, **attributes}.items():
            attribute = span.attributes.add(key=f"gen_ai.{name}")
            setattr(attribute.value, "int_value" if isinstance(value, int) else "string_value", value)
    return request.SerializeToString()


def _tool_attributes(number: int, given: str, returned: str) -> Record:
    arguments = json.dumps({"query": given})
    return {
        "tool.name": "lookup",
        "tool.call.id": f"call-{number}",
        "tool.call.arguments": arguments,
        "tool.call.result": returned,
    }


def _model_attributes(given: str, returned: str) -> Record:
    def messages(role: str, text: str) -> str:
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    return {
        "request.model": "gpt-4o",
        "usage.input_tokens": 250,
        "usage.output_tokens": 250,
        "input.messages": messages("user", given),
        "output.messages": messages("assistant", returned),
    }


def native_batch(chooser: random.Random, number: int) -> list[Record]:
    """A hundred events of about 1 KB: fifty tool calls and their results, in one of the sessions being written."""
    events = []
    for call in range(BATCH // 2):
        common = {"sessionId": f"run-{number // 40}-{number % CONNECTIONS}", "type": "toolUsed", "tool": "lookup"}
        common |= {"actionId": f"{number}-{call}", "timestamp": 1_750_000_000_000 + number * 1000 + call}
        events.append(
            common | {"id": f"{number}-{call}a", "status": "start", "arguments": {"query": real_text(chooser, 850)}}
        )
        events.append(common | {"id": f"{number}-{call}b", "status": "success", "result": real_text(chooser, 850)})
    return events


def single_events(chooser: random.Random, number: int) -> list[Record]:
    """`native_batch`, as fifty agents would send it: a call for each, and then its result."""
    events = [event | {"sessionId": f"agent-{at // 2}"} for at, event in enumerate(native_batch(chooser, number))]
    return events[::2] + events[1::2]


def post_all(
    port: int, path: str, headers: dict[str, str], bodies: Sequence[bytes], connections: int = CONNECTIONS
) -> None:
    """With the standard library's client, which leaves the most of the machine to the server."""
    local = threading.local()

    def post(body: bytes) -> None:
        if not hasattr(local, "connection"):
            local.connection = HTTPConnection("127.0.0.1", port, timeout=300)
        local.connection.request("POST", path, body, headers)
        response = local.connection.getresponse()
        reply = response.read()
        assert response.status in (200, 202), reply

    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(post, bodies))
