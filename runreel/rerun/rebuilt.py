"""The calls of a run that has no provider's replies, such as an imported one, from its words and steps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from runreel.analysis.calls import MODEL, Call, merge
from runreel.analysis.conversation import Conversation
from runreel.analysis.rows import Row
from runreel.analysis.survey import Plan, names_in
from runreel.analysis.turns import Turn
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
    for group in _by_reply(rows):
        model = group[0] if group[0].place.kind == MODEL else None
        for turn in Conversation(Plan(), Counter(), {}).turns(group):
            if turn.role != ASSISTANT:
                so_far += reader.of_parts(USER, turn.parts)
                continue
            call = _call_of(turn, group[0], so_far)
            if model:
                event = merge(model.events)
                call.seq, call.model = model.first[1], as_text(event.get("model"))
                call.call_id, call.figures = as_text(event.get("callId")), figures.get(model.place.row)
                if call.replied == model.first:
                    call.replied = model.ended or model.first
                if asked := inputs.get(model.place.row):
                    asked.has_tools = asked.has_tools or call.asked.has_tools
                    call.asked, call.source = asked, Source.MESSAGES
            if any(_is_reply_cut(row) for row in group):
                call.flaw = "was cut short when it was stored"
            model = None
            yield call
            so_far += reader.of_reply(call.reply)
            so_far += reader.of_parts(TOOL, [each.result for each in turn.calls if each.result])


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


def _by_reply(rows: list[Row]) -> Iterator[list[Row]]:
    """Each model call with the words and steps that came of it. Calls can overlap, so a row may name its own."""
    groups: dict[int, list[Row]] = defaultdict(list)
    by_name: dict[str, int] = {}
    latest = 0
    for at, row in enumerate(rows):
        names = {name for event in row.events for name in names_in(event)}
        if row.place.kind == MODEL:
            by_name |= dict.fromkeys(names, latest := at)
            groups[at].append(row)
        elif row.place.kind == RowKind.USER:
            groups[at].append(row)
            latest = at + 1
        else:
            groups[next((by_name[name] for name in sorted(names) if name in by_name), latest)].append(row)
    return iter(groups.values())
