import asyncio

import tracing  # noqa: F401
import travel
from pydantic_ai import Agent, ModelRetry

Agent.instrument_all()

# With a higher limit, a call is streamed whether or not that was asked for.
model = {"model": f"anthropic:{travel.CLAUDE}", "model_settings": {"max_tokens": 1024}}
specialist = Agent(name="converter", instructions=travel.CONVERTER, tools=[travel.to_fahrenheit], **model)
agent = Agent(name="travel", instructions=travel.TRAVEL, tools=[travel.get_weather], **model)


async def read_stream(context, events):
    async for _ in events:
        pass


OPTIONS = {"event_stream_handler": read_stream} if travel.STREAMED else {}


@agent.tool_plain
def find_train(origin: str, destination: str) -> str:
    """The next train."""
    try:
        return travel.find_train(origin, destination)
    except RuntimeError as error:
        raise ModelRetry(str(error)) from error


@agent.tool_plain
async def converter(task: str) -> str:
    """Asks an agent that converts units."""
    return (await specialist.run(task, **OPTIONS)).output


async def converse():
    history = []
    for prompt in travel.PROMPTS:
        result = await agent.run(prompt, message_history=history, **OPTIONS)
        history = result.all_messages()


asyncio.run(converse())
