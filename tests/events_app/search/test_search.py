import pytest

from events_app.db import word_index
from events_app.search import index
from tests.people import chat, chunk, tool


def found(person, q="", **filters):
    while index.catch_up():
        pass
    return [(hit["externalId"], hit["seq"]) for hit in person.read("/api/search", q=q, **filters)["results"]]


@pytest.fixture
def sessions(creator):
    creator.record(
        chat("查询北京天气 and 東京の天気", timestamp=1000),
        tool("start", arguments={"command": "pytest tests/test_pay.py"}, timestamp=1000),
        chunk("\x1b[31mModuleNotFoundError\x1b[0m: No module named stripe", timestamp=2000),
        tool("error", errorMsg="exit status 2", timestamp=9000),
        tool("success", "b", "weather", arguments='{"city": "\\u5317\\u4eac"}', result="filler " * 9000 + "Straße"),
    )
    creator.record(
        tool("success", name="Read", result="import stripe"),
        {"type": "statusUpdate", "agentStatus": "stopped"},
        session="other",
    )
    creator.send("PATCH", "/api/session/other", {"tags": ["nightly"]})


@pytest.mark.parametrize(
    ("query", "seqs"),
    [
        ("北京", [5, 1]),
        ("天気", [1]),
        ("京", [5, 1]),
        ("北京天气", [1]),
        ("京北", []),
        ("tests/test_pay.py", [2]),
        ("modulenotfounderror", [3]),
        ("ModuleNot", [3]),
        ('"no module"', [3]),
        ('"module no"', []),
        ("named module", [3]),
        ("STRASSE", [5]),
    ],
)
def test_finds(creator, sessions, query, seqs):
    assert found(creator, query) == [("run", seq) for seq in seqs]


@pytest.mark.parametrize(
    "query", ['"', "'); DROP TABLE x; --", "a AND NOT", "NEAR(", "*", "x:* & !y", "\\", "\0", "%_"]
)
def test_anything_typed_is_text(creator, sessions, query):
    assert found(creator, query) == []


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({}, ["other", "run"]),
        ({"tool": "terminal"}, ["run"]),
        ({"tool": "read"}, ["other"]),
        ({"failed": "true"}, ["run"]),
        ({"minMs": 5000}, ["run"]),
        ({"status": "stopped"}, ["other"]),
        ({"tag": "nightly"}, ["other"]),
        ({"project": "theirs"}, []),
        ({"until": "2020-01-01"}, ["run"]),
    ],
)
def test_filters(creator, sessions, filters, names):
    assert [name for name, _ in found(creator, "stripe", **filters)] == names


def test_filters_alone_list_steps(creator, sessions):
    assert found(creator, failed="true") == [("run", 4)]


def test_only_members_find_it(sessions, teammate, outsider, anonymous):
    assert len(found(teammate, "stripe")) == 2
    assert (
        found(outsider, "stripe") == found(outsider, failed="true") == found(outsider, "stripe", project="ours") == []
    )
    assert "named" not in outsider.browser.get("/admin/sessions_app/session/search/?q=stripe").text
    assert anonymous.get("/api/search?q=stripe").status_code == 401


@pytest.mark.parametrize("few_hits", [10, 2000])
def test_pages_hold_every_hit_once(creator, monkeypatch, few_hits):
    monkeypatch.setattr(word_index, "_FEW_HITS", few_hits)
    creator.record(*(chat(f"needle {number}") for number in range(250)))
    found(creator)
    seqs, url = [], "/api/search?q=needle&limit=100"
    while url:
        page = creator.get(url).json()
        seqs, url = seqs + [hit["seq"] for hit in page["results"]], page["next"]
    assert seqs == list(range(250, 0, -1))
