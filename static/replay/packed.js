/** Reads the index as the server sends it. events_app/reading/packed_index.py packs the start of a long one. No DOM. */

/**
 * @typedef {import("./recording.js").IndexColumns} IndexColumns
 * @typedef {import("./recording.js").Events} Events
 * @typedef {import("./row-ids.js").RowIds} RowIds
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
  return { ...rest, stretches: await Promise.all(packed.map(inflate)) };
}

/**
 * @param {IndexColumns} columns
 * @param {Events} events With room for them, from `start` on.
 * @param {number} start
 * @param {RowIds} ids
 */
export function writeEntries(columns, events, start, ids) {
  let to = start;
  for (const stretch of columns.stretches ?? []) {
    writeStretch(stretch, events, to, ids);
    to += stretch.seq.length;
  }
  for (let at = 0; at < columns.seq.length; at++, to++) {
    events.timestamp[to] = columns.timestamp[at];
    events.seq[to] = columns.seq[at];
    events.row[to] = ids.add(columns.row[at]);
    events.lane[to] = ids.add(columns.lane[at]);
    events.kind[to] = columns.kind[at];
    events.phase[to] = columns.phase[at];
    events.folded[to] = Number(columns.folded[at]);
  }
}

/**
 * @param {Stretch} stretch
 * @param {Events} events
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
