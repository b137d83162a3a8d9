"""The player's page, for members and for share links alike."""

from django.utils import translation
from django.utils.safestring import mark_safe
from django.utils.translation import gettext

from events_app.insight import comments
from events_app.reading.index import whole_index
from events_app.reading.packed_index import packed_start
from events_app.reading.replay import Replay
from events_app.rendering.fragments import render_fragment
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record, present
from sessions_app.models import Status


def render_facts(summary: Record) -> str:
    return render_fragment("parts/facts", {"summary": summary, "status_name": Status(summary["status"]).label})


def render_warnings(summary: Record) -> str:
    return render_fragment("parts/warnings", {"summary": summary})


def player_index(replay: Replay, may_pack: bool = False) -> Record:
    packed, after = packed_start(replay.session) if may_pack and not replay.audience.clip else ([], 0)
    index = {"index": whole_index(replay, after), "lastSeq": replay.session.last_seq, "version": replay.version}
    index["comments"] = comments.stamp(replay)
    return index | present(packed=packed or None, moved={str(old): new for old, new in replay.moved().items()} or None)


def name_without_title(replay: Replay) -> str:
    if replay.audience.is_member:
        return replay.session.external_id
    return gettext("Part of an agent's run") if replay.audience.clip else gettext("Untitled session")


def player_context(replay: Replay) -> Record:
    summary = replay.summary()
    config = {
        "api": f"/api/{replay.route}/{replay.session.id}/",
        "socket": f"/ws/{replay.route}/{replay.session.id}",
        "query": replay.query,
        "status": summary["status"],
        "language": translation.get_language(),
    }
    return {
        "replay": replay,
        "untitled": name_without_title(replay),
        "summary": summary,
        "facts": mark_safe(render_facts(summary)),
        "warnings": mark_safe(render_warnings(summary)),
        "config": config,
        "tool_names": {name: gettext(kind.traits.label) for name, kind in TOOL_KINDS.items() if kind.traits.label},
    }
