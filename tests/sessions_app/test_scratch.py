from hypothesis import given
from hypothesis import strategies as st

from sessions_app.scratch import scratch_file, size_of


@given(st.lists(st.tuples(st.binary(min_size=1, max_size=40), st.integers(1, 9000)), max_size=6), st.integers(0, 10**6))
def test_any_part_reads_back_as_it_was_written(runs, start):
    pieces = [pattern * times for pattern, times in runs]
    whole = b"".join(pieces)
    with scratch_file() as file:
        file.writelines(pieces)
        assert size_of(file) == len(whole)
        file.seek(start := start % (len(whole) + 1))
        assert file.read(100) + file.read() == whole[start:]
