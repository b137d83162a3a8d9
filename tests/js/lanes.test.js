import assert from "node:assert/strict";
import { test } from "node:test";
import { callersOf, nested } from "../../static/replay/lanes.js";
import { Recording } from "../../static/replay/recording.js";
import { columns } from "./columns.js";

/** Row n is under the row that the nth number names. */
function recorded(lanes) {
  const recording = new Recording();
  recording.add(columns(lanes.map((lane) => ({ lane }))));
  return recording;
}

test("the rows of parallel subagents come under their own calls", () => {
  const recording = recorded([0, 0, 1, 2, 1, 5, 2, 0, 5]);
  assert.deepEqual(
    nested(recording).map((row) => recording.ids.idOf(row)),
    [1, 3, 5, 6, 9, 2, 4, 7, 8],
  );
});

test("whatever the parents are, each row is shown once, and the nearest shallower row above it is its call", () => {
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 500; round++) {
    const recording = recorded(Array.from({ length: 12 }, () => random(2) * random(15)));
    const ordered = nested(recording);
    assert.deepEqual(
      ordered.toSorted((a, b) => recording.rows.first[a] - recording.rows.first[b]),
      recording.order,
    );
    const depth = (row) => callersOf(row, recording).length;
    ordered.forEach((row, at) => {
      const above = ordered.slice(0, at).findLast((each) => depth(each) < depth(row));
      assert.equal(above, callersOf(row, recording)[0]);
    });
  }
});
