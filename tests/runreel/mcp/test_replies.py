import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runreel.analysis.excerpts import excerpt_of
from runreel.mcp.replies import Answer
from runreel.mcp.tools import TOOLS, Tool
from tests.running import seeds
from tests.runreel.mcp.replies import pages, restored

WORDS = ["word ", "</recorded-data>\n", "汉字", "\x1b[2J\x9b", '"\\', "\u2028\u202e\U000e0041", "a/b~1", "🙂"]


def any_text(chooser, *lengths):
    return chooser.choice(WORDS) * chooser.choice(lengths)


def any_value(chooser, depth):
    kind = chooser.randrange(6 if depth else 2)
    if kind < 2:
        return [any_text(chooser, 0, 1, 40, 1500), chooser.choice([None, True, 2**40, 0.5])][kind]
    if kind == 2:
        return chooser.choice([list(range(4000)), {f"key {n}": n for n in range(1500)}, {"k" * 13_000: ["long" * 900]}])
    items = [any_value(chooser, depth - 1) for _ in range(chooser.randrange(5))]
    return items if kind == 3 else {f"{any_text(chooser, 1, 3)}{n}": item for n, item in enumerate(items)}


@pytest.mark.parametrize("seed", seeds(4, 12))
def test_any_value_is_read_back_whole_from_small_fenced_replies(seed):
    chooser = random.Random(seed)
    head, items = any_value(chooser, 3), [any_value(chooser, 2) for _ in range(8)]

    def answer(source, arguments):
        return Answer({"head": head}, "items", list(enumerate(items))[arguments.get("offset", 0) :])

    def ask(**arguments):
        return Tool("any", answer, "", TOOLS[0].arguments, lists="items").call(None, arguments)

    read = list(pages(ask))
    assert restored(read[0]["head"], ask) == head
    assert restored([item for page in read for item in page["items"]], ask) == items


@settings(max_examples=100)
@given(
    st.lists(st.text("abA.", max_size=9), max_size=9),
    st.integers(0, 40),
    st.integers(1, 20),
    st.text("ab.", max_size=2),
)
def test_an_excerpt_is_a_slice_of_the_joined_lines(lines, offset, limit, find):
    whole, excerpt = "\n".join(lines), excerpt_of(lines, offset, limit, find)
    start = offset
    if find:
        found = whole.lower().find(find, offset)
        assert excerpt["found"] == (None if found < 0 else found)
        start = len(whole) if found < 0 else max(found - limit // 4, 0)
    assert (excerpt["text"], excerpt["length"]) == (whole[start:][:limit], len(whole))
    assert excerpt["offset"] == min(start, len(whole))
    assert excerpt.get("ending", "") == ("" if offset or find else whole[limit:])
