"""Makes a request fit for a provider that never gave the replies before it, or has forgotten them."""

from typing import NamedTuple

from runreel.messages.gemini import NO_SIGNATURE
from runreel.messages.message import ASSISTANT, USER
from runreel.messages.replies import AnthropicMessage, GeminiContent, OpenAIResponse
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, first_of

BINDING_BETA = "thinking-binding-controls-2026-08-01"
_THINKING = ("thinking", "redacted_thinking")
# Items that the API takes without their id.
_PLAIN_ITEMS = ("message", "function_call", "custom_tool_call")


class Outgoing(NamedTuple):
    body: Record
    # To add to Anthropic's header.
    beta: str = ""


class _Turn(NamedTuple):
    """A request's own messages with its reply, and the id of the reply before them."""

    previous: str
    messages: list[Json]


class ChangeOver:
    def __init__(self) -> None:
        # Whether the conversation is no longer, byte for byte, the one in which its thinking was signed.
        self.has_drifted = False
        self._turns: dict[str, _Turn] = {}
        # By the id of each item that was served: it as the provider will take it back, if at all.
        self._items: dict[str, Record | None] = {}
        self._signatures: set[str] = set()
        self._has_unsigned_calls = False

    def note_served(self, api: str, request: Record, reply: Record, is_own: bool) -> None:
        """`is_own` says whether the reply is as this API gave it."""
        reply_id = as_str(reply.get("id"))
        if api == OpenAIResponse.api:
            output = as_records(reply.get("output"))
            self._note_items(output, is_own)
            self._turns[reply_id] = _Turn(as_str(request.get("previous_response_id")), [*_input_of(request), *output])
        elif api == AnthropicMessage.api:
            content = as_records(reply.get("content"))
            self._signatures.update(filter(None, map(_signature_of, content)))
            if thread := as_dict(request.get("thread")):
                messages = [*as_list(request.get("messages")), {"role": ASSISTANT, "content": content}]
                self._turns[reply_id] = _Turn(as_str(thread.get("previous_message_id")), messages)
        elif api == GeminiContent.api:
            self._has_unsigned_calls |= not is_own

    def outgoing(self, api: str, request: Record) -> Outgoing:
        if api == OpenAIResponse.api:
            return Outgoing(self._for_responses(request))
        if api == AnthropicMessage.api:
            return self._with_thinking_unbound(self._with_thread_written_out(request))
        if api == GeminiContent.api and self._has_unsigned_calls:
            return Outgoing(request | {"contents": list(map(_signed, as_list(request.get("contents"))))})
        return Outgoing(request)

    def _earlier(self, reply_id: str) -> _Turn:
        """The served turns that lead to a reply, and the id of any before them."""
        turns, seen = [], set()
        while reply_id in self._turns and reply_id not in seen:
            seen.add(reply_id)
            turns.append(self._turns[reply_id])
            reply_id = turns[-1].previous
        return _Turn("" if reply_id in seen else reply_id, [each for turn in reversed(turns) for each in turn.messages])

    def _note_items(self, output: list[Record], is_own: bool) -> None:
        """Reasoning with no encrypted copy is only a name for what the provider stored, and ids are tied to it."""
        reasoning = [item for item in output if item.get("type") == "reasoning"]
        stands_alone = is_own and bool(reasoning) and all(item.get("encrypted_content") for item in reasoning)
        for item in output:
            if not (item_id := as_str(item.get("id"))):
                continue
            if stands_alone:
                self._items[item_id] = item
            elif item.get("type") in _PLAIN_ITEMS or "call_id" in item:
                self._items[item_id] = {name: value for name, value in item.items() if name != "id"}
            else:
                self._items[item_id] = None if reasoning else item

    def _for_responses(self, request: Record) -> Record:
        earlier = self._earlier(as_str(request.get("previous_response_id")))
        given = [*earlier.messages, *_input_of(request)]
        items = [sent for item in given if (sent := self._sendable(item)) is not None]
        if not earlier.messages and items == given:
            return request
        body = {name: value for name, value in request.items() if name != "previous_response_id"}
        return body | {"input": items} | ({"previous_response_id": earlier.previous} if earlier.previous else {})

    def _sendable(self, item: Json) -> Json:
        if (item_id := as_str(first_of(item, "id"))) not in self._items:
            return item
        served = self._items[item_id]
        if served is None or (item.get("type", "item_reference") == "item_reference" and "role" not in item):
            return served
        return item if "id" in served else {name: value for name, value in item.items() if name != "id"}

    def _with_thread_written_out(self, request: Record) -> Record:
        earlier = self._earlier(as_str(first_of(request.get("thread"), "previous_message_id")))
        if not earlier.messages or earlier.previous:
            return request
        self.has_drifted = True
        messages = [*earlier.messages, *as_list(request.get("messages"))]
        return request | {"messages": messages, "thread": {"type": "create"}}

    def _with_thinking_unbound(self, request: Record) -> Outgoing:
        """Claude refuses thinking that it signed after other words, unless it is told to drop such blocks."""
        messages = as_records(request.get("messages"))
        blocks = (block for message in messages for block in as_records(message.get("content")))
        if not (self.has_drifted and any(map(self._was_served, blocks))):
            return Outgoing(request)
        thinking = as_dict(request.get("thinking"))
        if thinking.get("type") in ("enabled", "adaptive"):
            binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            return Outgoing(request | {"thinking": thinking | binding}, BINDING_BETA)
        # There is no setting to say it in.
        return Outgoing(request | {"messages": [kept for each in messages if (kept := self._without_thinking(each))]})

    def _was_served(self, block: Record) -> bool:
        return _signature_of(block) in self._signatures

    def _without_thinking(self, message: Record) -> Record | None:
        if not isinstance(content := message.get("content"), list):
            return message
        kept = [block for block in content if not self._was_served(as_dict(block))]
        return message | {"content": kept} if kept else None


def _input_of(request: Record) -> list[Json]:
    given = request.get("input")
    return [{"role": USER, "content": given}] if isinstance(given, str) else as_list(given)


def _signature_of(block: Record) -> str:
    return as_str(first_of(block, "signature", "data")) if block.get("type") in _THINKING else ""


def _signed(content: Json) -> Json:
    """Gemini wants a signature on the first call of each turn, and has a stand-in for calls that it did not make."""
    parts = as_list(first_of(content, "parts"))
    first = next((part for part in as_records(parts) if "functionCall" in part), None)
    if first is None or first_of(first, "thoughtSignature", "thought_signature"):
        return content
    return content | {"parts": [part | {"thoughtSignature": NO_SIGNATURE} if part is first else part for part in parts]}
