"""What a rule is, and the kind of rule that one pattern describes."""

from collections.abc import Callable, Iterator
from typing import Protocol

from runreel.redaction.engine import Regex
from runreel.redaction.masks import Span
from runreel.redaction.shapes import Alphabet


class Rule(Protocol):
    triggers: tuple[str, ...]
    """RE2 patterns. The rule runs only on text that one of them matches."""

    def find(self, data: bytes, unfinished: bool) -> Iterator[Span]:
        """The secrets in the text. If it is `unfinished`, also one that has only begun where the text stops."""


class PatternRule:
    """Masks a pattern's first group, where `accept(data, start, end)` agrees."""

    def __init__(
        self, kind: str, pattern: str, accept: Callable[[bytes, int, int], bool] | None = None, trigger: str = ""
    ) -> None:
        self.triggers: tuple[str, ...] = (trigger or pattern,)
        self._kind = kind
        self._regex = Regex(pattern)
        self._accept = accept

    def find(self, data: bytes, unfinished: bool) -> Iterator[Span]:
        for match in self._regex.compiled.finditer(data):
            start, end = match.span(1)
            if self._accept is None or self._accept(data, start, end):
                yield Span(start, end, self._kind)


class OpeningRule(PatternRule):
    """Masks the start of a secret at the very end of a stream's chunk. Its sequel is a run of one alphabet."""

    def __init__(
        self, kind: str, pattern: str, sequel: Alphabet, accept: Callable[[bytes, int, int], bool] | None = None
    ) -> None:
        super().__init__(kind, pattern + "$", accept)
        self._sequel = sequel.name

    def find(self, data: bytes, unfinished: bool) -> Iterator[Span]:
        if unfinished:
            for span in super().find(data, unfinished):
                yield span._replace(sequel=self._sequel)
