import travel
from openinference.instrumentation import using_session
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIModel, ToolCallingAgent, tool
from tracing import provider

SmolagentsInstrumentor().instrument(tracer_provider=provider)

options = {"model": OpenAIModel(travel.GPT), "stream_outputs": travel.STREAMED}
specialist = ToolCallingAgent([tool(travel.to_fahrenheit)], name="converter", description=travel.CONVERTER, **options)
tools = [tool(travel.get_weather), tool(travel.find_train)]
agent = ToolCallingAgent(tools, instructions=travel.TRAVEL, managed_agents=[specialist], **options)

with using_session("trip-1"):
    for prompt in travel.PROMPTS:
        agent.run(prompt, reset=False)
