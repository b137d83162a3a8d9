"""Writing a reply in pieces, so that it is never in memory whole."""

from collections.abc import Iterable, Iterator

import msgspec

from runreel.schema.values import Json, encode

PIECE_BYTES = 3 * 2**17


class LongText:
    """A string, to be read once."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self.pieces = pieces


def json_pieces(value: Json) -> Iterator[bytes]:
    """JSON in which an iterator is written as a list, and a `LongText` as a string."""
    if isinstance(value, LongText):
        yield b'"'
        yield from (encode(piece)[1:-1] for piece in value.pieces)
        yield b'"'
    elif (whole := _at_once(value)) is not None:
        yield whole
    elif isinstance(value, dict):
        for number, (name, member) in enumerate(value.items()):
            yield (b"," if number else b"{") + encode(str(name)) + b":"
            yield from json_pieces(member)
        yield b"}"
    else:
        yield b"["
        for number, member in enumerate(value):
            yield b"," * bool(number)
            yield from json_pieces(member)
        yield b"]"


def _at_once(value: Json) -> bytes | None:
    try:
        return encode(value)
    except TypeError:
        return None


def indented_list(members: Iterable[Json]) -> Iterator[bytes]:
    """For a person to read. There must be a member."""
    for number, member in enumerate(members):
        yield (b"," if number else b"[") + msgspec.json.format(encode([member]), indent=2)[1:-2]
    yield b"\n]"


def gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Fewer, larger pieces, since each costs the server a hop between threads. Only the last is short."""
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        if len(waiting) >= PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)
