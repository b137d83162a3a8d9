import travel
from langchain_anthropic import ChatAnthropic
from langgraph_story import converse
from opentelemetry.instrumentation.langchain import LangchainInstrumentor
from tracing import provider

LangchainInstrumentor().instrument(tracer_provider=provider)
config = {"configurable": {"thread_id": "trip-1"}}  # Pass it to each invoke() or stream().

converse(ChatAnthropic(model=travel.CLAUDE), config)
