"""What happened in a run, by the model's own log."""

import json

from tests.interop.model.exchange import text_of

# The providers' list prices for a million tokens: plain input, cache read, cache write, output.
PRICES = {"gpt-4.1": (2, 0.5, 0, 8), "claude-sonnet-4-5": (3, 0.3, 3.75, 15)}


class Truth:
    def __init__(self, log, prompts):
        self.log = log
        replies = [exchange.reply for exchange in log]
        self.calls = [call for reply in replies for call in reply.calls]
        self.subagent_calls = [call for reply in replies if reply.to_subagent for call in reply.calls]
        self.failed_calls = [call for call in self.calls if call.raises]
        self.answers = [reply.answer for reply in replies if reply.answer]
        self.other_words = [reply.words for reply in replies if reply.words and not reply.answer]
        self.main = [exchange for exchange in log if not exchange.reply.to_subagent]
        self.last_sent = self.main[-1].request.messages
        # A framework may wrap a prompt in words of its own, so the log cannot say where one starts.
        self.prompts = prompts
        heard = [text_of(message.get("content")) for message in self.last_sent if message["role"] == "user"]
        assert all(prompt in "\n".join(heard) for prompt in prompts), f"the agent forgot a turn: {heard}"

    def tokens(self, kind):
        return sum(getattr(exchange.usage, kind) for exchange in self.log)

    def cost(self, with_cache):
        total = 0
        for exchange in self.log:
            usage = exchange.usage
            read, written = (usage.cache_read, usage.cache_write) if with_cache else (0, 0)
            counts = usage.input - read - written, read, written, usage.output
            total += sum(count * price for count, price in zip(counts, PRICES[exchange.request.model], strict=True))
        return total / 1e6


def outline(messages):
    """What a model acts on: roles, words, calls with their arguments parsed, and which call a result answers."""
    calls = {
        call["id"]: (call["function"]["name"], json.loads(call["function"]["arguments"] or "{}"))
        for message in messages
        for call in message.get("tool_calls") or []
    }
    return [
        (
            message["role"].replace("developer", "system"),
            text_of(message.get("content")).strip(),
            [calls[call["id"]] for call in message.get("tool_calls") or []],
            calls.get(message.get("tool_call_id")),
        )
        for message in messages
    ]
