from openai_story import ask
from opentelemetry import _logs
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from tracing import provider
from travel import PROMPTS, VARIANT

if VARIANT.endswith("logs"):
    logs = LoggerProvider()
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    _logs.set_logger_provider(logs)

OpenAIInstrumentor().instrument(tracer_provider=provider)
tracer = provider.get_tracer("my-agent")

for prompt in PROMPTS:
    with tracer.start_as_current_span("turn", attributes={"gen_ai.conversation.id": "trip-1"}):
        ask(prompt)
