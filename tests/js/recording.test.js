import assert from "node:assert/strict";
import { test } from "node:test";
import { Recording } from "../../static/replay/recording.js";
import { RowIds } from "../../static/replay/row-ids.js";
import { columns } from "./columns.js";

test("every id keeps a row of its own, also among ids whose low bits are the same", () => {
  const ids = new RowIds();
  const given = Array.from({ length: 3000 }, (_, n) => 2 ** 53 - 1 - (n % 50) * 2 ** 32 - Math.floor(n / 50) * 977);
  const rows = given.map((id) => ids.add(id));
  assert.deepEqual(
    rows.map((row) => ids.idOf(row)),
    given,
  );
  assert.deepEqual(
    given.map((id) => [ids.find(id), ids.add(id)]),
    rows.map((row) => [row, row]),
  );
  assert.deepEqual([ids.add(0), ids.find(0), ids.find(5), ids.count], [0, 0, 0, 3001]);
});

test("a late event moves positions, and leaves each row what it was", () => {
  const recording = new Recording();
  recording.add(columns([10, 20]));
  const row = recording.rowAt(1);
  recording.add(columns([5], 3));
  assert.deepEqual([recording.rowAt(2), recording.rows.first[row], recording.ids.idOf(row)], [row, 2, 2]);
});

test("what is not here has no position and no row", () => {
  const recording = new Recording();
  assert.deepEqual([recording.positionOf(undefined), recording.rowAt(-1)], [undefined, 0]);
  recording.add(
    columns([
      { seq: 3, lane: 99 },
      { seq: 5, kind: "live" },
    ]),
  );
  assert.deepEqual(
    [-1, 0, 3, 4, 5, 6, NaN].map((seq) => recording.positionOf(seq)),
    [undefined, undefined, 0, undefined, 1, undefined, undefined],
  );
  assert.deepEqual([recording.rowAt(1), recording.rowWithId(99), recording.callerOf(recording.rowAt(0))], [0, 0, 0]);
});
