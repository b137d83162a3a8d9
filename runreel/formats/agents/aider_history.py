"""Aider's `.aider.chat.history.md` as records: one for each run, with its prompts, replies and Aider's own lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from runreel.formats.packing import Packing
from runreel.schema.values import Json, Record

USER, AIDER, MODEL = "user", "aider", "model"
_HEADING = re.compile(r"# aider chat started at ([0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8})\s*")
_MARKS = {"####": USER, ">": AIDER}


class AiderHistory(Packing):
    endings = (".aider.chat.history.md",)

    @staticmethod
    def holds(stream: IO[bytes]) -> bool:
        return _HEADING.match(stream.read(1024).decode("utf-8-sig", "replace").lstrip()) is not None

    @staticmethod
    def records(stream: IO[bytes], path: Path | None) -> Iterator[Json]:
        started, lines = "", list[str]()
        for raw in stream:
            line = raw.decode("utf-8-sig", "replace").rstrip("\r\n")
            if heading := _HEADING.fullmatch(line):
                yield from [_run(started, lines)] if started else ()
                started, lines = heading[1], []
            else:
                lines.append(line)
        if started:
            yield _run(started, lines)


def _run(started: str, lines: list[str]) -> Record:
    blocks: list[tuple[str, list[str]]] = []
    for author, text, is_continued in _attributed(lines):
        if blocks and blocks[-1][0] == author and is_continued:
            blocks[-1][1].append(text)
        elif text.strip():
            blocks.append((author, [text]))
    return {"aiderChatStarted": started, "blocks": [[author, "\n".join(texts).strip()] for author, texts in blocks]}


def _attributed(lines: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Each line's author and text, and whether it can carry on the block before it."""
    # Two closing spaces tell the user's and Aider's lines from a reply's quotes, unless an editor has trimmed them.
    is_trimmed = not any(line.startswith(tuple(_MARKS)) and line.endswith("  ") for line in lines)
    last, is_open, is_fenced = MODEL, False, False
    for line in lines:
        mark, _, text = line.partition(" ")
        author, is_closed = _MARKS.get(mark, MODEL), line.endswith("  ")
        if is_open and line and author == MODEL:
            # Of a notice of several lines, only the first has the mark and only the last the spaces.
            is_open = not is_closed
            yield AIDER, line.rstrip(), True
        elif author != MODEL and (not is_fenced if is_trimmed else is_closed or last != MODEL or _is_bill(text)):
            is_open = author == AIDER and not is_closed
            yield author, text.rstrip(), author == USER == last
            last = author
        else:
            is_fenced ^= line.startswith("```")
            last, is_open = MODEL, False
            yield MODEL, line, True


def _is_bill(text: str) -> bool:
    return text.startswith("Tokens: ") and " sent, " in text
