/** The index's entries, as the player holds them. No DOM. */

import { resize } from "./columns.js";

/** @typedef {ReturnType<typeof noEvents>} Events */

/** @type {{kind: string, phase: string, folded: number}[]} The few dozen combinations that have been met. */
export const TRAITS = [];

/**
 * @param {string} kind
 * @param {string} phase
 * @param {boolean | number} isFolded
 */
export function traitNumber(kind, phase, isFolded) {
  const folded = Number(isFolded);
  const found = TRAITS.findIndex((each) => each.kind === kind && each.phase === phase && each.folded === folded);
  return found < 0 ? TRAITS.push({ kind, phase, folded }) - 1 : found;
}

/** Each column is indexed by position. */
export const noEvents = () => ({
  timestamp: new Float64Array(),
  seq: new Uint32Array(),
  row: new Uint32Array(),
  lane: new Uint32Array(),
  /** A place in `TRAITS`. */
  trait: new Uint16Array(),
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
    events.trait[to] = traitNumber(columns.kind[at], columns.phase[at], columns.folded[at]);
  }
}
