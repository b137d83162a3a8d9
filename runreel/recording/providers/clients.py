"""Tells which SDK a client is of."""

from typing import Any

from runreel.recording.faults import never_raises, warn_once
from runreel.recording.providers import google_genai, openai_and_anthropic
from runreel.recording.providers.traffic import Traffic


@never_raises
def instrument(client: Any, traffic: Traffic) -> None:
    """Wrapping a client again moves it to the new recorder."""
    if openai_and_anthropic.is_client(client):
        openai_and_anthropic.instrument(client, traffic)
    elif google_genai.is_client(client):
        google_genai.instrument(client, traffic)
    else:
        name = type(client).__name__
        warn_once(type(client), f"{name} is not an OpenAI, Anthropic or google-genai client, so it is not recorded.")
