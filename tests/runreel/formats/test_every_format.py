import copy
import io
import random

import pytest

from runreel import filter_events
from runreel.formats.logfile import LogFile, UnknownFormat
from runreel.formats.normalising import Normaliser
from runreel.formats.run_log import RunLogReader
from runreel.schema.values import strings_in
from tests.runreel.formats.samples import LOGS, encoded, upload

ODD_VALUES = [
    None,
    True,
    -1,
    1.5,
    10**400,
    float("nan"),
    "",
    " ",
    "x" * 300,
    "{",
    [],
    [None],
    [[1]],
    [{}],
    {},
    {"a": {}},
]


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def mutated(log, seed):
    """The log with a few values removed, replaced with odd ones, or swapped for another part of it."""
    chance = random.Random(seed)
    records = copy.deepcopy(list(log) if isinstance(log, tuple) else log)
    for _ in range(chance.randint(1, 4)):
        if not (places := list(places_in(records))):
            break
        (holder, key), (other, other_key) = chance.choices(places, k=2)
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice([*ODD_VALUES, *[other[other_key]] * 4]))
    return tuple(records) if isinstance(log, tuple) else records


@pytest.mark.parametrize("name", LOGS)
def test_importing_twice_adds_nothing(creator, name):
    first, second = upload(creator, LOGS[name]), upload(creator, LOGS[name])
    assert first["accepted"] > 0
    assert (second["accepted"], second["sessions"]) == (0, first["sessions"])


@pytest.mark.parametrize("name", LOGS)
def test_users_get_plain_strings_and_no_enums(tmp_path, name):
    (path := tmp_path / "log").write_bytes(encoded(LOGS[name]))
    assert set(map(type, strings_in(filter_events(path)))) == {str}


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.slow
def test_records_of_any_shape_give_usable_events(name):
    for seed in range(300):
        log = LogFile()
        try:
            items = list(log.read(io.BytesIO(encoded(mutated(LOGS[name], seed)))))
        except UnknownFormat:
            continue
        # A run log's lines pass as they are, for ingestion to judge.
        if not isinstance(log.reader, RunLogReader):
            assert all(Normaliser()(item)[0]["id"] for item in items if isinstance(item, dict)), seed


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.slow
def test_the_server_takes_records_of_any_shape(creator, name):
    for seed in range(8):
        reply = creator.send("POST", "/api/import", encoded(mutated(LOGS[name], seed))).json()
        assert "sessions" in reply or reply["error"]["code"] in ("unknown_format", "invalid"), (seed, reply)


def test_a_broken_document_is_refused_with_the_place_of_its_fault(creator):
    reply = creator.send("POST", "/api/import", b'[\n {"role": "user",\n  "content": "Hi",}\n]').json()
    assert "line 3 column 19" in reply["error"]["message"]
