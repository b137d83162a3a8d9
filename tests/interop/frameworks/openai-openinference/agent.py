from openai_story import ask
from openinference.instrumentation import using_session
from openinference.instrumentation.openai import OpenAIInstrumentor
from tracing import provider
from travel import PROMPTS

OpenAIInstrumentor().instrument(tracer_provider=provider)

with using_session("trip-1"):
    for prompt in PROMPTS:
        ask(prompt)
