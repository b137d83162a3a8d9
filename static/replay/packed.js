/** Unpacks the start of a long session's index, which events_app/reading/packed_index.py packs. No DOM. */

import { resize } from "./columns.js";
import { noEvents } from "./events.js";
import { RowIds } from "./row-ids.js";

/**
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
 * One stretch at a time, so that each is garbage before the next is read.
 * @param {string[]} packed
 * @param {number} room No fewer than the entries of the whole index, since growing the columns would copy them.
 */
export async function unpack(packed, room) {
  const [events, ids] = [noEvents(), new RowIds()];
  let length = 0;
  resize(events, room);
  for (const text of packed) {
    const stretch = await inflate(text);
    writeStretch(stretch, events, length, ids);
    length += stretch.seq.length;
  }
  resize(events, length);
  return { events, ids };
}

/**
 * @param {Stretch} stretch
 * @param {import("./events.js").Events} events
 * @param {number} start
 * @param {RowIds} ids
 */
function writeStretch(stretch, events, start, ids) {
  const rows = stretch.ids.map((id) => ids.add(id));
  let [timestamp, seq, row] = [0, 0, 0];
  for (let at = 0, to = start; at < stretch.seq.length; at++, to++) {
    const trait = stretch.traits[stretch.trait[at]];
    events.timestamp[to] = timestamp += stretch.timestamp[at];
    events.seq[to] = seq += stretch.seq[at];
    events.row[to] = rows[(row += stretch.row[at])];
    events.lane[to] = rows[stretch.lane[at]];
    events.kind[to] = trait[0];
    events.phase[to] = trait[1];
    events.folded[to] = Number(trait[2]);
  }
}
