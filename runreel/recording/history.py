"""Finds what is new in a model's input, so that a log does not grow with the square of the conversation."""

import hashlib
from collections import deque
from itertools import takewhile

from runreel.schema.values import Json, Record, dump_ascii

# Several conversations can take turns on one recorder.
_CALLS_REMEMBERED = 16


class History:
    def __init__(self) -> None:
        self._recent: deque[tuple[str, list[bytes]]] = deque(maxlen=_CALLS_REMEMBERED)

    def fields_for(self, call_id: str, messages: list[Json]) -> Record:
        """The whole input is the first `n_repeated` messages of the call that `repeats` names, then `messages`."""
        digests = [hashlib.blake2b(dump_ascii(message), digest_size=12).digest() for message in messages]
        shared = [(_shared_length(digests, earlier), earlier_id) for earlier_id, earlier in list(self._recent)]
        count, earlier_id = max(shared, key=lambda pair: pair[0], default=(0, ""))
        self._recent.appendleft((call_id, digests))
        repeated = {"repeats": earlier_id, "n_repeated": count} if count else {}
        return {"n_msgs": len(messages), **repeated, "messages": messages[count:]}


def _shared_length(one: list[bytes], other: list[bytes]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
