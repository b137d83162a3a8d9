"""The packed index, against the plain one. The player's own code unpacks it."""

import json
import random
import subprocess
from itertools import accumulate
from pathlib import Path

import pytest

from events_app.models import PackedStretch
from events_app.reading import packed_index
from tests.people import chat, chunk, tool

INDEX = "/api/session/run/player/index"
IN_THE_PLAYER = """
import { readFileSync } from "node:fs";
import { unpack } from "./static/replay/packed.js";
import { Recording } from "./static/replay/recording.js";

const arranged = [];
for (const { packed, index, lastSeq } of JSON.parse(readFileSync(0, "utf8"))) {
  const recording = new Recording();
  recording.add({ ...index, unpacked: packed && (await unpack(packed, lastSeq)) });
  const { events, rows, order, ids, servers } = recording;
  // Rows are numbered as they are met, so only their ids can be compared.
  const entry = (table, at) => Object.fromEntries(Object.entries(table).map(([name, column]) => [
    name, name === "row" || name === "lane" ? ids.idOf(column[at]) : column[at],
  ]));
  arranged.push([
    Array.from(events.seq, (_, at) => entry(events, at)),
    order.map((row) => [ids.idOf(row), entry(rows, row), servers.get(row)]),
  ]);
}
console.log(JSON.stringify(arranged));
"""


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(packed_index, "SEQS_A_STRETCH", 20)


def as_the_player_has_them(*replies):
    command = ["node", "--input-type=module", "--eval", IN_THE_PLAYER]
    root = Path(__file__).parents[3]
    return json.loads(subprocess.check_output(command, input=json.dumps(replies), cwd=root, text=True))


def disordered(chooser, count):
    for number in range(count):
        action, under = f"call-{chooser.randrange(20)}", chooser.choice([{}, {"parentActionId": "call-0"}])
        name = chooser.choice(["Bash", "Read", "mcp__tickets__open"])
        kinds = [chat("Go on"), chunk("out", action), tool(chooser.choice(["start", "success", "error"]), action, name)]
        yield chooser.choice(kinds) | under | {"id": f"e{number}", "timestamp": 1.75e12 + chooser.randrange(100)}


def test_the_player_gets_the_same_from_either_also_after_a_retraction(creator):
    creator.record(*disordered(random.Random(1), 110))
    replies = []
    for more in ([], [{"type": "retraction", "ids": [f"e{number}" for number in range(15, 45)]}]):
        for event in more:
            creator.record(event)
        plain = creator.read(INDEX)
        packed_index.catch_up()
        replies += [plain, creator.read(INDEX)]

    assert [len(reply.get("packed", ())) for reply in replies] == [0, 5, 0, 5]
    before, before_packed, after, after_packed = as_the_player_has_them(*replies)
    assert (before_packed, after_packed) == (before, after)
    assert (len(before[0]), len(after[0])) == (110, 80)


def test_gaps_of_any_length_and_a_stretch_with_nothing_left_are_packed(creator):
    gaps = [gap for gap in (127, 128, 2**15 - 1, 2**15, 2**31 - 1, 2**31, 1) for _ in range(20)]
    times = accumulate(gaps, initial=10**12)
    creator.record(*(chat("Go on", id=f"e{number}", timestamp=time) for number, time in enumerate(times)))
    creator.record({"type": "retraction", "ids": [f"e{number}" for number in range(120, 140)]})
    plain = creator.read(INDEX)
    packed_index.catch_up()
    packed = creator.read(INDEX)

    expected, unpacked = as_the_player_has_them(plain, packed)
    assert (len(packed["packed"]), len(unpacked[0]), unpacked) == (7, 121, expected)


def test_a_clip_gets_none_of_it_and_a_deleted_session_leaves_none(creator, committed):
    creator.record(*(tool("success", f"call-{number}") for number in range(45)))
    packed_index.catch_up()

    assert len(creator.share().get("player/index").json()["packed"]) == 2
    clip = creator.add_link(firstStep=2, lastStep=3).get("player/index").json()
    assert ("packed" in clip, clip["index"]["seq"]) == (False, [2, 3])
    with committed():
        creator.send("DELETE", "/api/session/run")
    assert not PackedStretch.objects.exists()
