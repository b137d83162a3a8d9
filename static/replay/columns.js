/** Tables that are held as one array for each field, since a million objects are slow to make and to collect. */

/** @typedef {Float64Array | Uint32Array | Uint16Array | Uint8Array | string[]} Column */

/**
 * Give every column of a table this length. New numbers are 0.
 * @param {Record<string, Column>} table
 * @param {number} length
 */
export function resize(table, length) {
  for (const [name, column] of Object.entries(table)) table[name] = resized(column, length);
}

/**
 * A typed column keeps spare room behind its end, so that a live run seldom copies it.
 * @template {Column} T
 * @param {T} column
 * @param {number} length
 * @returns {T}
 */
export function resized(column, length) {
  if (Array.isArray(column)) return Object.assign(column, { length });
  const Type = /** @type {new (buffer: ArrayBufferLike, start: 0, length: number) => T & Uint8Array} */ (
    column.constructor
  );
  const size = column.BYTES_PER_ELEMENT;
  if (length * size <= column.buffer.byteLength) return new Type(column.buffer, 0, length);
  const longer = new Type(new ArrayBuffer((length + (length >> 5) + 64) * size), 0, length);
  longer.set(column);
  return longer;
}

/**
 * Put a table's entries in another order.
 * @param {Record<string, Column>} table
 * @param {number[]} order The place that each entry comes from.
 */
export function rearrange(table, order) {
  for (const column of Object.values(table)) {
    const before = column.slice();
    for (let at = 0; at < order.length; at++) column[at] = before[order[at]];
  }
}
