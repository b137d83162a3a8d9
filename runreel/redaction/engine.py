"""RE2 over UTF-8 bytes, compiled on first use and again after a fork.

Every search goes through RE2, which takes linear time. The rules use `re` only on what RE2 has found.
"""

import os
from collections.abc import Iterable
from typing import Any

import re2

_process = object()
_abandoned: list[object] = []


def _start_afresh() -> None:
    # RE2 matches under its own locks, without the GIL. One that another thread held at the fork is never released.
    global _process
    _process = object()
    re2.purge()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


class _Lazy:
    def __init__(self, unicode: bool) -> None:
        self._unicode = unicode
        self._compiled: Any = None
        self._compiled_in: object = None

    @property
    def compiled(self) -> Any:
        if self._compiled_in is not _process:
            if self._compiled is not None:
                # It may have been half-way through an update at the fork, so even freeing it is unsafe.
                _abandoned.append(self._compiled)
            options = re2.Options()
            options.log_errors = False
            options.encoding = re2.Options.Encoding.UTF8 if self._unicode else re2.Options.Encoding.LATIN1
            self._compiled = self._compile(options)
            self._compiled_in = _process
        return self._compiled

    def _compile(self, options: Any) -> Any:
        raise NotImplementedError


class Regex(_Lazy):
    """One pattern. Unless `unicode` is set, a character class matches one byte."""

    def __init__(self, pattern: str, *, unicode: bool = False) -> None:
        super().__init__(unicode)
        self.pattern = pattern

    def _compile(self, options: Any) -> Any:
        return re2.compile(self.pattern.encode(), options)


class AnyOf(Regex):
    """Finds where any of many patterns matches, which a set does not tell."""

    def __init__(self, patterns: Iterable[str]) -> None:
        super().__init__("|".join(f"(?:{pattern})" for pattern in patterns))

    def _compile(self, options: Any) -> Any:
        # With no groups and no order among the patterns, the search stays in RE2's fastest engine.
        options.never_capture = options.longest_match = True
        # That engine keeps the states that it has met. Real logs overflow the default 8 MB, and then it starts again.
        options.max_mem = 64 << 20
        return super()._compile(options)


class RegexSet(_Lazy):
    """Many patterns, tried in one pass."""

    def __init__(self, patterns: Iterable[str], *, unicode: bool = False, anchored: bool = False) -> None:
        super().__init__(unicode)
        self._patterns = tuple(patterns)
        self._anchored = anchored

    def matching(self, data: bytes) -> list[int]:
        """The positions of the patterns that match, in order."""
        compiled = self.compiled
        if compiled is None:
            return list(range(len(self._patterns)))
        hits = compiled.Match(data)
        return sorted(hits) if hits else []

    def _compile(self, options: Any) -> Any:
        patterns = re2.Set.MatchSet(options) if self._anchored else re2.Set.SearchSet(options)
        try:
            for pattern in self._patterns:
                patterns.Add(pattern.encode())
            patterns.Compile()
        except re2.error:
            # Too large together. Reporting that all of them match makes the caller try each alone.
            return None
        return patterns
