/** Unpacks the start of a long session's index, which events_app/reading/packed_index.py packs. No DOM. */

import { COLUMNS } from "./recording.js";

/**
 * @typedef {import("./recording.js").IndexColumns} IndexColumns
 *
 * @typedef {object} Stretch
 * @property {number[]} timestamp Each as its difference from the one before, as are `seq` and `row`.
 * @property {number[]} seq
 * @property {number[]} row A place in `ids`, as is `lane`.
 * @property {number[]} lane
 * @property {number[]} trait A place in `traits`.
 * @property {number[]} ids
 * @property {[kind: string, phase: string, folded: boolean | number][]} traits
 */

/**
 * @param {string} text
 * @returns {Promise<Stretch>}
 */
function inflate(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * @param {string[]} packed
 * @param {IndexColumns} rest The entries that follow.
 * @returns {Promise<IndexColumns>}
 */
export async function unpack(packed, rest) {
  const stretches = await Promise.all(packed.map(inflate));
  const length = stretches.reduce((sum, { seq }) => sum + seq.length, rest.seq.length);
  // Made at their full length, since growing them would take twice the memory.
  const whole = { ...rest, ...Object.fromEntries(COLUMNS.map((name) => [name, new Array(length)])) };
  let start = 0;
  for (const stretch of stretches) {
    fill(whole, start, stretch);
    start += stretch.seq.length;
  }
  for (const name of COLUMNS) rest[name].forEach((value, at) => (whole[name][start + at] = value));
  return whole;
}

/**
 * @param {IndexColumns} whole
 * @param {number} start
 * @param {Stretch} stretch
 */
function fill(whole, start, stretch) {
  let [timestamp, seq, row] = [0, 0, 0];
  for (let at = 0; at < stretch.seq.length; at++) {
    const to = start + at;
    const trait = stretch.traits[stretch.trait[at]];
    whole.timestamp[to] = timestamp += stretch.timestamp[at];
    whole.seq[to] = seq += stretch.seq[at];
    whole.row[to] = stretch.ids[(row += stretch.row[at])];
    whole.lane[to] = stretch.ids[stretch.lane[at]];
    whole.kind[to] = trait[0];
    whole.phase[to] = trait[1];
    whole.folded[to] = trait[2];
  }
}
