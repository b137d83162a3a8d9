"""A model call's tools and parameters: stored once, shown in its panel, and hidden as its prompts are."""

import pytest

from events_app.models import Event, ModelMessage
from tests.people import chat, tool

TOOLS = [{"name": "weather", "description": "Looks outside.", "input_schema": {"type": "object"}}]
CALL = {"type": "llmCall", "model": "m", "messages": [{"role": "user", "content": "Rain?"}], "output": "Yes."}
SETTINGS = {"tools": TOOLS, "parameters": {"stop_sequences": ["Farewell"]}}


@pytest.fixture(autouse=True)
def run(creator):
    referring = CALL | {"callId": "3", "same_tools": "1", "same_parameters": "1"}
    given = [CALL | SETTINGS | {"callId": name} for name in "12"]
    creator.record(chat("Rain?"), tool("success", "a"), *given, referring, tool("success", "b"))


def test_they_are_stored_once_and_read_back_with_each_call(creator, teammate):
    stored = str([*Event.objects.values_list("payload"), *ModelMessage.objects.values_list("body")])
    assert (stored.count("Looks outside."), stored.count("Farewell")) == (1, 1)
    assert [{name: event[name] for name in SETTINGS} for event in creator.events()[2:4]] == [SETTINGS] * 2


def test_a_compact_export_has_them_once_and_imports_whole(creator, outsider):
    export = creator.get("/api/session/run/export?compact=true").getvalue()
    assert export.count(b"Looks outside.") == 1
    outsider.send("POST", "/api/import", export)
    assert outsider.read("/api/session/run/messages") == creator.read("/api/session/run/messages")
    assert outsider.events()[3]["tools"] == TOOLS


@pytest.mark.parametrize("seq", [4, 5], ids=["given", "referred to"])
def test_the_panel_shows_them(creator, seq):
    panel = creator.read("/api/session/run/player/pieces", panels=seq)["panels"][str(seq)]
    assert [words for words in ("Tools: weather", "Looks outside.", "Farewell") if words not in panel] == []


@pytest.mark.parametrize(
    ("settings", "are_shown"), [({}, True), ({"hideImages": True}, False), ({"firstStep": 1, "lastStep": 2}, False)]
)
def test_a_link_has_them_only_if_it_has_the_prompts(creator, settings, are_shown):
    link = creator.add_link(**settings)
    routes = [("replay", {}), ("player/pieces", {"panels": 5}), ("export", {"compact": "true"})]
    for route, query in [*routes, ("messages", {"format": "anthropic"})]:
        response = link.get(route, **query)
        text = response.getvalue().decode()
        assert (response.status_code, "Looks outside." in text, "Farewell" in text) == (200, are_shown, are_shown)


def test_a_string_that_a_link_hides_is_hidden_in_them(creator):
    link = creator.add_link(hiddenStrings=["outside"])
    assert link.get("messages", format="anthropic").json()["tools"][0]["description"] == "Looks [REDACTED:hidden]."
    assert "outside" not in link.get("player/pieces", panels=5).content.decode()
