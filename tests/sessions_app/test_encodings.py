import gzip
import json
import random
import tracemalloc
import zlib

import pytest

from runreel.formats.packing import zstd
from tests.people import chat

PACKERS = {
    "gzip": ("gzip", gzip.compress),
    "deflate": ("deflate", zlib.compress),
    "bare deflate": ("Deflate", lambda data: zlib.compress(data, wbits=-15)),
    "zstd": ("zstd", zstd.compress),
    "zstd in two frames": ("zstd", lambda data: zstd.compress(data[:9]) + zstd.compress(data[9:])),
}
each_packer = pytest.mark.parametrize(("encoding", "pack"), PACKERS.values(), ids=PACKERS)
EVENT = json.dumps(chat("hello", sessionId="run")).encode()


def post(person, body, encoding, path="/api/events"):
    return person.send("POST", path, body, headers={"Content-Encoding": encoding})


@each_packer
def test_a_body_of_many_pieces_arrives_whole(creator, encoding, pack):
    assert post(creator, pack(EVENT), encoding).json()["accepted"] == 1
    data = random.Random(0).randbytes(3 * 2**19) + bytes(3 * 2**20)
    ref = post(creator, pack(data), encoding, "/api/session/run/blobs").json()["ref"]
    creator.record({"type": "file", "url": ref})
    assert creator.get(f"/api/session/run/blobs/{ref[-64:]}").getvalue() == data


@each_packer
def test_unpacking_stops_at_the_limit(creator, settings, encoding, pack):
    settings.RUNREEL_MAX_REQUEST_BYTES = 2**20
    assert post(creator, pack(EVENT.ljust(2**20)), encoding).status_code == 200
    body = pack(bytes(30 * 2**20))
    tracemalloc.start()
    response = post(creator, body, encoding)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (response.status_code, "RUNREEL_MAX_REQUEST_BYTES" in response.text) == (413, True)
    assert peak < 15 * 2**20


@each_packer
def test_a_damaged_body_is_refused(creator, encoding, pack):
    for body in (pack(EVENT)[:-3], pack(EVENT) + b"more text", b"\xff" * 20):
        response = post(creator, body, encoding)
        assert (response.status_code, f"not valid {encoding.lower()}" in response.text) == (400, True)


def test_another_encoding_is_told_which_are_taken(creator):
    assert "gzip, deflate or zstd" in post(creator, EVENT, "br").text
