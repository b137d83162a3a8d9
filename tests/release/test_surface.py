"""What a release offered to programs."""

import pytest

from tests.release import surface


@pytest.fixture(scope="session")
def present(tmp_path_factory):
    return surface.describe(tmp_path_factory.mktemp("surface"))


def test_all_that_was_offered_is_still_offered(release, present):
    broken = surface.breaks(set(release.read("surface.txt").decode().splitlines()), present)
    assert not broken, "\n".join(["Programs written against this release would break:", *broken])


def test_only_a_loss_or_a_new_demand_is_a_break():
    released = {"show", "show --json", "show requires RUN"}
    assert surface.breaks(released, {"show", "show --json", "show --all", "tail", "tail requires RUN"}) == []
    assert surface.breaks(released, {"show", "show requires --url"}) == [
        "gone: show --json",
        "new: show requires --url",
    ]
