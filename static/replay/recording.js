/** The session's index, arranged for the clock: events in replay order, and the rows that they form. No DOM. */

/**
 * @typedef {object} IndexColumns
 * @property {number[]} timestamp
 * @property {number[]} seq
 * @property {number[]} row
 * @property {number[]} lane
 * @property {string[]} kind
 * @property {string[]} phase
 * @property {(boolean | number)[]} folded
 * @property {number[]} [headings] The rows among these that only group other steps.
 * @property {[row: number, server: string][]} [servers] Those that an MCP server ran.
 *
 * @typedef {object} Row
 * @property {number} id
 * @property {number} lane The id of the row that started this row's subagent, or 0.
 * @property {string} kind
 * @property {string} status
 * @property {boolean} folded
 * @property {number} first The position of its first event.
 * @property {number} last
 * @property {number} firstChunk The position of its first terminal output, or Infinity.
 * @property {number} number Its number among the steps, or 0.
 */

export const LONGEST_WAIT = 3000;
export const COLUMNS = /** @type {const} */ (["timestamp", "seq", "row", "lane", "kind", "phase", "folded"]);
const WITHOUT_PANEL = new Set(["user", "assistant", "system", "thinking", "status", "live", "warning", "branch"]);

/**
 * How many leading items pass a test that holds for a prefix of the list.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} passes
 */
