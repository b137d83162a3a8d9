import gzip
import io
import json

import pytest

from runreel.errors import InvalidInput, LimitExceeded
from runreel.formats.logfile import LogFile, logs_in
from runreel.formats.packing import decompressed, zstd

LINES = b"".join(
    json.dumps({"run": "r", "seq": n, "ts": "2025-03-04T10:00:00Z", "type": "run_started"}).encode() + b"\n"
    for n in (1, 2)
)
WAYS = {".gz": gzip.compress, ".zst": zstd.compress}


def read(path):
    log = LogFile(path)
    with log.open() as stream:
        return list(log.read(stream))


@pytest.mark.parametrize("suffix", WAYS)
def test_a_compressed_log_is_found_and_read_as_the_plain_one(tmp_path, suffix):
    (plain := tmp_path / "run.jsonl").write_bytes(LINES)
    # In two frames, as a program that appends writes it.
    (packed := tmp_path / f"run.jsonl{suffix}").write_bytes(WAYS[suffix](LINES[:30]) + WAYS[suffix](LINES[30:]))
    (tmp_path / f"source.tar{suffix}").touch()
    assert logs_in(tmp_path) == [plain, packed]
    assert read(packed) == read(plain) != []


@pytest.mark.parametrize("suffix", WAYS)
def test_one_that_is_cut_short_or_too_large_is_refused(suffix):
    with pytest.raises(InvalidInput, match="cannot be read"):
        decompressed(io.BytesIO(WAYS[suffix](LINES)[:-5]), 2**20)
    with pytest.raises(LimitExceeded, match="1 MiB"):
        decompressed(io.BytesIO(WAYS[suffix](bytes(2**22))), 2**20)
