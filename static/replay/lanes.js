/** Which rows belong under which call. No DOM. */

/**
 * @typedef {import("./recording.js").Row} Row
 * @typedef {Map<number, Row>} RowsById
 */

/**
 * The calls that a row is under, the nearest first.
 * @param {Row} row
 * @param {RowsById} rowsById
 */
export function callersOf(row, rowsById) {
  /** @type {Set<Row>} */
  const callers = new Set();
  let call = rowsById.get(row.lane);
  for (; call && !callers.has(call); call = rowsById.get(call.lane)) callers.add(call);
  // Calls can name each other, or themselves, as parents. Those of such a ring are under none.
  const found = [...callers];
  return callers.has(row) ? [] : found.slice(0, call ? found.indexOf(call) + 1 : undefined);
}

/**
 * Each call followed by all that is under it, however the events of parallel subagents were interleaved.
 * @param {Row[]} rows In replay order.
 * @param {RowsById} rowsById
 * @returns {Row[]} `rows` itself, if none is under another.
 */
export function nested(rows, rowsById) {
  /** @type {Map<Row | undefined, Row[]>} */
  const under = new Map();
  /** @type {Map<Row, boolean>} */
  const isInRing = new Map();
  for (const row of rows) {
    const call = rowsById.get(row.lane);
    if (call && !isInRing.has(call)) isInRing.set(call, rowsById.has(call.lane) && !callersOf(call, rowsById).length);
  }
  if (!isInRing.size) return rows;
  for (const row of rows) {
    const call = isInRing.get(row) ? undefined : rowsById.get(row.lane);
    if (!under.get(call)?.push(row)) under.set(call, [row]);
  }
  const ordered = [];
  const ahead = (under.get(undefined) ?? []).reverse();
  for (let row; (row = ahead.pop());) {
    ordered.push(row);
    for (const child of under.get(row)?.reverse() ?? []) ahead.push(child);
  }
  return ordered;
}
