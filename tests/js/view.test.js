import assert from "node:assert/strict";
import { test } from "node:test";
import { Recording } from "../../static/replay/recording.js";
import { addressOf, opensOnOverview, readView, unfoldsAt } from "../../static/replay/view.js";
import { columns } from "./columns.js";

const PAGE = "https://runreel.example/share/1?key=k";
const read = (query) => readView(new URLSearchParams(query));

test("every view comes back from its address, and a link keeps its key", () => {
  const choices = ["seq=24", "lane=7", "folded=0", "speed=0.5", "realtime=1", "failed=1", "slow=1", "tool=terminal"];
  for (let chosen = 0; chosen < 2 ** choices.length; chosen++) {
    const query = ["key=k", ...choices.filter((_, bit) => chosen & (1 << bit))].join("&");
    assert.equal(addressOf(PAGE, read(query)).search, `?${query}`);
  }
});

test("what was in the address and is no longer so is taken out", () => {
  assert.equal(addressOf(`${PAGE}&seq=3&speed=4&replay=1&waiting=1`, read("")).href, PAGE);
});

test("a value that makes no sense counts as left out", () => {
  assert.deepEqual(read("seq=abc&lane=-1&speed=1000&folded=&failed=maybe"), read(""));
});

test("a link unfolds a model call, but not the status that ends a turn", () => {
  const recording = new Recording();
  recording.add(columns([{}, { kind: "model", folded: true }, { kind: "status", folded: true }]));
  assert.deepEqual(
    [0, 1, 2].map((at) => unfoldsAt(recording, at)),
    [false, true, false],
  );
});

test("a seq that is not there leads to the nearest before it, or to the start", () => {
  const recording = new Recording();
  assert.equal(recording.positionNear(5), undefined);
  recording.add(columns([{ seq: 10 }, { seq: 11 }, { seq: 20 }]));
  assert.deepEqual(
    [2, 15, 99].map((seq) => recording.positionNear(seq)),
    [0, 1, 2],
  );
});

test("only a finished run with no position opens on the overview, unless the address says otherwise", () => {
  const queries = ["", "speed=2", "overview=1&seq=3", "seq=3", "lane=7", "replay=1", "overview=0"];
  const opening = (isLive) => queries.filter((query) => opensOnOverview(new URLSearchParams(query), isLive));
  assert.deepEqual(opening(false), ["", "speed=2", "overview=1&seq=3"]);
  assert.deepEqual(opening(true), ["overview=1&seq=3"]);
});
