"""Masking text that arrives in chunks, where a secret can begin in one chunk and end in another."""

from collections import Counter
from typing import NamedTuple

from runreel.redaction import private_keys
from runreel.redaction.listed import LITERAL_SEQUEL
from runreel.redaction.masks import mask, masked
from runreel.redaction.scanner import Scanner
from runreel.redaction.shapes import Alphabet

# Enough for a private key's header and the lines between it and the key.
_TAIL_LENGTH = 240


class _State(NamedTuple):
    sequel: str
    """Set while the stream is inside a secret."""
    tail: str
    """The end of the output so far. It is stored, so it never holds anything that was masked."""

    @classmethod
    def parse(cls, state: str) -> "_State":
        sequel, _, tail = state.partition("|")
        return cls(sequel, tail)

    def __str__(self) -> str:
        return f"{self.sequel}|{self.tail[-_TAIL_LENGTH:]}"


def mask_next_chunk(scanner: Scanner, chunk: str, state: str, found: Counter[str] | None) -> tuple[str, str]:
    if not chunk:
        return chunk, state
    sequel, tail = _State.parse(state)
    data = chunk.encode()
    if sequel:
        swallowed, sequel = _rest_of_secret(scanner, data, sequel)
        if sequel:
            return "", str(_State(sequel, tail))
        data = data[swallowed:]
    before = tail.encode()
    data = before + data
    secrets = scanner.secrets_in(data, unfinished=True)
    output = masked(data, secrets, found, start=len(before))
    if secrets and secrets[-1].end > len(before):
        sequel = secrets[-1].sequel
    return output, str(_State(sequel, tail + output[-_TAIL_LENGTH:]))


def _rest_of_secret(scanner: Scanner, data: bytes, sequel: str) -> tuple[int, str]:
    """How many bytes belong to the secret that the last chunk ended in, and the sequel if this one does too."""
    name, *numbers = sequel.split(" ")
    counts = [int(number) for number in numbers if number.removeprefix("-").isdecimal()]
    if name == private_keys.SEQUEL and len(counts) == 3:
        return private_keys.rest_of_key(data, counts)
    if name == LITERAL_SEQUEL and len(counts) == 2:
        return scanner.literals.rest_of_literal(data, *counts)
    if name not in Alphabet.__members__:
        # Stored by another version of these rules.
        return 0, ""
    end = Alphabet[name].run_end(data, 0)
    return end, sequel if end == len(data) else ""


def mask_stored_chunks(
    scanner: Scanner, chunks: list[str], before: str = "", found: Counter[str] | None = None, may_go_on: bool = False
) -> list[str]:
    encoded = [chunk.encode() for chunk in chunks]
    context = before.encode()
    data = context + b"".join(encoded)
    position = chunk_end = len(context)
    begun = scanner.phrases.begun_at_end(data) if may_go_on and scanner.phrases else None
    waiting = [secret for secret in reversed(scanner.secrets_in(data, known=begun)) if secret.end > position]
    if not waiting:
        return list(chunks)
    if found is not None:
        found.update(secret.kind for secret in waiting)
    result = []
    for chunk in encoded:
        chunk_end += len(chunk)
        pieces = []
        while waiting and waiting[-1].start < chunk_end:
            secret = waiting.pop()
            pieces += [data[position : secret.start], mask(secret.kind).encode()]
            position = secret.end
        pieces.append(data[position:chunk_end])
        position = max(position, chunk_end)
        result.append(b"".join(pieces).decode(errors="replace"))
    return result
