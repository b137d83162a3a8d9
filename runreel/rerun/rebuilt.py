"""The calls of a run that has no provider's replies, such as an imported one, from its words and steps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from runreel.analysis.calls import MODEL, Call, merge
from runreel.analysis.resuming.conversation import Conversation
from runreel.analysis.resuming.replies import is_step
from runreel.analysis.resuming.survey import Plan, names_in
from runreel.analysis.resuming.turns import Turn
from runreel.analysis.rows import Row
from runreel.messages.message import ASSISTANT, TOOL, USER, Message
from runreel.rerun.calls import RecordedCall, Source
from runreel.rerun.requests import Asked, Entry, RequestReader
from runreel.schema.event_types import RowKind
from runreel.schema.values import as_text, first_of


def rebuilt_calls(
    rows: list[Row], inputs: Mapping[int, Asked], figures: Mapping[int, Call], reader: RequestReader
) -> Iterator[RecordedCall]:
    """`rows` are one agent's. `inputs` and `figures` are by a model call's row."""
    so_far: list[Entry] = []
    for group in _by_reply([seen for row in rows if (seen := row.as_seen()).events]):
        calls = []
        for turn in Conversation(Plan(), Counter(), {}).turns(group):
            if turn.role != ASSISTANT:
                so_far += reader.of_parts(USER, turn.parts)
                continue
            calls.append(call := _call_of(turn, group[0], so_far))
            call.flaw = "was cut short when it was stored" if any(map(_is_reply_cut, group)) else ""
            so_far += reader.of_reply(call.reply)
            so_far += reader.of_parts(TOOL, [each.result for each in turn.calls if each.result])
        if calls and (model := next((row for row in group if row.place.kind == MODEL), None)):
            row = model.place.row
            _add_model_call(calls[0 if model is group[0] else -1], model, inputs.get(row), figures.get(row))
        yield from calls


def _add_model_call(call: RecordedCall, model: Row, asked: Asked | None, figures: Call | None) -> None:
    event = merge(model.events)
    call.seq, call.model = min(model.first, call.replied)[1], as_text(event.get("model"))
    call.call_id, call.figures = as_text(event.get("callId")), figures
    if call.replied == model.first:
        call.replied = model.ended or model.first
    if asked:
        asked.has_tools = asked.has_tools or call.asked.has_tools
        call.asked, call.source = asked, Source.MESSAGES


def _call_of(turn: Turn, first: Row, so_far: list[Entry]) -> RecordedCall:
    began = turn.began or first.first
    # A reply with calls shows that tools were offered. One without says nothing.
    asked = Asked(list(so_far), [], has_tools=bool(turn.calls) or None)
    return RecordedCall(began[1], began, asked, Source.STEPS, Message(ASSISTANT, turn.parts))


def _is_reply_cut(row: Row) -> bool:
    """A result that is cut only shows as a difference."""
    return any(
        first_of(event, "cut", "longValues") and not first_of(event, "result", "messages") for event in row.events
    )


def _has_input(row: Row) -> bool:
    return row.place.kind == MODEL and any(event.get("messages") for event in row.events)


def _by_reply(rows: list[Row]) -> Iterator[list[Row]]:
    """Each model call with the words and steps that came of it. Calls can overlap, so a row may name its own."""
    groups: dict[int, list[Row]] = defaultdict(list)
    by_name: dict[str, int] = {}
    latest = 0
    # Some logs tell of a model call only after what came of it, when its tokens are counted.
    first = next((row for row in rows if row.place.kind in (MODEL, RowKind.ASSISTANT) or is_step(row)), None)
    is_told_after = first is not None and first.place.kind != MODEL and not any(map(_has_input, rows))
    for at, row in enumerate(rows):
        names = {name for event in row.events for name in names_in(event)}
        if row.place.kind == MODEL:
            groups[own := latest if is_told_after else at].append(row)
            by_name |= dict.fromkeys(names, own)
            latest = at + is_told_after
        elif row.place.kind == RowKind.USER:
            groups[at].append(row)
            latest = at + 1
        else:
            groups[next((by_name[name] for name in sorted(names) if name in by_name), latest)].append(row)
    return iter(groups.values())
