import json

import pytest

from tests.running import CORPUS, needs_corpus

EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}
STATS = {
    "tool_calls": "toolCalls",
    "failed_tool_calls": "failedToolCalls",
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
}


@needs_corpus
@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.startswith("otlp/")])
def test_a_real_log_gives_its_known_figures_once(creator, name):
    data = (CORPUS / name).read_bytes()
    reply = creator.send("POST", "/api/import", data).json()
    assert [warning for warning in reply["warnings"] if not warning.startswith("Left out")] == []
    assert creator.send("POST", "/api/import", data).json()["accepted"] == 0

    [imported] = reply["sessions"]
    session = creator.read(f"/api/session/{imported['id']}")
    expected = EXPECTED[name]
    # Null means that the file does not say, or can be read two ways.
    known = {stat: expected[figure] for figure, stat in STATS.items() if expected[figure] is not None}
    assert {stat: session["stats"][stat] for stat in known} == known
    assert (expected["first_user_text"] or "") in session["title"]
    assert session["status"] == "stopped"
