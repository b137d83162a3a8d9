from langchain_openai import ChatOpenAI
from langgraph_story import converse
from openinference.instrumentation.langchain import LangChainInstrumentor
from tracing import provider

LangChainInstrumentor().instrument(tracer_provider=provider)
model = ChatOpenAI(model="gpt-4.1", stream_usage=True)
config = {"configurable": {"thread_id": "trip-1"}}  # Pass it to each invoke() or stream().

converse(model, config)
