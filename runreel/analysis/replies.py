"""What the model said and asked for, from the events of its call and of the steps that followed."""

from runreel.analysis.calls import merge, status_of
from runreel.analysis.rows import Row
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, Message, Text, Thinking, ToolCall
from runreel.messages.openai_chat import calls_in
from runreel.messages.reading import reply_in
from runreel.messages.sent import read_sent
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, plain
from runreel.schema.statuses import OPEN
from runreel.schema.values import as_records, as_text, first_of


def reply_in_event(call: EventData) -> Message:
    """`output` is words, a provider's blocks or items, or its whole reply. The recorder lists the calls beside it."""
    output = call.get("output")
    whole = reply_in(output)
    if isinstance(output, list) or "output" in whole:
        pieces = as_records(whole.get("output", output))
        is_items = any(each.get("role") or each.get("type") == "function_call" or "summary" in each for each in pieces)
        sent = pieces if is_items else [{"role": ASSISTANT, "content": whole.get("output", output)}]
    else:
        sent = [whole] if whole else []
    reply = Message(ASSISTANT, [part for each in sent for part in read_sent(each).parts])
    if not (reply.text or reply.calls or any(type(part) is Thinking for part in reply.parts)):
        reply.parts = [Text(text)] if (text := text_of(output).strip()) else []
    if not reply.calls:
        reply.parts += calls_in({"tool_calls": plain(call).get("tool_calls")})
    return reply


def is_step(row: Row) -> bool:
    return any(event["type"] == EventType.TOOL_USED for event in row.events)


def is_own_step(row: Row) -> bool:
    """Whether it is a call of one of the agent's tools, and not of one that the provider ran."""
    return is_step(row) and not any(plain(event).get("providerRan") is True for event in row.events)


def asked_in(step: Row) -> ToolCall:
    """The call as the model made it. An outcome may hold other arguments, of a framework's making."""
    event = merge(step.events)
    begun = [each for each in step.events if status_of(each) in OPEN and each.get("arguments") is not None]
    name = as_text(first_of(event, "sourceTool", "toolName", "tool"))
    return ToolCall(as_text(event.get("actionId")), name, (begun[-1] if begun else event).get("arguments"))
