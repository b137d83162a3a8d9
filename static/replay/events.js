/** The index's entries, as the player holds them. No DOM. */

import { resize } from "./columns.js";

/** @typedef {ReturnType<typeof noEvents>} Events */

/** Each column is indexed by position. */
export const noEvents = () => ({
  timestamp: new Float64Array(),
  seq: new Uint32Array(),
  row: new Uint32Array(),
  lane: new Uint32Array(),
  kind: /** @type {string[]} */ ([]),
  phase: /** @type {string[]} */ ([]),
  folded: new Uint8Array(),
});

/**
 * @param {Events} events
 * @param {import("./recording.js").IndexColumns} columns
 * @param {import("./row-ids.js").RowIds} ids
 */
export function append(events, columns, ids) {
  const start = events.seq.length;
  resize(events, start + columns.seq.length);
  for (let at = 0, to = start; at < columns.seq.length; at++, to++) {
    events.timestamp[to] = columns.timestamp[at];
    events.seq[to] = columns.seq[at];
    events.row[to] = ids.add(columns.row[at]);
    events.lane[to] = ids.add(columns.lane[at]);
    events.kind[to] = columns.kind[at];
    events.phase[to] = columns.phase[at];
    events.folded[to] = Number(columns.folded[at]);
  }
}
