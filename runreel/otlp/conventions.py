"""What kind of work a span records, and whose, under each instrumentation's names."""

from enum import StrEnum

from xxhash import xxh3_64_hexdigest

from runreel.otlp.spans import Span
from runreel.otlp.usage import take_usage
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.values import Json, Record, as_str, as_text, clean_text, first_of


class Role(StrEnum):
    MODEL = "model"
    TOOL = "tool"
    AGENT = "agent"
    CHAIN = "chain"
    RETRIEVAL = "retrieval"
    PLUMBING = "plumbing"


# On the resource of our own exports, which must not be added to the session that they came from.
EXPORT_MARK = "runreel.export"
# On a span that we made from log records, whose parent is the span that they were written in.
LOG_RECORDS_MARK = "runreel.log_records"
# The names of those that hold only a part of a call.
LOGGED_INPUT, LOGGED_REPLY = "gen_ai.input", "gen_ai.choice"

# The name of its instrumentation.
GOOGLE_ADK = "gcp.vertex.agent"

ROLE_NAMES = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"),
    *("ai.operationId", "langfuse.observation.type"),
)
MODEL_NAMES = (
    *("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "embedding.model_name"),
    *("ai.response.model", "ai.model.id", "langfuse.observation.model.name"),
)
INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")

_ROLES = {
    **dict.fromkeys(("llm", "chat", "completion", "text_completion", "generate_content", "generation"), Role.MODEL),
    **dict.fromkeys(("embedding", "embeddings", "dogenerate", "dostream", "doembed"), Role.MODEL),
    **dict.fromkeys(("tool", "execute_tool", "toolcall"), Role.TOOL),
    **dict.fromkeys(("agent", "invoke_agent"), Role.AGENT),
    **dict.fromkeys(("generatetext", "streamtext", "generateobject", "streamobject"), Role.AGENT),
    **dict.fromkeys(("chain", "workflow", "invoke_workflow"), Role.CHAIN),
    **dict.fromkeys(("retriever", "retrieval"), Role.RETRIEVAL),
    **dict.fromkeys(("create_agent", "embed", "embedmany"), Role.PLUMBING),
}
_SESSION_NAMES = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id"),
    *(f"traceloop.association.properties.{name}" for name in ("session_id", "thread_id")),
    *(f"ai.telemetry.metadata.{name}" for name in ("sessionId", "session_id", "conversationId", "threadId")),
    *(f"langsmith.metadata.{name}" for name in ("session_id", "thread_id")),
)


def digest(*parts: object) -> str:
    return xxh3_64_hexdigest("\0".join(map(str, parts)).encode(errors="replace"))[:12]


def session_named_by(span: Span) -> str:
    named = first_of(span.attributes, *_SESSION_NAMES) or first_of(span.resource, *_SESSION_NAMES)
    if named is None:
        return ""
    name = clean_text(as_text(named)).strip()
    if name and span.resource.get(EXPORT_MARK):
        name += ".otlp"
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:100]}-{digest(name)}"


def role_of(span_name: str, attributes: Record) -> Role:
    # LlamaIndex gives its kind to every method of a model's class, even those that only build a request.
    if "._prepare" in span_name:
        return Role.PLUMBING
    # Google ADK adds a summary span after tools that ran in parallel.
    if as_str(attributes.get("gen_ai.tool.name")).startswith("(merged"):
        return Role.PLUMBING
    for name in ROLE_NAMES:
        # Vercel's operations are paths, such as `ai.streamText.doStream`.
        if name in attributes and (role := _ROLES.get(as_str(attributes[name]).rpartition(".")[2].lower())):
            return role
    if "gen_ai.tool.name" in attributes:
        return Role.TOOL
    if not attributes.keys().isdisjoint(MODEL_NAMES) or take_usage(dict(attributes)):
        return Role.MODEL
    return Role.CHAIN if attributes.get("langfuse.observation.type") == "span" else Role.PLUMBING


def take(attributes: Record, *names: str) -> Json:
    """The first of these that is there. What is understood is taken out, so that the rest can be kept as it is."""
    for name in names:
        if attributes.get(name) is not None:
            return attributes.pop(name)
    return None
