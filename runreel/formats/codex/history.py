"""Tells the history that a fork or a subagent copied from the thread's own."""

import re
from contextlib import suppress

from runreel.errors import InvalidInput
from runreel.schema.timestamps import to_ms
from runreel.schema.values import Json, Record, as_count, as_dict, as_str

_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
# A copy is written in one go.
_BURST_MS = 1000


class CopiedOpening:
    def __init__(self, meta: Record) -> None:
        self._thread_id = meta.get("id")
        self._born = _time_in_id(self._thread_id)
        self._first_own = as_count(meta.get("subagent_history_start_ordinal"))
        self._is_copy = bool(meta.get("forked_from_id"))
        # Such a rollout refers to the history before it.
        self._is_over = bool(meta.get("history_base")) and self._first_own is None
        self._is_dated = self._has_turn = False
        self._first_time: int | None = None

    def holds(self, line: Record) -> bool:
        """To be asked about each line in turn."""
        if self._is_over:
            return False
        payload, time = as_dict(line.get("payload")), time_of(line.get("timestamp"))
        self._first_time = self._first_time or time
        if line.get("type") == "session_meta":
            is_other = payload.get("id") != self._thread_id
            self._is_copy |= is_other
            return is_other
        if self._first_own is not None and (ordinal := as_count(line.get("ordinal"))) is not None:
            self._is_over = ordinal >= self._first_own
            return not self._is_over
        is_turn = line.get("type") == "turn_context" or payload.get("type") in ("task_started", "turn_started")
        self._has_turn |= is_turn
        if is_turn and self._born and (began := _time_in_id(payload.get("turn_id"))):
            # A copied turn keeps its id, which is older than the thread's.
            self._is_copy = began < self._born - (0 if self._is_copy else _BURST_MS)
            self._is_dated, self._is_over = True, not self._is_copy
        elif self._has_turn and not self._is_dated:
            is_in_burst = time is not None and time - (self._first_time or 0) < _BURST_MS
            self._is_over = not (self._is_copy and is_in_burst)
        return self._is_copy and not self._is_over


def time_of(value: Json) -> int | None:
    with suppress(InvalidInput):
        return to_ms(value)
    return None


def _time_in_id(name: Json) -> int | None:
    parts = _UUID_7.fullmatch(as_str(name))
    return int(parts[1] + parts[2], 16) if parts else None
