/** Unpacks the start of a long session's index, which events_app/reading/packed_index.py packs. No DOM. */

import { resize } from "./columns.js";
import { noEvents, traitNumber } from "./events.js";
import { RowIds } from "./row-ids.js";

/**
 * @typedef {Int8Array | Int16Array | Int32Array | Float64Array} Numbers
 *
 * @typedef {object} Stretch
 * @property {[timestamp: number, seq: number]} start
 * @property {Numbers} timestamp Each as its difference from the one before, as are `seq` and `row`.
 * @property {Numbers} seq
 * @property {Numbers} row A place in `ids`, as is `lane`.
 * @property {Numbers} lane
 * @property {Numbers} trait A place in `traits`.
 * @property {Numbers} ids
 * @property {[kind: string, phase: string, folded: boolean | number][]} traits
 */

const TYPES = { b: Int8Array, h: Int16Array, i: Int32Array, d: Float64Array };
const NEWLINE = 10;

/** @param {string} text */
function inflate(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/**
 * @param {ArrayBuffer} buffer A line of JSON, then the columns that it lists, each at a multiple of eight bytes.
 * @returns {Stretch}
 */
function readStretch(buffer) {
  const bytes = new Uint8Array(buffer);
  let end = bytes.indexOf(NEWLINE) + 1;
  const { columns, ...stretch } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  for (const [name, type, count] of /** @type {[string, keyof typeof TYPES, number][]} */ (columns)) {
    const column = (stretch[name] = new TYPES[type](buffer, Math.ceil(end / 8) * 8, count));
    end = column.byteOffset + column.byteLength;
  }
  return stretch;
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
    const stretch = readStretch(await inflate(text));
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
  const rows = new Uint32Array(stretch.ids.length).map((_, at) => ids.add(stretch.ids[at]));
  const traits = stretch.traits.map((trait) => traitNumber(...trait));
  let [timestamp, seq, row] = [...stretch.start, 0];
  for (let at = 0, to = start; at < stretch.seq.length; at++, to++) {
    events.timestamp[to] = timestamp += stretch.timestamp[at];
    events.seq[to] = seq += stretch.seq[at];
    events.row[to] = rows[(row += stretch.row[at])];
    events.lane[to] = rows[stretch.lane[at]];
    events.trait[to] = traits[stretch.trait[at]];
  }
}
