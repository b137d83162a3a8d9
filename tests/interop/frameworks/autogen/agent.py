import asyncio

import travel
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.tools import AgentTool
from autogen_ext.models.openai import OpenAIChatCompletionClient
from openinference.instrumentation import using_session
from openinference.instrumentation.autogen_agentchat import AutogenAgentChatInstrumentor
from tracing import provider

AutogenAgentChatInstrumentor().instrument(tracer_provider=provider)

usage = {"stream_options": {"include_usage": True}} if travel.STREAMED else {}
client = OpenAIChatCompletionClient(model=travel.GPT, **usage)
options = {"model_client": client, "model_client_stream": travel.STREAMED, "max_tool_iterations": 5}
specialist = AssistantAgent("converter", system_message=travel.CONVERTER, tools=[travel.to_fahrenheit], **options)
tools = [travel.get_weather, travel.find_train, AgentTool(specialist, return_value_as_last_message=True)]
agent = AssistantAgent("travel", system_message=travel.TRAVEL, tools=tools, **options)


async def converse():
    for prompt in travel.PROMPTS:
        await agent.run(task=prompt)


with using_session("trip-1"):
    asyncio.run(converse())
