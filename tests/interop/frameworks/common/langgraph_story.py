"""The LangGraph agent, which runs under two instrumentations."""

import travel
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt


@wrap_tool_call
def report_errors(request, handler):
    try:
        return handler(request)
    except RuntimeError as error:
        return ToolMessage(f"Error: {error}", tool_call_id=request.tool_call["id"], status="error")


@tool("to_fahrenheit")
def convert_if_approved(celsius: float) -> str:
    """Converts a temperature, once a person has agreed."""
    return travel.to_fahrenheit(celsius) if interrupt("May I convert it?") == "yes" else "Refused."


def run(agent, given, config=None):
    if travel.STREAMED:
        steps = agent.stream(given, config, stream_mode=["messages", "values"])
        return [state for kind, state in steps if kind == "values"][-1]
    return agent.invoke(given, config)


def converse(model, config):
    specialist = create_agent(model, [travel.to_fahrenheit], system_prompt=travel.CONVERTER, name="converter")

    def converter(task: str) -> str:
        """Asks an agent that converts units."""
        return run(specialist, {"messages": [("user", task)]})["messages"][-1].text

    tools = [travel.get_weather, travel.find_train, convert_if_approved if travel.VARIANT == "approval" else converter]
    agent = create_agent(
        model, tools, system_prompt=travel.TRAVEL, middleware=[report_errors], checkpointer=InMemorySaver()
    )
    for prompt in travel.PROMPTS:
        run(agent, {"messages": [("user", prompt)]}, config)
        if agent.get_state(config).interrupts:
            run(agent, Command(resume="yes"), config)
