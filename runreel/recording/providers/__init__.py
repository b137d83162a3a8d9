"""Recording the model calls of the OpenAI and Anthropic SDKs, neither of which is imported here."""

from runreel.recording.providers.clients import instrument

__all__ = ["instrument"]
