import travel
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.openai import OpenAIChat
from openinference.instrumentation.agno import AgnoInstrumentor
from tracing import provider

AgnoInstrumentor().instrument(tracer_provider=provider)
conversation = {"session_id": "trip-1", "db": InMemoryDb(), "add_history_to_context": True}  # For your Agent


def ask(agent, prompt):
    if travel.STREAMED:
        return "".join(event.content or "" for event in agent.run(prompt, stream=True))
    return agent.run(prompt).content


def new_agent(name, instructions, tools, **options):
    model = OpenAIChat(travel.GPT)
    return Agent(name=name, model=model, instructions=instructions, tools=tools, telemetry=False, **options)


def converter(task: str) -> str:
    """Asks an agent that converts units."""
    return ask(new_agent("converter", travel.CONVERTER, [travel.to_fahrenheit]), task)


assistant = new_agent("travel", travel.TRAVEL, [travel.get_weather, travel.find_train, converter], **conversation)
for question in travel.PROMPTS:
    ask(assistant, question)
