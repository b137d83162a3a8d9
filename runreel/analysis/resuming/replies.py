"""What the model said and asked for, from the events of its call and of the steps that followed."""

from collections.abc import Iterable, Iterator

from runreel.analysis.calls import MODEL, merge
from runreel.analysis.outcomes import status_of
from runreel.analysis.rows import Row
from runreel.errors import InvalidInput
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, Message, Text, Thinking, ToolCall
from runreel.messages.openai_chat import calls_in
from runreel.messages.reading import reply_in
from runreel.messages.replies.kept import recorded_reply
from runreel.messages.sent import read_sent
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData, plain
from runreel.schema.statuses import OPEN
from runreel.schema.values import as_dict, as_records, as_text, first_of

# A reply that was fetched from the background can end any time later.
_MOST_ROWS_HELD = 500


def with_whole_replies(rows: Iterable[Row]) -> Iterator[Row]:
    """A wrapped client's reply is spread over rows. Put together, it has the signatures that an API wants back."""
    held: list[Row] = []
    for row in rows:
        if held and (row.first > (held[0].ended or held[0].first) or len(held) > _MOST_ROWS_HELD):
            yield from _put_together(*held)
            held = []
        if held or (row.place.kind == MODEL and any(first_of(each, "reply", "saidApart") for each in row.events)):
            held.append(row)
        else:
            yield row
    if held:
        yield from _put_together(*held)


def _put_together(call: Row, *during: Row) -> Iterator[Row]:
    event = merge(call.events)
    own = [row for row in during if not is_own_step(row) and _is_of_reply(row, event)]
    try:
        body = recorded_reply([plain(each) for row in (*own, call) for each in row.events], {})
    except InvalidInput:
        body = None
    if body:
        # Gemini's reply, unlike the others, is not told from a message by `reply_in`.
        content = next((as_dict(each.get("content")) for each in as_records(body.get("candidates"))), {})
        call.events = [event | {"output": content.get("parts") or body}]
    else:
        # The call's `output` has all the words.
        own = [row for row in own if row.place.kind == RowKind.ASSISTANT]
    yield call
    yield from with_whole_replies(row for row in during if row not in own)


def _is_of_reply(row: Row, call: EventData) -> bool:
    return row.place.kind != MODEL and any(each.get("callId") == call.get("callId", "") for each in row.events)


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


def asked_in(step: Row, merged: EventData) -> ToolCall:
    """The call as the model made it. An outcome may hold other arguments, of a framework's making."""
    given = [each for each in step.events if each.get("arguments") is not None]
    begun = [each for each in given if status_of(each) in OPEN] if len(given) > 1 else []
    name = as_text(first_of(merged, "sourceTool", "toolName", "tool"))
    return ToolCall(as_text(merged.get("actionId")), name, (begun[-1] if begun else merged).get("arguments"))
