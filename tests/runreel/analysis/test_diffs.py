import difflib
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from runreel.analysis.diffs import changes, first_patch, patch_between
from runreel.analysis.step_text import argument_lines, screen_lines

letters = st.text("abc", max_size=12)


@cache
def longest_common(a, b):
    if not (a and b):
        return 0
    return 1 + longest_common(a[1:], b[1:]) if a[0] == b[0] else max(longest_common(a[1:], b), longest_common(a, b[1:]))


@given(letters, letters)
def test_changes_are_right_and_as_few_as_can_be(old, new):
    found, result = changes(old, new), list(old)
    for change in reversed(found):
        result[change.old.start : change.old.stop] = new[change.new.start : change.new.stop]
    assert "".join(result) == new
    assert len(old) - sum(len(change.old) for change in found) == longest_common(old, new)


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40), max_size=5))
def test_a_patch_is_a_unified_diff(lines, flipped):
    old, new = ([str(line) for line in sorted(each)] for each in (lines, lines ^ flipped))
    expected = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    assert patch_between("\n".join(old), "\n".join(new)).splitlines() == expected


def test_a_difference_far_into_a_text_is_shown_with_its_line_numbers():
    old = [f"line {number}" for number in range(1, 5001)]
    new = [*old[:3999], "changed", *old[4000:]]
    assert first_patch(iter(old), iter(new)) == patch_between("\n".join(old), "\n".join(new))
    assert first_patch(iter(old), iter(old)) == ""


@given(st.lists(st.sampled_from(["a", "bc", "\n", "\r", "\b", "\x1b[", "K", "31m"]), max_size=12))
def test_lines_do_not_depend_on_where_output_was_cut(pieces):
    assert list(screen_lines(pieces)) == list(screen_lines(["".join(pieces)]))


def test_a_file_in_an_argument_is_compared_by_its_lines():
    lines = [f"value_{number} = 'C:\\new'" for number in range(200)]
    before, after = ({"arguments": {"content": "\n".join(each)}} for each in (lines, [*lines[:150], "x", *lines[151:]]))
    patch = first_patch(argument_lines(before), argument_lines(after)).splitlines()
    assert [line for line in patch if line[0] in "+-"] == ["-value_150 = 'C:\\\\new'", "+x"]
