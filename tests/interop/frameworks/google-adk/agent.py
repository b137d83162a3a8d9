import asyncio

import tracing  # noqa: F401
import travel
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part


def report_error(tool, args, tool_context, error):
    return {"error": str(error)}


model = AnthropicLlm(model=travel.CLAUDE)
specialist = LlmAgent(
    name="travel",
    model=model,
    instruction=travel.TRAVEL,
    tools=[travel.get_weather, travel.find_train, travel.to_fahrenheit],
    on_tool_error_callback=report_error,
)
runner = InMemoryRunner(LlmAgent(name="triage", model=model, instruction=travel.TRIAGE, sub_agents=[specialist]))
config = RunConfig(streaming_mode=StreamingMode.SSE if travel.STREAMED else StreamingMode.NONE)


async def converse():
    session = {"user_id": "traveller", "session_id": "trip-1"}
    await runner.session_service.create_session(app_name=runner.app_name, **session)
    for prompt in travel.PROMPTS:
        message = Content(role="user", parts=[Part(text=prompt)])
        async for _ in runner.run_async(new_message=message, run_config=config, **session):
            pass


asyncio.run(converse())
