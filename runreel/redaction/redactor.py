"""The redactor for a policy."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from runreel.redaction.documents import ValueMasker, mask_text
from runreel.redaction.policy import Policy
from runreel.redaction.scanner import Scanner
from runreel.redaction.streams import mask_next_chunk, mask_stored_chunks
from runreel.schema.values import Json, flatten

_LEAST_REACH = 1024


class Redactor:
    """Takes text that has been through `values.clean`. Where `found` is given, new masks are counted in it by kind."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._scanner = Scanner(policy)

    @property
    def reach(self) -> int:
        """How much of a stream, on either side of a chunk, can bear on what is masked in it."""
        return max([_LEAST_REACH, *(3 * len(text) for text in (*self.policy.literals, *self.policy.phrases))])

    def text(self, text: str, found: Counter[str] | None = None) -> str:
        return mask_text(self._scanner, text, found)

    def value(self, value: Json, found: Counter[str] | None = None) -> Json:
        """A JSON value masked in its strings, its keys and under secret-looking names: a copy, if that changes it."""
        if (text := flatten(value)) and self._scanner.is_clean(text):
            return value
        return ValueMasker(self._scanner, self.policy, found).visit(value)

    def suspects(self, texts: Sequence[bytes]) -> set[int]:
        """The positions of those flattened values that `value` might change. Much quicker than trying each."""
        return self._scanner.suspects(texts)

    def chunk(self, chunk: str, state: str, found: Counter[str] | None = None) -> tuple[str, str]:
        """A stream's next chunk, masked, and the state to pass with the one after it. The first state is ""."""
        return mask_next_chunk(self._scanner, chunk, state, found)

    def chunks(
        self, chunks: list[str], before: str = "", found: Counter[str] | None = None, may_go_on: bool = False
    ) -> list[str]:
        """Stored chunks, masked as one text that follows `before`. A mask goes in the chunk where its secret starts.

        With `may_go_on`, the start of a phrase at the very end is masked too.
        """
        return mask_stored_chunks(self._scanner, chunks, before, found, may_go_on)


_DEFAULT_POLICY = Policy()


@lru_cache(maxsize=128)
def redactor_for(policy: Policy = _DEFAULT_POLICY) -> Redactor:
    """Raises InvalidInput if a pattern or an exception fails `check_pattern`."""
    return Redactor(policy)
