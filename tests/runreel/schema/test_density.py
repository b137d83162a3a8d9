import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from runreel.schema import density

texts = st.text('\\",{[a\n', max_size=12)
values = st.recursive(texts, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4))


def commas_and_brackets(value):
    if isinstance(value, str):
        return 0, 0
    inner = [commas_and_brackets(each) for each in (value.values() if isinstance(value, dict) else value)]
    return max(0, len(inner) - 1) + sum(commas for commas, _ in inner), 1 + sum(brackets for _, brackets in inner)


@given(values, st.integers(1, 9))
def test_nothing_inside_a_string_is_counted_wherever_a_block_ends(value, block):
    data, count = json.dumps(value).encode(), max(commas_and_brackets(value))
    with patch.object(density, "_BLOCK", block):
        assert not density.has_more_values(data, count)
        assert count == 0 or density.has_more_values(data, count - 1)
