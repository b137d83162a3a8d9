import tracing  # noqa: F401
import travel
from strands import Agent, tool
from strands.models.openai import OpenAIModel

model = OpenAIModel(model_id=travel.GPT, stream=travel.STREAMED)


@tool
def converter(task: str) -> str:
    """Asks an agent that converts units."""
    return str(Agent(model, name="converter", system_prompt=travel.CONVERTER, tools=[tool(travel.to_fahrenheit)])(task))


tools = [tool(travel.get_weather), tool(travel.find_train), converter]
instructions = travel.TRAVEL
agent = Agent(model, tools=tools, system_prompt=instructions, trace_attributes={"session.id": "trip-1"})
for prompt in travel.PROMPTS:
    agent(prompt)
