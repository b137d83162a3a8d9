"""What a rule is, and the kind of rule that one pattern describes."""

from collections.abc import Callable, Iterator
from typing import Protocol

from runreel.redaction.engine import Regex
from runreel.redaction.masks import Secret
from runreel.redaction.shapes import Alphabet

Check = Callable[[bytes, int, int], bool]


class Rule(Protocol):
    triggers: tuple[str, ...]
    """RE2 patterns. The rule runs only on text that one of them matches."""

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        """The secrets in the text. If it is `unfinished`, also one that has only begun where the text stops."""


class PatternRule:
    """Masks a pattern's first group, where `accept(data, start, end)` agrees.

    If a stream's chunk ends with the match, the run of `sequel` that begins the next chunk goes too.
    """

    def __init__(
        self, kind: str, pattern: str, accept: Check | None = None, *, trigger: str = "", sequel: Alphabet | None = None
    ) -> None:
        self.triggers: tuple[str, ...] = (trigger or pattern,)
        self._kind = kind
        self._regex = Regex(pattern)
        self._accept = accept
        self._sequel = sequel.name if sequel else ""

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        for match in self._regex.compiled.finditer(data):
            start, end = match.span(1)
            if self._accept is None or self._accept(data, start, end):
                yield Secret(start, end, self._kind, self._sequel if unfinished and end == len(data) else "")


class OpeningRule(PatternRule):
    """Masks what may be the start of a secret, only at the very end of a stream's chunk."""

    def __init__(self, kind: str, pattern: str, sequel: Alphabet, accept: Check | None = None) -> None:
        super().__init__(kind, pattern + "$", accept, sequel=sequel)

    def find(self, data: bytes, unfinished: bool) -> Iterator[Secret]:
        return super().find(data, unfinished) if unfinished else iter(())
