"""Sessions that are large in one way each, at any size."""

import random
from collections.abc import Callable, Iterator
from itertools import count, islice

from benchmarks.harness import real_text
from runreel.schema.values import Record, encode
from tests.browser.watching import output, say, tool

MEGABYTE = 10**6


def coding(size: int) -> Iterator[Record]:
    """An agent that edits, tests with streamed output, and says what it saw. Each text has 200 characters."""
    chooser = random.Random(size)

    def text() -> str:
        return real_text(chooser, 200)

    def turn(number: int) -> Iterator[Record]:
        usage, old = {"inputTokens": 900, "outputTokens": 70}, text()
        edit = {"file_path": f"src/part_{number % 7}.py", "old_string": old, "new_string": f"{old}\npass"}
        yield say(text(), "assistant" if number % 20 else "user")
        yield {"type": "llmCall", "model": "gpt-4o", "usage": usage}
        yield tool("Edit", "start", actionId=f"edit-{number}", arguments=edit)
        yield tool("Edit", "success", actionId=f"edit-{number}", result="Edited.")
        yield tool(
            "Bash", "start", actionId=f"test-{number}", arguments={"command": f"pytest -q tests/test_{number}.py"}
        )
        yield from (output(text(), f"test-{number}") for _ in range(4))
        yield tool(
            "Bash", "success" if number % 9 else "error", actionId=f"test-{number}", exitCode=0 if number % 9 else 1
        )

    return islice((event for number in count() for event in turn(number)), size)


def recorded(size: int) -> Iterator[Record]:
    """The same agent, whose model calls have their inputs as the recorder writes them."""
    sent: list[Record] = [{"role": "system", "content": "Make the tests pass."}]
    calls = length = 0
    for event in coding(size):
        if event["type"] == "llmCall":
            event |= {"callId": f"m{calls + 1}", "messages": sent, "repeats": f"m{calls}", "n_repeated": length}
            calls, length, sent = calls + 1, length + len(sent), []
        elif event["type"] == "chat":
            sent.append({"role": event["sender"], "content": event["content"]})
        elif event["type"] == "toolUsed" and event["status"] == "start":
            function = {"name": event["tool"], "arguments": encode(event["arguments"]).decode()}
            sent.append({"role": "assistant", "tool_calls": [{"id": event["actionId"], "function": function}]})
        elif event["type"] == "toolUsed":
            sent.append({"role": "tool", "tool_call_id": event["actionId"], "content": "Done."})
        yield event


def commands(size: int) -> Iterator[Record]:
    """Short commands, each with a stream of its own."""
    for number in range(size // 4):
        yield tool("Bash", "start", actionId=f"a{number}", arguments={"command": f"make part-{number}"})
        yield output(f"compiling part {number}\n", f"a{number}")
        yield output("linking\n", f"a{number}")
        yield tool("Bash", "success", actionId=f"a{number}", exitCode=0)


def heavy(size: int) -> Iterator[Record]:
    """Events of 1 MB: messages, results, output and model inputs in turn."""
    chooser = random.Random(size)
    yield tool("Bash", "start", actionId="flood", arguments={"command": "cat *"})
    for number in range(size):
        text = real_text(chooser, MEGABYTE)
        # Short strings stay in the database, where a long one goes to a blob.
        parts = [text[start : start + 20_000] for start in range(0, MEGABYTE * 2 // 5, 20_000)]
        yield [
            say(text, "user"),
            tool(
                "lookup", "error", actionId=f"a{number}", arguments={"parts": parts}, result=text[MEGABYTE * 2 // 5 :]
            ),
            output(text, "flood"),
            {"type": "llmCall", "model": "gpt-4o", "messages": [{"role": "user", "content": text}]},
        ][number % 4]


def stream(size: int) -> Iterator[Record]:
    chooser = random.Random(size)
    yield tool("Bash", "start", actionId="make", arguments={"command": "make"})
    yield from (output(real_text(chooser, 80), "make") for _ in range(size - 2))
    yield tool("Bash", actionId="make")


def deltas(size: int) -> Iterator[Record]:
    return ({"type": "chatDelta", "targetEventId": "reply", "delta": {"content": f"word {n} "}} for n in range(size))


def history(size: int) -> Iterator[Record]:
    """Model calls that each repeat the conversation so far."""
    chooser, messages = random.Random(size), []
    for number in range(size):
        messages.append({"role": "assistant" if number % 2 else "user", "content": real_text(chooser, 450)})
        yield {"type": "llmCall", "model": "gpt-4o", "messages": list(messages), "output": f"Reply {number}"}


def _loop(size: int, detour: int) -> Iterator[Record]:
    for number in range(size):
        if number % 2:
            yield tool("Bash", "success", actionId=f"a{number}", arguments={"command": "pytest"}, result="1 failed")
        else:
            yield tool("Edit", "success", actionId=f"a{number}", arguments={"path": "a.py", "new": number * detour})


SHAPES: dict[str, Callable[[int], Iterator[Record]]] = {
    **{shape.__name__: shape for shape in (coding, recorded, commands, heavy, stream, deltas, history)},
    # Two runs of one edit-then-test loop, whose edits differ.
    "loop": lambda size: _loop(size, 1),
    "other-loop": lambda size: _loop(size, -1),
}
