import asyncio
import os

import travel
from llama_index.core import set_global_tokenizer
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.memory import Memory
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from tracing import provider

LlamaIndexInstrumentor().instrument(tracer_provider=provider)
llm = OpenAI("gpt-4.1", additional_kwargs={"stream_options": {"include_usage": True}})

# The usual tokenizer is downloaded.
set_global_tokenizer(str.split)
llm.api_base = os.environ["OPENAI_BASE_URL"]
options = {"llm": llm, "streaming": travel.STREAMED}
triage = FunctionAgent(name="triage", description="Routes questions.", system_prompt=travel.TRIAGE, **options)
tools = [travel.get_weather, travel.find_train, travel.to_fahrenheit]
specialist = FunctionAgent(
    name="travel", description="Plans trips.", system_prompt=travel.TRAVEL, tools=tools, **options
)
workflow = AgentWorkflow([triage, specialist], root_agent="triage")


async def converse():
    # The context remembers whose turn it is, and the memory what was said.
    context, memory = Context(workflow), Memory.from_defaults()
    for prompt in travel.PROMPTS:
        await workflow.run(prompt, ctx=context, memory=memory)


with using_session("trip-1"):
    asyncio.run(converse())
