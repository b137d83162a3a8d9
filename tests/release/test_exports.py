"""The exports that a release wrote."""

import pytest

from tests.release.answers import as_in_a_copy, changed_answers

EXPORTS = ["export.jsonl.gz", "export.zip"]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_imports_whole(release, empty_project, name):
    receipt = empty_project.post("/api/import", content=release.read(name)).json()
    assert receipt["warnings"] == []
    assert changed_answers(empty_project, as_in_a_copy(release.expected["sessions"]["v1-orchard"])) == []


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("key", ["owner", "copies"], ids=["where it was made", "where it was imported"])
def test_an_export_is_not_stored_again(release, installation, name, key):
    with installation.client(release.keys[key]) as client:
        events = client.get("/api/session/v1-orchard").json()["stats"]["events"]
        receipt = client.post("/api/import", content=release.read(name)).json()
    assert (receipt["accepted"], receipt["duplicates"]) == (0, events)
