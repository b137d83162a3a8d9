"""`@pytest.mark.runreel`. pytest loads this in every suite, so the rest is imported only for a marked test."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from runreel.rerun.marked_test import MarkedTest

_MARKED: "pytest.StashKey[MarkedTest]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    words = "Let the tests that are marked `runreel` call the real model, and record them anew."
    parser.getgroup("runreel").addoption("--runreel-record", action="store_true", help=words)


def pytest_configure(config: pytest.Config) -> None:
    words = "runreel(path=None, noise=()): answer this test's model calls from a recording, and fail if they differ."
    config.addinivalue_line("markers", words)


# After the check for skip marks, and before the fixtures, which may make a client.
def pytest_runtest_setup(item: pytest.Item) -> None:
    if marker := item.get_closest_marker("runreel"):
        from runreel.rerun.marked_test import MarkedTest

        item.stash[_MARKED] = MarkedTest(item, marker)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    if _MARKED not in item.stash:
        return (yield)
    with item.stash[_MARKED].running():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, object, object]:
    try:
        return (yield)
    finally:
        if marked := item.stash.get(_MARKED, None):
            del item.stash[_MARKED]
            marked.close()
