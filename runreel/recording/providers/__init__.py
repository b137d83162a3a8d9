"""Recording the model calls of the OpenAI, Anthropic and google-genai SDKs, none of which is imported here."""

from runreel.recording.providers.clients import instrument
from runreel.recording.providers.traffic import Traffic

__all__ = ["Traffic", "instrument"]
