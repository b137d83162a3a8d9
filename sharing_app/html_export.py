"""One HTML file that plays offline: the player, with everything that it would fetch rendered into it."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from django.conf import settings
from django.http import Http404
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.safestring import mark_safe

from events_app.export.archive import pieces_in
from events_app.export.pieces import LongText, gathered, indented_list, json_pieces
from events_app.reading.files import access_blob
from events_app.reading.find import passages
from events_app.reading.index import COLUMNS
from events_app.reading.replay import Replay
from events_app.reading.rows import WITHOUT_OUTPUT, Outline, events_by_row
from events_app.rendering import notes, overview
from events_app.rendering.moments import Moment, moments
from events_app.rendering.page import player_context, player_index
from events_app.rendering.panels import render_panel
from events_app.rendering.rows import render_row
from events_app.rendering.surroundings import WholeSurroundings
from events_app.rendering.terminal import chunk_of
from events_app.storage.content_types import safe_content_type
from runreel.analysis.pairing import CHUNK
from runreel.errors import LimitExceeded
from runreel.schema.blobrefs import BlobRef
from runreel.schema.event_types import RowKind
from runreel.schema.matching import Text
from runreel.schema.values import Json, Record, encode, parse
from sharing_app.access import main_link
from sharing_app.audiences import audience_of

MOST_RENDERED_EVENTS = 20_000
# Each state of streamed text repeats all of it, so only this many are kept.
_STATES_OF_A_MESSAGE = 16
_STREAMED_KINDS = (RowKind.ASSISTANT, RowKind.THINKING)
_INPUT_FIELDS = ("messages", "messageRanges", "settingRanges")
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
    # Messages apart, since a streamed one is thinned.
    _check_count(offline.events().filter(WITHOUT_OUTPUT).exclude(kind__in=_STREAMED_KINDS).count())
    index = _thinned(parse(encode(player_index(offline))))
    _check_count(sum(phase != CHUNK for phase in index["index"]["phase"]))
    return _pieces(offline, index, translation.get_language() or settings.LANGUAGE_CODE)


def _check_count(events: int) -> None:
    if events > MOST_RENDERED_EVENTS:
        raise LimitExceeded(f"An HTML export holds {MOST_RENDERED_EVENTS:,} events at most. Export a clip, or a zip.")


def _pieces(replay: _OfflineReplay, index: Record, language: str) -> Iterator[bytes]:
    with translation.override(language):
        before, _, after = _page(replay).partition(_RECORDING)
    # At once, so that the download is seen to have begun.
    yield before.encode()
    # No other character can end the script element that holds the JSON.
    yield from (piece.replace(b"<", b"\\u003c") for piece in gathered(_recording(replay, index, language)))
    yield after.encode()


def _recording(replay: _OfflineReplay, index: Record, language: str) -> Iterator[bytes]:
    columns = index["index"]
    with translation.override(language):
        opening = {"index": index, "notes": notes.marks(replay), "noteList": notes.render_list(replay)}
    yield encode(opening)[:-1]
    yield from _members("overview", _overview(replay, language))
    yield from _members("states", _states(replay, _shown_seqs(columns), language))
    yield from _members("terminals", _terminals(replay, columns))
    yield from _members("words", _words(replay, columns))
    yield from _members("files", _files(replay))
    yield b"}"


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
        if kind in _STREAMED_KINDS:
            states[row].append(at)
    dropped = set()
    for positions in states.values():
        dropped |= set(positions[:-1]) - set(positions[:: len(positions) // _STATES_OF_A_MESSAGE + 1])
    kept = {name: [value for at, value in enumerate(columns[name]) if at not in dropped] for name in COLUMNS}
    return index | {"index": columns | kept}


def _shown_seqs(columns: Record) -> list[int]:
    """Every event but terminal output, which has a state only if it begins a row."""
    first_of_row = dict(zip(reversed(columns["row"]), reversed(columns["seq"]), strict=True))
    events = zip(columns["seq"], columns["row"], columns["phase"], strict=True)
    return [seq for seq, row, phase in events if phase != CHUNK or first_of_row[row] == seq]


def _states(replay: Replay, seqs: list[int], language: str) -> Iterator[tuple[int, list[str]]]:
    around = WholeSurroundings(replay)
    for moment in moments(replay, seqs, whole=True):
        with translation.override(language):
            row = render_row(around, moment)
            needs_panel = "data-select" in row or "data-whole" in row
            panel = render_panel(around, moment, whole=moment.place.kind != RowKind.MODEL) if needs_panel else ""
        yield moment.seq, [row, panel, _raw(moment) if needs_panel else ""]


def _overview(replay: Replay, language: str) -> Iterator[tuple[str, str]]:
    parts = overview.every_part(replay)
    while True:
        with translation.override(language):
            if (part := next(parts, None)) is None:
                return
        yield part


def _raw(moment: Moment) -> str:
    events = ({name: value for name, value in event.items() if name not in _INPUT_FIELDS} for event in moment.events)
    return b"".join(indented_list(events)).decode()


def _words(replay: Replay, columns: Record) -> Iterator[tuple[int, str]]:
    """Folded text for Find, under the seq of an event that the file holds. A stream's is under its last chunk."""
    kept, carried = set(columns["seq"]), ""
    for passage in passages(replay.pages(whole=True)):
        carried += f"\n{Text(passage.text).folded}"
        if seq := max(kept.intersection(passage.seqs), default=0):
            kept.remove(seq)
            yield seq, carried
            carried = ""


def _terminals(replay: Replay, columns: Record) -> Iterator[tuple[int, Iterator[Json]]]:
    streams: dict[int, list[int]] = defaultdict(list)
    for seq, row, phase in zip(columns["seq"], columns["row"], columns["phase"], strict=True):
        if phase == CHUNK:
            streams[row].append(seq)
    wanted = (Outline(row, seqs=sorted(seqs)) for row, seqs in streams.items())
    for outline, chunks in events_by_row(replay, wanted, whole=True):
        yield outline.row, (chunk_of(event) for event, _ in chunks)


def _files(replay: _OfflineReplay) -> Iterator[tuple[str, LongText]]:
    for digest in sorted(replay.digests):
        with suppress(Http404):
            blob = access_blob(replay, digest)
            header = f"data:{safe_content_type(blob.content_type)};base64,"
            yield digest, LongText(chain([header], (base64.b64encode(piece).decode() for piece in pieces_in(blob))))


def _members(name: str, pairs: Iterable[tuple[object, Json]]) -> Iterator[bytes]:
    yield f',"{name}":{{'.encode()
    for number, (key, value) in enumerate(pairs):
        yield f'{"," * bool(number)}"{key}":'.encode()
        yield from json_pieces(value)
    yield b"}"
