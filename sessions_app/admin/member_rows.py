"""Fits the rows of members that a stale page sent to the members of now. Django's formsets assume the two agree."""

from collections.abc import Iterable

from django.forms.formsets import DEFAULT_MAX_NUM
from django.http import QueryDict

from sessions_app.models import Membership

# The names of a row's inputs, with a gap for the row's prefix.
_ID, _USER, _ROLE, _DELETE = "{}-id", "{}-user", "{}-role", "{}-DELETE"
_SHOWN_USER, _SHOWN_ROLE = f"initial-{_USER}", f"initial-{_ROLE}"
_INPUTS = (_ID, _USER, _ROLE, _DELETE, _SHOWN_USER, _SHOWN_ROLE)

Row = dict[str, str]


def bring_up_to_date(sent: QueryDict, prefix: str, present: Iterable[Membership]) -> tuple[QueryDict, list[str]]:
    """The data with a row for each present member, then the new rows; and the names of those edited but since removed.

    The row of a removed member is dropped or, if the person edited it, becomes a new row.
    """
    data = sent.copy()
    count = min(int(str(sent[f"{prefix}-TOTAL_FORMS"])), DEFAULT_MAX_NUM)
    rows = [_take_row(data, f"{prefix}-{number}") for number in range(count)]
    by_id = {row[_ID]: row for row in rows if row.get(_ID)}
    kept = [by_id.pop(str(member.pk), _row_of(member)) for member in present]
    edited = [row for row in by_id.values() if _was_edited(row)]
    added = [row for row in rows if not row.get(_ID)]
    added += [{name: row[name] for name in (_USER, _ROLE) if name in row} for row in edited]
    for number, row in enumerate(kept + added):
        for name, value in row.items():
            data[name.format(f"{prefix}-{number}")] = value
    data[f"{prefix}-INITIAL_FORMS"], data[f"{prefix}-TOTAL_FORMS"] = str(len(kept)), str(len(kept + added))
    return data, [row[_USER] for row in edited if row[_USER] == row[_SHOWN_USER]]


def _take_row(data: QueryDict, prefix: str) -> Row:
    return {name: data.pop(name.format(prefix))[-1] for name in _INPUTS if name.format(prefix) in data}


def _row_of(member: Membership) -> Row:
    return {_ID: str(member.pk), _USER: member.user.username, _ROLE: member.role}


def _was_edited(row: Row) -> bool:
    if _DELETE in row or not row.keys() >= {_USER, _SHOWN_USER}:
        return False
    return row[_USER] != row[_SHOWN_USER] or row.get(_ROLE) != row.get(_SHOWN_ROLE)
