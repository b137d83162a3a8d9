"""Moves data URIs and very long values out of an event into blobs, and puts long values back.

A long value leaves its beginning in place, and an entry in the event's `longValues`: `{path, blob, length}`.
"""

import base64
import binascii
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Final
from urllib.parse import unquote_to_bytes

import msgspec

from events_app.storage import blobs
from events_app.storage.blobs import Files
from events_app.storage.text_files import masked_bytes
from runreel.redaction import Redactor
from runreel.schema.blobrefs import BlobRef, parse_ref, ref_to
from runreel.schema.values import Json, Record, as_count, as_list, as_records, encode, map_strings
from sessions_app.models import Session

FIELD: Final = "longValues"
LONG_TEXT = 32_768
# Keeps any stored event well inside one websocket frame.
_LARGEST_EVENT_BYTES = 512 * 1024
_KEPT = 8192
_TEXT, _JSON = "text/plain", "application/json"
_DATA_URI = re.compile(r"data:([\w.+-]+/[\w.+-]+)?((?:;[\w=.+-]+){0,4}),")
_UP_TO_LAST_WORD = re.compile(r".*\s", re.DOTALL)


def extract_data_uris(value: Json, files: Files, redactor: Redactor, found: Counter[str]) -> Json:
    def extract(text: str) -> str:
        header = _DATA_URI.match(text) if text.startswith("data:") else None
        if header is None or not (header[1] or header[2]):
            return text
        body = text[header.end() :]
        try:
            is_base64 = header[2].endswith(";base64")
            data = (
                base64.b64decode("".join(body.split()) + "==", altchars=b"-_") if is_base64 else unquote_to_bytes(body)
            )
        except (binascii.Error, ValueError):
            return text
        return str(keep(masked_bytes(data, redactor, found), header[1] or _TEXT, files))

    return map_strings(value, extract)


def shorten(record: Record, files: Files) -> Record:
    """A copy of a redacted event, or pooled message, that is small enough to store."""
    moved, room = as_records(record.get(FIELD)), _LARGEST_EVENT_BYTES
    own_files: Files = {}

    def visit(value: Json, path: list[str | int]) -> Json:
        nonlocal room
        # Each value takes at least two bytes, so one of very many is given up on before it is copied.
        if isinstance(value, dict | list) and (room := room - 2 * len(value)) < 0:
            return None
        if isinstance(value, dict):
            return {name: visit(member, [*path, name]) for name, member in value.items()}
        if isinstance(value, list):
            return [visit(member, [*path, index]) for index, member in enumerate(value)]
        if not (isinstance(value, str) and len(value) > LONG_TEXT):
            return value
        moved.append({"path": path, "blob": str(keep(value.encode(), _TEXT, own_files)), "length": len(value)})
        return _beginning(value)

    short = visit(record, [])
    if room < 0 or len(encode(short := short | {FIELD: moved} if moved else short)) > _LARGEST_EVENT_BYTES:
        return _move_bulk(record, files)
    files |= own_files
    return short


def _move_bulk(record: Record, files: Files) -> Record:
    """For an event that is large through its number of values: keep its first small fields, and move the rest."""
    short: Record = {}
    rest: Record = {}
    for name, value in record.items():
        is_small = len(encode(value)) + len(name) < _KEPT // 4 and len(short) < 100
        (short if is_small or name in ("sessionId", "id", "type", "timestamp", "seq") else rest)[name] = value
    data = encode(rest)
    return short | {FIELD: [{"path": [], "blob": str(keep(data, _JSON, files)), "length": len(data)}]}


def keep(data: bytes, content_type: str, files: Files) -> BlobRef:
    ref = ref_to(data, content_type)
    files[ref] = data
    return ref


def _beginning(text: str) -> str:
    """Cut between words, or a link's rules could miss the half of an address that is left."""
    whole_words = _UP_TO_LAST_WORD.match(text, 0, _KEPT)
    return whole_words[0] if whole_words and whole_words.end() > _KEPT // 2 else text[:_KEPT]


def digests_in(record: Record) -> set[str]:
    return {ref.digest for entry in as_records(record.get(FIELD)) if (ref := parse_ref(entry.get("blob")))}


def length_of(record: Record) -> int:
    return sum(as_count(entry.get("length")) or 0 for entry in as_records(record.get(FIELD)))


def restore(session: Session, records: Sequence[Record]) -> None:
    """Put long values back, in place. An entry stays if its blob is lost, or is not the session's."""
    entries = [
        (record, entry, parse_ref(entry.get("blob")))
        for record in records
        if FIELD in record
        for entry in as_records(record[FIELD])
    ]
    if not entries:
        return
    held = blobs.held(session, {ref.digest for _, _, ref in entries if ref})
    for record, entry, ref in entries:
        if ref and ref.digest in held:
            # A client can write this field too, so the entry may be nonsense.
            with suppress(LookupError, TypeError, ValueError, blobs.Lost):
                _put_back(record, as_list(entry.get("path")), blobs.read(ref.digest))
                record[FIELD].remove(entry)
                if not record[FIELD]:
                    del record[FIELD]


def _put_back(record: Record, path: list[Json], data: bytes) -> None:
    if not path:
        record.update(msgspec.json.decode(data, type=dict) | record)
        return
    holder = record
    for step in path[:-1]:
        holder = holder[step]
    if isinstance(holder[path[-1]], str):
        holder[path[-1]] = data.decode()
