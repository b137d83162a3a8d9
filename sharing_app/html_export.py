"""One HTML file that plays offline: the player, with everything that it would fetch rendered into it."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.conf import settings
from django.http import Http404
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.safestring import mark_safe

from events_app.reading.files import access_blob
from events_app.reading.find import passages
from events_app.reading.replay import Replay
from events_app.rendering import notes
from events_app.rendering.moments import moments
from events_app.rendering.page import player_context, player_index
from events_app.rendering.panels import render_panel
from events_app.rendering.rows import render_row
from events_app.rendering.terminal import terminal_chunks
from events_app.storage.content_types import safe_content_type
from runreel.analysis.pairing import CHUNK
from runreel.errors import LimitExceeded
from runreel.schema.blobrefs import BlobRef
from runreel.schema.event_types import RowKind
from runreel.schema.matching import Text
from runreel.schema.values import Json, Record, as_text, encode, parse
from sharing_app.access import main_link
from sharing_app.audiences import audience_of

MOST_RENDERED_EVENTS = 20_000
# Each state of streamed text repeats all of it, so only this many are kept.
_STATES_OF_A_MESSAGE = 16
_RECORDING = "<!--recording-->"


class _OfflineReplay(Replay):
    digests: set[str]

    def blob_url(self, ref: BlobRef, **query: object) -> str:
        self.digests.add(ref.digest)
        return f"embedded:{ref.digest}"


def write(replay: Replay) -> Iterator[bytes]:
    """A member's export is made to be passed on, so it hides what the session's main link would."""
    audience = audience_of(main_link(replay.session)) if replay.audience.is_member else replay.audience
    offline = _OfflineReplay(replay.session, audience, route="")
    offline.digests = set()
    index = _thinned(parse(encode(player_index(offline))))
    if sum(phase != CHUNK for phase in index["index"]["phase"]) > MOST_RENDERED_EVENTS:
        raise LimitExceeded(f"An HTML export holds {MOST_RENDERED_EVENTS:,} events at most. Export a clip, or a zip.")
    return _pieces(offline, index, translation.get_language() or settings.LANGUAGE_CODE)


def _pieces(replay: _OfflineReplay, index: Record, language: str) -> Iterator[bytes]:
    columns = index["index"]
    first_of_row = dict(zip(reversed(columns["row"]), reversed(columns["seq"]), strict=True))
    events = list(zip(columns["seq"], columns["row"], columns["phase"], strict=True))
    shown = [seq for seq, row, phase in events if phase != CHUNK or first_of_row[row] == seq]
    with translation.override(language):
        before, _, after = _page(replay).partition(_RECORDING)
        noted = b',"notes":' + _inert(notes.marks(replay)) + b',"noteList":' + _inert(notes.render_list(replay))
    yield before.encode() + b'{"index":' + _inert(index) + noted
    yield from _members("states", _states(replay, shown, language))
    streams = {row for _, row, phase in events if phase == CHUNK}
    yield from _members("terminals", ((row, _all_chunks(replay, row)) for row in streams))
    yield from _members("words", _words(replay, columns))
    yield from _members("files", _files(replay))
    yield b"}" + after.encode()


def _page(replay: Replay) -> str:
    built = settings.ASSETS_DIR / "static" / "dist"
    assets = {
        name.replace(".", "_"): (built / name).read_text("utf-8") for name in ("site.css", "site.js", "offline.js")
    }
    # Inside a script element, this sequence would change how the rest of the page is parsed.
    assets = {name: re.sub("<!--", r"\\x3c!--", text) for name, text in assets.items()}
    hashes = [
        base64.b64encode(hashlib.sha256(assets[name].encode()).digest()).decode() for name in ("site_js", "offline_js")
    ]
    context = {name: mark_safe(text) for name, text in assets.items()} | {"hashes": hashes, "is_export": True}
    page = player_context(replay)
    page["config"]["status"] = "stopped"
    return render_to_string("sharing/export.html", page | context)


def _thinned(index: Record) -> Record:
    columns = index["index"]
    states = defaultdict(list)
    for at, (row, kind) in enumerate(zip(columns["row"], columns["kind"], strict=True)):
        if kind in (RowKind.ASSISTANT, RowKind.THINKING):
            states[row].append(at)
    dropped = set()
    for positions in states.values():
        dropped |= set(positions[:-1]) - set(positions[:: len(positions) // _STATES_OF_A_MESSAGE + 1])
    kept = {name: [value for at, value in enumerate(column) if at not in dropped] for name, column in columns.items()}
    return index | {"index": kept}


def _states(replay: Replay, seqs: list[int], language: str) -> Iterator[tuple[int, list[str]]]:
    for start in range(0, len(seqs), 50):
        for moment in moments(replay, seqs[start : start + 50], whole=True, inputs=True):
            with translation.override(language):
                row = render_row(replay, moment)
                needs_panel = "data-select" in row or "data-whole" in row
                panel = render_panel(replay, moment, whole=moment.place.kind != RowKind.MODEL) if needs_panel else ""
            raw = [{name: value for name, value in event.items() if name != "messages"} for event in moment.events]
            yield moment.seq, [row, panel, as_text(raw, indent=2) if needs_panel else ""]


def _words(replay: Replay, columns: Record) -> Iterator[tuple[int, str]]:
    """Folded text for Find, under the seq of an event that the file holds. A stream's is under its last chunk."""
    kept, carried = set(columns["seq"]), ""
    for passage in passages(replay.pages(whole=True)):
        carried += f"\n{Text(passage.text).folded}"
        if seq := max(kept.intersection(passage.seqs), default=0):
            kept.remove(seq)
            yield seq, carried
            carried = ""


def _all_chunks(replay: Replay, row: int) -> list[Json]:
    page = terminal_chunks(replay, row)
    chunks = page["chunks"]
    while page["next"]:
        page = terminal_chunks(replay, row, page["next"])
        chunks += page["chunks"]
    return chunks


def _files(replay: _OfflineReplay) -> Iterator[tuple[str, str]]:
    for digest in sorted(replay.digests):
        with suppress(Http404):
            blob = access_blob(replay, digest)
            with blob.open() as stream:
                yield (
                    digest,
                    f"data:{safe_content_type(blob.content_type)};base64,{base64.b64encode(stream.read()).decode()}",
                )


def _members(name: str, pairs: Iterable[tuple[object, Json]]) -> Iterator[bytes]:
    yield f',"{name}":{{'.encode()
    for number, (key, value) in enumerate(pairs):
        yield f'{"," * bool(number)}"{key}":'.encode() + _inert(value)
    yield b"}"


def _inert(value: Json) -> bytes:
    """JSON that cannot end the script element that holds it."""
    return encode(value).replace(b"<", b"\\u003c")
