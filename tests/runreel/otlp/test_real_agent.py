"""Pydantic AI on a scripted model, through the OpenTelemetry SDK's exporter, to a real server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.usage import RequestUsage


def scripted(messages, _):
    first = ToolCallPart("weather", {"city": "Oslo"}, "call_1")
    part = first if len(messages) == 1 else TextPart("It is raining.")
    return ModelResponse([part], usage=RequestUsage(input_tokens=50, output_tokens=5))


def weather(city: str) -> str:
    return f"Rain in {city}"


@pytest.mark.parametrize("processor", [SimpleSpanProcessor, BatchSpanProcessor])
def test_an_instrumented_agent_is_replayed(server, processor):
    headers = {"Authorization": f"Bearer {server.key}"}
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", headers=headers, compression=Compression.Gzip)
    provider.add_span_processor(processor(exporter))
    agent = Agent(FunctionModel(scripted), tools=[weather])
    agent.instrument = InstrumentationSettings(tracer_provider=provider)
    name = f"pydantic-{processor.__name__}"
    # Browser tests leave an event loop running in the main thread.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, agent.run("Weather in Oslo?", conversation_id=name)).result()
    provider.shutdown()

    replay = server.api.get(f"/api/session/{name}/replay").json()
    stats, events = replay["session"]["stats"], replay["events"]
    assert [stats[name] for name in ("modelCalls", "toolCalls", "inputTokens", "outputTokens")] == [2, 1, 100, 10]
    assert replay["session"]["status"] == "stopped"
    assert [event["content"] for event in events if event["type"] == "chat"] == ["Weather in Oslo?", "It is raining."]
    assert [event["result"] for event in events if "result" in event] == ["Rain in Oslo"]
