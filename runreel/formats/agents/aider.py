"""Aider's runs. It has no tool calls, so the edits that it applied and the commands that it ran are the steps."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from runreel.formats.agents.aider_history import MODEL, USER
from runreel.formats.agents.base import AgentReader
from runreel.formats.reader import Item
from runreel.formats.transcript import run_id
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_list, as_text, present

_TOKENS = re.compile(r"([0-9][0-9,]{0,15}(?:\.[0-9]{1,3})?)([kM]?) (sent|received|cache hit|cache write)")
_FIGURES = {
    "sent": "inputTokens",
    "received": "outputTokens",
    "cache hit": "cacheReadTokens",
    "cache write": "cacheWriteTokens",
}
_COST = re.compile(r"Cost: \$([0-9]{1,9}(?:\.[0-9]{1,12})?) (?:message|request)")
_MODEL = re.compile(r"(?:Main model|Models?): (\S+) with ")
_ERRORS = ("litellm.", "Model API error", "Unexpected error")
# The other commands are for Aider, and not for the model.
_ASKING = ("/ask ", "/code ", "/architect ", "/context ", "/help ")
_COMMAND = re.compile(r"/[a-z-]+(?:\s|$)|!")
_BLOCK_START, _BLOCK_END = "<<<<<<< SEARCH", ">>>>>>> REPLACE"


class AiderReader(AgentReader):
    name = "Aider"
    plain_records = ("notice",)

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return "aiderChatStarted" in as_dict(sample[0])

    def read(self, record: Json) -> Iterator[Item]:
        started = as_dict(record).get("aiderChatStarted")
        pairs = (block for block in as_list(as_dict(record).get("blocks")) if len(as_list(block)) == 2)
        blocks = [(as_text(author), as_text(text)) for author, text in pairs]
        opening = [text for _, text in takewhile(lambda block: block[0] != USER, blocks)]
        if len(opening) == len(blocks):
            self.passed_over["run with no prompt"] += 1
            return
        self.start_session(run_id("aider", started, opening, blocks[len(opening)][1]))
        path = self.origin.path
        repository = str(path.resolve().parent) if path and (path.parent / ".git").exists() else None
        yield self.info(version=_after("Aider v", opening), cwd=_after("Cur working dir: ", opening) or repository)
        reply, before = "", ""
        self.time = started
        for number, ((author, text), (_, following)) in enumerate(pairwise([*blocks, ("", "")])):
            self.move_to(number)
            if author == MODEL:
                reply = text
                events = self._reply(text, following)
            else:
                events = self._user(text) if author == USER else self._notice(text, reply, before)
            for event in events:
                # The heading's is the only time.
                self.time = None
                yield event
            before = author

    def _user(self, text: str) -> Iterator[RawEvent]:
        if _COMMAND.match(text) and not text.startswith(_ASKING):
            yield self.plain("notice", text, folded=False)
        else:
            yield from self.prompt(text)
            yield from self.turn("running")

    def _reply(self, text: str, following: str) -> Iterator[RawEvent]:
        yield self.reply(_usage_in(following))
        yield from self.say("assistant", text)
        yield from self.turn("stopped")

    def _notice(self, text: str, reply: str, before: str) -> Iterator[RawEvent]:
        if model := _MODEL.match(text):
            self.model = model[1]
        if usage := _usage_in(text):
            if before != MODEL:
                # Notices can come between a reply and its tokens.
                is_unbilled = self.reply_id and not self._reply_has_usage
                yield self.reply(usage, reply_id=self.reply_id or "" if is_unbilled else "")
        elif text.startswith("Applied edit to "):
            path = text.removeprefix("Applied edit to ")
            yield from self._step("edit", {"path": path, **_edit_of(path, reply)}, ToolKind.TEXT_EDITOR, text)
        elif text.startswith("Running "):
            yield from self._step("run", {"command": text.removeprefix("Running ")}, ToolKind.TERMINAL, None)
        elif text.startswith(_ERRORS):
            yield from self.turn("error", text)
        else:
            yield self.plain("notice", text, folded=not text.startswith(("Commit ", "The LLM did not conform")))

    def _step(self, name: str, arguments: Record, kind: ToolKind, result: str | None) -> Iterator[RawEvent]:
        """The model asked for it in its own words, so it is no call in a resumed conversation."""
        yield from self.call(None, name, arguments, kind, unseen=True)
        yield self.result(None, result, unseen=True)


def _after(label: str, lines: list[str]) -> str | None:
    return next((line.removeprefix(label) for line in lines if line.startswith(label)), None)


def _usage_in(line: str) -> Record:
    if not line.startswith("Tokens: "):
        return {}
    sizes = {"": 1, "k": 1000, "M": 10**6}
    usage = {
        _FIGURES[name]: round(float(count.replace(",", "")) * sizes[unit])
        for count, unit, name in _TOKENS.findall(line[:300])
    }
    cost = _COST.search(line)
    return usage and usage | present(estimatedCostUsd=cost and float(cost[1]))


def _edit_of(path: str, reply: str) -> Record:
    """What the reply holds for this file: SEARCH/REPLACE blocks, a unified diff, or its whole text."""
    wanted, lines = path.replace("\\", "/"), reply.split("\n")
    found: dict[str, list[str]] = {"diff": [], "content": []}
    is_named, into, end = False, None, ""
    for previous, line in pairwise(["", *lines]):
        if end:
            is_over = line.startswith(end)
            if into is not None and not (is_over and end != _BLOCK_END):
                into.append(line)
            end = "" if is_over else end
        elif line.startswith(_BLOCK_START):
            into, end = found["diff"] if is_named else None, _BLOCK_END
            found["diff"] += [line] if is_named else []
        elif line.startswith("+++ ") and previous.startswith("--- "):
            into, end = found["diff"] if _names(line[4:], wanted) else None, "```"
            found["diff"] += [previous, line] if into is not None else []
        elif previous.startswith("```") and is_named and _BLOCK_START not in reply and not line.startswith("--- "):
            into, end, is_named = found["content"], "```", False
            into.append(line)
        elif line.strip() and not line.startswith("```"):
            is_named = _names(line, wanted)
    return {name: "\n".join(texts) for name, texts in found.items() if texts}


def _names(line: str, path: str) -> bool:
    name = line.strip(" `*#:").replace("\\", "/")
    return bool(name) and (f"/{name}".endswith(f"/{path}") or f"/{path}".endswith(f"/{name}"))