export function countWhile(items, passes) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Recording {
  /** @type {IndexColumns} */
  events = { timestamp: [], seq: [], row: [], lane: [], kind: [], phase: [], folded: [] };
  /** @type {Map<number, Row>} */
  rowsById = new Map();
  /** @type {Row[]} */
  rows = [];
  /** @type {number[]} Where each event lies on the scrubber, on which idle time is squeezed. */
  offsets = [];
  /** @type {number[]} The positions of `liveStatus` events. */
  liveStatuses = [];
  /** @type {(number | undefined)[]} */
  positionsBySeq = [];
  stepCount = 0;
  /** @type {Set<number>} */
  headings = new Set();
  /** @type {Map<number, string>} The MCP server of each step that has one, by its row's id. */
  servers = new Map();

  get length() {
    return this.events.seq.length;
  }

  clear() {
    Object.assign(this, new Recording());
  }

  /**
   * @param {IndexColumns} columns The first that are added become the recording's own.
   * @returns {boolean} Whether an event arrived late, which moves those after it.
   */
  add(columns) {
    const { events } = this;
    const known = this.length;
    for (const [row, server] of columns.servers ?? []) this.servers.set(row, server);
    for (const name of COLUMNS) {
      // Neither way copies what is there, which may be a million entries.
      if (known) for (const value of columns[name]) /** @type {unknown[]} */ (events[name]).push(value);
      else Object.assign(events, { [name]: columns[name] });
    }
    /** @type {(a: number, b: number) => number} */
    const compare = (a, b) => events.timestamp[a] - events.timestamp[b] || events.seq[a] - events.seq[b];
    let isReordered = false;
    for (let at = Math.max(1, known); at < this.length; at++) isReordered ||= compare(at - 1, at) > 0;
    isReordered = this.#noteHeadings(columns) || isReordered;
    if (isReordered) {
      const order = events.seq.map((_, at) => at).sort(compare);
      for (const name of COLUMNS) Object.assign(events, { [name]: order.map((at) => events[name][at]) });
      Object.assign(this, { rowsById: new Map(), rows: [], offsets: [], liveStatuses: [], stepCount: 0 });
    }
    for (let at = isReordered ? 0 : known; at < this.length; at++) this.#place(at);
    return isReordered;
  }

  /**
   * @param {IndexColumns} columns
   * @returns {boolean} Whether a row that was placed has become a heading or a step, which renumbers those after it.
   */
  #noteHeadings({ row: ids, phase, headings }) {
    const now = new Set(headings);
    let hasChanged = false;
    if (!now.size && !this.headings.size) return false;
    ids.forEach((id, at) => {
      if (!phase[at] || now.has(id) === this.headings.has(id)) return;
      if (!this.headings.delete(id)) this.headings.add(id);
      hasChanged ||= this.rowsById.has(id);
    });
    return hasChanged;
  }

  /** @param {number} at */
  #place(at) {
    const { seq, row: ids, lane, kind, phase, folded } = this.events;
    this.positionsBySeq[seq[at]] = at;
    const width = Math.min(Math.max(this.gapBefore(at), phase[at] === "chunk" || folded[at] ? 1 : 100), LONGEST_WAIT);
    this.offsets.push(at ? this.offsets[at - 1] + width : 0);
    if (kind[at] === "live") {
      this.liveStatuses.push(at);
      return;
    }
    const latest = this.rows.at(-1);
    let row = latest?.id === ids[at] ? latest : this.rowsById.get(ids[at]);
    if (!row) {
      row = {
        id: ids[at],
        lane: 0,
        kind: kind[at],
        status: "",
        folded: true,
        first: at,
        last: at,
        firstChunk: Infinity,
        number: 0,
      };
      this.rowsById.set(row.id, row);
      this.rows.push(row);
    }
    row.last = at;
    row.lane ||= lane[at];
    row.folded &&= Boolean(folded[at]);
    if (phase[at] === "chunk") row.firstChunk = Math.min(row.firstChunk, at);
    if (phase[at] === "chunk") return;
    if (kind[at] !== "other") row.kind = kind[at];
    if (phase[at] !== "running" || !row.status || row.status === "waiting") row.status = phase[at];
    if (this.headings.has(row.id)) row.status = "";
    else if (phase[at] && !row.number && row.kind !== "model" && row.kind !== "status") row.number = ++this.stepCount;
  }

  /** @param {number} at */
  gapBefore(at) {
    return at > 0 ? this.events.timestamp[at] - this.events.timestamp[at - 1] : 0;
  }

  /**
   * The run's own time at a position. A warning may be dated long before or after the run, and does not stretch it.
   * @param {number} at
   */
  elapsedAt(at) {
    const { timestamp, kind } = this.events;
    let [first, last] = [0, at];
    while (first < at && kind[first] === "warning") first++;
    while (last > first && kind[last] === "warning") last--;
    return timestamp[last] - timestamp[first] || 0;
  }

  /**
   * The lane of the agent whose work a row is, which for a step under a heading is the heading's.
   * @param {Row} row
   */
  agentLaneOf({ lane }) {
    return this.headings.has(lane) ? (this.rowsById.get(lane)?.lane ?? 0) : lane;
  }

  /**
   * For a seq that is not here, as one outside a clip: the position of the nearest before it, or else the start.
   * @param {number} seq
   */
  positionNear(seq) {
    const before = this.events.seq.reduce((best, each) => (each <= seq && each > best ? each : best), -1);
    return this.positionsBySeq[before] ?? (this.length ? 0 : undefined);
  }

  /** @param {number} at */
  rowAt(at) {
    return this.rowsById.get(this.events.row[at]);
  }

  /**
   * The seq that names a row's rendering as of a position; for a row that has not begun, its final one.
   * @param {Row} row
   * @param {number} at
   */
  stateOf(row, at) {
    const { seq, row: ids, phase } = this.events;
    let change = at < row.first ? row.last : Math.min(at, row.last);
    // Terminal output is drawn apart from its row.
    while (change > row.first && (ids[change] !== row.id || phase[change] === "chunk")) change--;
    return seq[change];
  }

  /**
   * The row that was last active at a position, among those that pass a test.
   * @param {number} at
   * @param {(row: Row) => boolean} passes
   */
  latestRow(at, passes) {
    for (let earlier = at; earlier >= 0; earlier--) {
      const row = this.rowAt(earlier);
      if (row && passes(row)) return row;
    }
    return undefined;
  }

  /** @param {number} at */
  liveStatusAt(at) {
    const position = this.liveStatuses[countWhile(this.liveStatuses, (status) => status <= at) - 1];
    return position === undefined ? undefined : this.events.seq[position];
  }
}

/** @param {Row} row */
export function hasPanel(row) {
  return !WITHOUT_PANEL.has(row.kind);
}
