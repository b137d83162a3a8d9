import asyncio

import travel
from agents import Agent, ModelSettings, Runner, function_tool, set_default_openai_api
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from tracing import provider

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider, exclusive_processor=True)

if travel.VARIANT == "chat":
    set_default_openai_api("chat_completions")
model = {"model": travel.GPT, "model_settings": ModelSettings(include_usage=True)}
tools = [function_tool(tool) for tool in (travel.get_weather, travel.find_train, travel.to_fahrenheit)]
specialist = Agent("travel", instructions=travel.TRAVEL, tools=tools, **model)
triage = Agent("triage", instructions=travel.TRIAGE, handoffs=[specialist], **model)


async def converse():
    agent, history = triage, []
    for prompt in travel.PROMPTS:
        history.append({"role": "user", "content": prompt})
        if travel.STREAMED:
            result = Runner.run_streamed(agent, history)
            async for _ in result.stream_events():
                pass
        else:
            result = await Runner.run(agent, history)
        agent, history = result.last_agent, result.to_input_list()


with using_session("trip-1"):
    asyncio.run(converse())
