"""What has changed between a recorded request and the one that is made now."""

from collections.abc import Iterator
from itertools import chain, takewhile
from operator import eq
from typing import NamedTuple

from runreel.analysis.diffs import changes
from runreel.analysis.resuming.conversation import NO_OUTPUT, NOT_APPROVED
from runreel.analysis.resuming.turns import NO_RESULT
from runreel.messages.message import SYSTEM, USER
from runreel.redaction.masks import between_masks
from runreel.rerun.calls import RecordedCall, Source
from runreel.rerun.requests import CALLED, FAILED, FILE, RESULT, SAID, SETTING, TOOL, Asked

_RESULT = "the result"
_MOST_LINES = 6
_WIDTH = 150
_LEAD = 40


class Difference(NamedTuple):
    subject: str
    recorded: str
    now: str

    @property
    def is_of_result(self) -> bool:
        return self.subject.startswith(_RESULT)

    def lines(self) -> list[str]:
        """A short diff."""
        old, new = self.recorded.splitlines(), self.now.splitlines()
        found = changes(old, new)
        removed = [old[at] for change in found for at in change.old]
        added = [new[at] for change in found for at in change.new]
        # A long line is shown from just before where the two part.
        shared = sum(takewhile(bool, map(eq, removed[0], added[0]))) if removed and added else 0
        start = shared - _LEAD if shared > _WIDTH - _LEAD else 0
        above = old[found[0].old.start - 1 : found[0].old.start] if found else []
        shown = chain(_shown(" ", above, 0), _shown("-", removed, start), _shown("+", added, start))
        return [f"{self.subject}:", *(f"  {line}" for line in shown)]


def _shown(sign: str, lines: list[str], start: int) -> Iterator[str]:
    for at, whole in enumerate(lines[:_MOST_LINES]):
        line = f"…{whole[start:]}" if start and not at else whole
        yield f"{sign} {line[:_WIDTH]}{'…' * (len(line) > _WIDTH)}"
    if len(lines) > _MOST_LINES:
        yield f"{sign} … and {len(lines) - _MOST_LINES} more lines"


def differences(call: RecordedCall, now: Asked, api: str) -> Iterator[Difference]:
    """Only in what the recording can vouch for. The model's own turns are the place, and are not compared here."""
    then, is_exact = call.asked, call.source == Source.TRAFFIC and call.api == api
    system = [["\n\n".join(_texts(each, SYSTEM))] for each in (then, now)]
    if is_exact or (call.source != Source.STEPS and system[0][0]):
        yield from _in_order("the system prompt", system[0], system[1], is_exact)
    if call.source == Source.STEPS:
        # A harness puts more around a prompt than its log says.
        lost = (text for text in _texts(then, USER) if not _is_among(text, now))
        yield from (Difference("a user message", text, now.prompt or "") for text in lost)
    else:
        subject = "the request" if then.has_tools is None and is_exact else "a user message"
        yield from _in_order(subject, _texts(then, USER), _texts(now, USER), is_exact)
    yield from _in_results(_results(then, is_exact), _results(now, is_exact), is_exact)
    if is_exact:
        yield from _in_order("an image or a file", _texts(then, FILE), _texts(now, FILE), is_exact)
        yield from _in_settings(then, now)


def differences_in_turns(then: Asked, now: Asked) -> Iterator[Difference]:
    """Why two requests are not at one place."""
    turns = [
        [f"{entry.name} {entry.text}".strip() for entry in each.entries if entry.kind in (SAID, CALLED)]
        for each in (then, now)
    ]
    yield from _in_order("the model's earlier turns", turns[0], turns[1], is_exact=False)
    if then.root != now.root:
        yield Difference("what it follows on from", then.root, now.root)


def has_same_prompt(call: RecordedCall, now: Asked) -> bool:
    prompt = call.asked.prompt
    if call.source == Source.STEPS:
        return prompt is None or _is_among(prompt, now)
    return _is_same(prompt or "", now.prompt or "", call.source == Source.TRAFFIC)


def _texts(asked: Asked, kind: str) -> list[str]:
    return [entry.text for entry in asked.entries if entry.kind == kind]


def _is_among(prompt: str, now: Asked) -> bool:
    return any(f"{prompt}\n" in f"{text}\n" or _is_same(prompt, text, False) for text in _texts(now, USER))


def _is_same(recorded: str, now: str, is_exact: bool) -> bool:
    """A mask stands for any text, since a server or a policy can mask more than the default rules do."""
    if recorded == now:
        return True
    if not is_exact:
        recorded, now = " ".join(recorded.split()), " ".join(now.split())
    first, *rest = between_masks(recorded)
    if not rest or not now.startswith(first):
        return recorded == now
    at = len(first)
    for piece in rest[:-1]:
        if (at := now.find(piece, at)) < 0:
            return False
        at += len(piece)
    return now[at:].endswith(rest[-1])


def _in_order(subject: str, old: list[str], new: list[str], is_exact: bool) -> Iterator[Difference]:
    for gone, come in changes(old, new) if old != new else ():
        before, after = old[gone.start : gone.stop], new[come.start : come.stop]
        if len(before) != len(after):
            before, after = ["\n\n".join(before)], ["\n\n".join(after)]
        pairs = zip(before, after, strict=True)
        yield from (Difference(subject, *pair) for pair in pairs if not _is_same(*pair, is_exact))


def _results(asked: Asked, with_failures: bool) -> list[tuple[str, str]]:
    """Each tool's name and result, in the order of the calls: parallel ones may finish in any."""
    calls: dict[str, tuple[int, str]] = {}
    found: list[tuple[int, str, str]] = []
    for at, entry in enumerate(asked.entries):
        if entry.kind == CALLED and entry.call_id:
            calls[entry.call_id] = (at, entry.name)
        elif entry.kind == RESULT:
            found.append((*calls.get(entry.call_id, (at, entry.name)), entry.text))
        elif entry.kind == FAILED and with_failures:
            found[-1] = (*found[-1][:2], f"(failed)\n{found[-1][2]}")
    return [(name, text) for _, name, text in sorted(found, key=lambda result: result[0])]


def _in_results(old: list[tuple[str, str]], new: list[tuple[str, str]], is_exact: bool) -> Iterator[Difference]:
    if len(old) != len(new):
        yield from _in_order(f"{_RESULT}s of the tools", [text for _, text in old], [text for _, text in new], is_exact)
        return
    for (name, before), (_, after) in zip(old, new, strict=True):
        is_unknown = not is_exact and (before.startswith((NO_RESULT, NOT_APPROVED)) or before == NO_OUTPUT)
        if not (is_unknown or _is_same(before, after, is_exact)):
            yield Difference(f"{_RESULT} of {name or 'a tool'}", before, after)


def _in_settings(then: Asked, now: Asked) -> Iterator[Difference]:
    old, new = (
        {entry[:2]: entry.text for entry in chain(each.settings, each.entries) if entry.kind in (SETTING, TOOL)}
        for each in (then, now)
    )
    for key in old | new:
        if key not in old or key not in new or not _is_same(old[key], new[key], True):
            state = "" if key in old and key in new else ", which is gone" if key in old else ", which is new"
            yield Difference(f"the {key[0]} {key[1]}{state}", old.get(key, ""), new.get(key, ""))
