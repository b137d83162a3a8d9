"""Finds what is new in a model's input, so that a log does not grow with the square of the conversation."""

import hashlib
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from runreel.analysis.model_inputs import Reuse, same_as
from runreel.schema.values import Json, Record, dump_ascii

# Several conversations can take turns on one recorder.
_CALLS_REMEMBERED = 16
_MESSAGES_REMEMBERED = 100_000
# Messages shorter than a reference to them are written again.
_REFERENCE_BYTES = 80


class Input(NamedTuple):
    call_id: str
    digests: list[bytes]
    # For the call's record.
    fields: Record


class Settings(NamedTuple):
    fields: Record
    # The call that has each, by its digest.
    new: dict[bytes, str]


class History:
    def __init__(self) -> None:
        self._recent: deque[Input] = deque(maxlen=_CALLS_REMEMBERED)
        # The latest call that had each message, and where.
        self._places: dict[bytes, tuple[str, int]] = {}
        self._settings: dict[bytes, str] = {}

    def settings_of(self, call_id: str, settings: Record) -> Settings:
        """`tools` and `parameters`, each either itself or as the id of the call that had it first."""
        written = Settings({}, {})
        for name, value in settings.items():
            digest = _digest(dump_ascii([name, value]))
            if earlier := self._settings.get(digest):
                written.fields[same_as(name)] = earlier
            else:
                written.fields[name], written.new[digest] = value, call_id
        return written

    def remember_settings(self, written: Settings) -> None:
        if len(self._settings) > _MESSAGES_REMEMBERED:
            self._settings = {}
        self._settings |= written.new

    def input_of(self, call_id: str, messages: list[Json]) -> Input:
        """`model_inputs.whole_input` is the way back."""
        texts = list(map(dump_ascii, messages))
        digests = list(map(_digest, texts))
        recent = {earlier.call_id: earlier for earlier in list(self._recent)}
        shared = ((_shared_length(digests, earlier.digests), earlier.call_id) for earlier in recent.values())
        length, earlier_id = max(shared, key=lambda pair: pair[0], default=(0, ""))
        prefix = [Reuse(0, earlier_id, 0, length)] if length else []
        runs = prefix + [
            run
            for run in self._runs(digests, length, recent)
            if sum(map(len, texts[run.at : run.at + run.length])) > _REFERENCE_BYTES
        ]
        # A reader that knows only `repeats` would get a wrong input from a call that has `reuses`.
        if runs != prefix or (prefix and "reuses" in recent[earlier_id].fields):
            references: Record = {"reuses": [run.as_json() for run in runs]}
        else:
            references = {"repeats": earlier_id, "n_repeated": length} if prefix else {}
        reused = {at for run in runs for at in range(run.at, run.at + run.length)}
        new = [message for at, message in enumerate(messages) if at not in reused]
        return Input(call_id, digests, {"n_msgs": len(messages), **references, "messages": new})

    def remember(self, written: Input) -> None:
        """Only once its record is in the log, since later ones will refer to it."""
        if len(self._places) > _MESSAGES_REMEMBERED:
            self._places = {}
        self._recent.appendleft(written)
        # Of a message that it has twice, the first place starts the longer run.
        self._places.update({digest: (written.call_id, at) for at, digest in list(enumerate(written.digests))[::-1]})

    def _runs(self, digests: list[bytes], at: int, recent: dict[str, Input]) -> Iterator[Reuse]:
        """The stretches, from `at` on, that an earlier call had in the same order."""

        def had(call_id: str, place: int, digest: bytes) -> bool:
            if call_id in recent:
                return recent[call_id].digests[place : place + 1] == [digest]
            return self._places.get(digest) == (call_id, place)

        while at < len(digests):
            length = 1
            if found := self._places.get(digests[at]):
                call_id, start = found
                while at + length < len(digests) and had(call_id, start + length, digests[at + length]):
                    length += 1
                yield Reuse(at, call_id, start, length)
            at += length


def _digest(text: bytes) -> bytes:
    return hashlib.blake2b(text, digest_size=12).digest()


def _shared_length(one: list[bytes], other: list[bytes]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
