"""Who serves an OpenAI or Anthropic client's calls, by OpenTelemetry's name for them where it has one."""

from typing import Any

_BY_CLASS = {
    "AzureOpenAI": "azure.ai.openai",
    "Foundry": "azure.ai.inference",
    "Bedrock": "aws.bedrock",
    "Vertex": "gcp.vertex_ai",
}
_BY_DOMAIN = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openai.azure.com": "azure.ai.openai",
    "generativelanguage.googleapis.com": "gcp.gemini",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral_ai",
    "api.perplexity.ai": "perplexity",
    "api.x.ai": "x_ai",
    "openrouter.ai": "openrouter",
    "api.together.xyz": "together",
    "api.fireworks.ai": "fireworks",
    "api.cerebras.ai": "cerebras",
}


def provider_of(client: Any) -> str | None:
    classes = " ".join(kind.__name__ for kind in type(client).__mro__)
    by_class = (name for word, name in _BY_CLASS.items() if word in classes)
    return next(by_class, None) or provider_at(client.base_url.host)


def provider_at(host: str) -> str | None:
    """None for any other host: many servers speak these APIs, at other prices."""
    return next((name for end, name in _BY_DOMAIN.items() if f".{host}".endswith(f".{end}")), None)
