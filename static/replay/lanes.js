/** Which rows belong under which call. No DOM. */

/**
 * @typedef {import("./recording.js").Row} Row
 * @typedef {import("./recording.js").Recording} Recording
 */

/**
 * The calls that a row is under, the nearest first.
 * @param {Row} row
 * @param {Recording} recording
 */
export function callersOf(row, recording) {
  /** @type {Set<Row>} */
  const callers = new Set();
  let call = recording.callerOf(row);
  for (; call && !callers.has(call); call = recording.callerOf(call)) callers.add(call);
  // Calls can name each other, or themselves, as parents. Those of such a ring are under none.
  const found = [...callers];
  return callers.has(row) ? [] : found.slice(0, call ? found.indexOf(call) + 1 : undefined);
}

/**
 * Each call followed by all that is under it, however the events of parallel subagents were interleaved.
 * @param {Recording} recording
 * @returns {Row[]} The recording's own `order`, if no row is under another.
 */
export function nested(recording) {
  const { order, ids } = recording;
  if (!order.some((row) => recording.callerOf(row))) return order;
  const isCaller = new Uint8Array(ids.count);
  for (const row of order) isCaller[recording.callerOf(row)] = 1;
  // What is under a call, or under none, is a chain from `firstUnder` through `next`.
  const [firstUnder, next] = [new Uint32Array(ids.count), new Uint32Array(ids.count)];
  for (const row of [...order].reverse()) {
    const call = recording.callerOf(row);
    const isInRing = call && isCaller[row] && !callersOf(row, recording).length;
    const above = isInRing ? 0 : call;
    next[row] = firstUnder[above];
    firstUnder[above] = row;
  }
  const ordered = [];
  const ahead = [firstUnder[0]];
  for (let row; (row = ahead.pop());) {
    ordered.push(row);
    if (next[row]) ahead.push(next[row]);
    if (firstUnder[row]) ahead.push(firstUnder[row]);
  }
  return ordered;
}
