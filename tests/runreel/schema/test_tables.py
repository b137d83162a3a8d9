"""What must hold of every row of the tables of event types, tool kinds and hide flags."""

import pytest
from django.template.loader import get_template

from events_app.models import Event
from runreel.schema.event_types import EventTraits, EventType, RowKind
from runreel.schema.hide_flags import EVERY_FLAG, HideFlag
from runreel.schema.tool_kinds import ToolKind, ToolTraits, kind_of
from tests.people import tool


def test_a_row_must_say_what_hides_it():
    for traits in (EventTraits, ToolTraits):
        with pytest.raises(TypeError, match="hidden_by"):
            traits()


def test_every_kind_fits_its_column_and_has_one_meaning():
    kinds = [kind.value for kind in (*ToolKind, *RowKind)]
    assert len(set(kinds)) == len(kinds)
    assert max(map(len, kinds)) <= Event._meta.get_field("kind").max_length


def test_each_well_known_name_has_one_kind():
    for kind in ToolKind:
        assert {kind_of(name.upper()) for name in (kind, *kind.traits.names.split())} == {kind}


def test_every_panel_has_a_template():
    for row in (*ToolKind, *EventType):
        assert get_template(f"replay/panels/{row.traits.panel}.html")


@pytest.mark.parametrize("flag", sorted(EVERY_FLAG))
def test_a_flag_hides_exactly_the_rows_that_name_it(creator, flag):
    # No reader is given a retraction.
    types = [each for each in EventType if each not in (EventType.TOOL_USED, EventType.RETRACTION)]
    creator.record(*({"type": each} for each in types), *(tool("success", kind, kind) for kind in ToolKind))
    link = creator.share(**{flag.setting: True})

    events = sorted(link.get("replay").json()["events"], key=lambda event: event["seq"])

    assert [event.get("hidden", False) for event in events] == [
        flag in row.traits.hidden_by for row in (*types, *ToolKind)
    ]


def test_each_flag_is_in_the_api_the_dialog_and_the_admin(creator):
    session = creator.record(tool("success"))
    settings = creator.read("/api/session/run/share")
    pages = [
        creator.browser.get(path).text
        for path in (f"/session/{session}/sharing", f"/admin/sessions_app/session/{session}/change/")
    ]
    for flag in HideFlag:
        assert settings[flag.setting] is (flag == HideFlag.SECRETS)
        assert all(f"hide_{flag}" in page for page in pages)
