/** The session's index, arranged for the clock: events in replay order, and the rows that they form. No DOM. */

import { rearrange, resize, resized } from "./columns.js";
import { append, noEvents, TRAITS } from "./events.js";
import { RowIds } from "./row-ids.js";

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
 * @property {{events: Events, ids: RowIds}} [unpacked] The entries before these, which an empty recording takes over.
 *
 * @typedef {number} Row A place in the columns of `rows`, or 0 for none. A late event does not change it.
 * @typedef {import("./events.js").Events} Events
 * @typedef {ReturnType<typeof noRows>} Rows
 */

export const LONGEST_WAIT = 3000;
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

/** Each column is indexed by row. */
const noRows = () => ({
  /** The row that started this row's subagent, or 0. */
  lane: new Uint32Array(),
  kind: /** @type {string[]} */ ([]),
  status: /** @type {string[]} */ ([]),
  folded: new Uint8Array(),
  /** The position of its first event. */
  first: new Uint32Array(),
  last: new Uint32Array(),
  /** The position of its first terminal output, or Infinity. */
  firstChunk: new Float64Array(),
  /** Its number among the steps, or 0. */
  number: new Uint32Array(),
});

export class Recording {
  ids = new RowIds();
  events = noEvents();
  /** Another table takes its place whenever positions move. */
  rows = noRows();
  /** @type {Row[]} In the order that they began. */
  order = [];
  /** Where each event lies on the scrubber, on which idle time is squeezed. */
  offsets = new Float64Array();
  /** @type {number[]} The positions of `liveStatus` events. */
  liveStatuses = [];
  /** Holds 0 for a seq that is not here, too; `positionOf` tells them apart. */
  positionsBySeq = new Uint32Array();
  stepCount = 0;
  /** @type {Set<Row>} */
  headings = new Set();
  /** @type {Map<Row, string>} The MCP server of each step that has one. */
  servers = new Map();

  get length() {
    return this.events.seq.length;
  }

  clear() {
    Object.assign(this, new Recording());
  }

  /**
   * @param {IndexColumns} columns
   * @returns {boolean} Whether an event arrived late, which moves those after it.
   */
  add(columns) {
    const known = this.length;
    Object.assign(this, columns.unpacked);
    append(this.events, columns, this.ids);
    for (const [id, server] of columns.servers ?? []) this.servers.set(this.ids.add(id), server);
    const isRenumbered = this.#noteHeadings(columns.headings ?? [], known);
    const isReordered = this.#sort(known) || isRenumbered;
    if (isReordered) Object.assign(this, { rows: noRows(), order: [], liveStatuses: [], stepCount: 0 });
    this.#makeRoom();
    for (let at = isReordered ? 0 : known; at < this.length; at++) this.#place(at);
    return isReordered;
  }

  /**
   * @param {number} known The events before this position are in order.
   * @returns {boolean} Whether any had to move.
   */
  #sort(known) {
    const { timestamp, seq } = this.events;
    /** @type {(a: number, b: number) => number} */
    const compare = (a, b) => timestamp[a] - timestamp[b] || seq[a] - seq[b];
    let at = Math.max(1, known);
    while (at < seq.length && compare(at - 1, at) <= 0) at++;
    if (at >= seq.length) return false;
    // A plain array, whose sort is quick when little is out of place.
    const positions = new Array(seq.length).fill(0).map((_, position) => position);
    rearrange(this.events, positions.sort(compare));
    return true;
  }

  /**
   * @param {number[]} headings Their ids.
   * @param {number} known The position of the first new event.
   * @returns {boolean} Whether a row that was placed has become a heading or a step, which renumbers those after it.
   */
  #noteHeadings(headings, known) {
    const { row } = this.events;
    const now = new Set(headings.map((id) => this.ids.find(id)));
    let hasChanged = false;
    if (!now.size && !this.headings.size) return false;
    for (let at = known; at < this.length; at++) {
      if (!this.traitAt(at).phase || now.has(row[at]) === this.headings.has(row[at])) continue;
      if (!this.headings.delete(row[at])) this.headings.add(row[at]);
      hasChanged ||= this.has(row[at]);
    }
    return hasChanged;
  }

  #makeRoom() {
    const { seq } = this.events;
    let highest = 0;
    for (let at = 0; at < seq.length; at++) highest = Math.max(highest, seq[at]);
    this.positionsBySeq = resized(this.positionsBySeq, highest + 1);
    this.offsets = resized(this.offsets, this.length);
    resize(this.rows, this.ids.count);
  }

  /** @param {number} at */
  #place(at) {
    const { events, rows } = this;
    const row = events.row[at];
    const { kind, phase, folded } = this.traitAt(at);
    this.positionsBySeq[events.seq[at]] = at;
    const width = Math.min(Math.max(this.gapBefore(at), phase === "chunk" || folded ? 1 : 100), LONGEST_WAIT);
    this.offsets[at] = at ? this.offsets[at - 1] + width : 0;
    if (kind === "live") return void this.liveStatuses.push(at);
    if (!this.has(row)) this.#begin(row, at);
    rows.last[row] = at;
    rows.lane[row] ||= events.lane[at];
    rows.folded[row] &&= folded;
    if (phase === "chunk") rows.firstChunk[row] = Math.min(rows.firstChunk[row], at);
    if (phase === "chunk") return;
    if (kind !== "other") rows.kind[row] = kind;
    if (phase !== "running" || !rows.status[row] || rows.status[row] === "waiting") rows.status[row] = phase;
    if (this.headings.has(row)) rows.status[row] = "";
    else if (phase && rows.kind[row] !== "model" && rows.kind[row] !== "status") rows.number[row] ||= ++this.stepCount;
  }

  /**
   * @param {Row} row
   * @param {number} at
   */
  #begin(row, at) {
    const { rows } = this;
    rows.kind[row] = this.traitAt(at).kind;
    rows.status[row] = "";
    rows.folded[row] = 1;
    rows.first[row] = at;
    rows.firstChunk[row] = Infinity;
    this.order.push(row);
  }

  /**
   * Whether any of a row's events is here. A lane can name a row of which none is.
   * @param {Row} row
   */
  has(row) {
    return this.rows.kind[row] !== undefined;
  }

  /**
   * The call that started a row's subagent, if it is here.
   * @param {Row} row
   * @returns {Row}
   */
  callerOf(row) {
    const lane = this.rows.lane[row];
    return this.has(lane) ? lane : 0;
  }

  /** @param {Row} row */
  hasPanel(row) {
    return !WITHOUT_PANEL.has(this.rows.kind[row]);
  }

  /**
   * @param {number} id
   * @returns {Row}
   */
  rowWithId(id) {
    const row = this.ids.find(id);
    return this.has(row) ? row : 0;
  }

  /** @param {number} seq */
  positionOf(seq) {
    const position = this.positionsBySeq[seq];
    return position !== undefined && this.events.seq[position] === seq ? position : undefined;
  }

  /** @param {number} at */
  traitAt(at) {
    return TRAITS[this.events.trait[at]];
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
    const { timestamp } = this.events;
    let [first, last] = [0, at];
    while (first < at && this.traitAt(first).kind === "warning") first++;
    while (last > first && this.traitAt(last).kind === "warning") last--;
    return timestamp[last] - timestamp[first] || 0;
  }

  /**
   * The lane of the agent whose work a row is, which for a step under a heading is the heading's.
   * @param {Row} row
   */
  agentLaneOf(row) {
    const lane = this.rows.lane[row];
    return this.headings.has(lane) ? this.rows.lane[lane] : lane;
  }

  /**
   * For a seq that is not here, as one outside a clip: the position of the nearest before it, or else the start.
   * @param {number} seq
   */
  positionNear(seq) {
    const before = this.events.seq.reduce((best, each) => (each <= seq && each > best ? each : best), -1);
    return this.positionOf(before) ?? (this.length ? 0 : undefined);
  }

  /**
   * @param {number} at
   * @returns {Row}
   */
  rowAt(at) {
    return this.has(this.events.row[at]) ? this.events.row[at] : 0;
  }

  /**
   * The seq that names a row's rendering as of a position; for a row that has not begun, its final one.
   * @param {Row} row
   * @param {number} at
   */
  stateOf(row, at) {
    const { events } = this;
    const [first, last] = [this.rows.first[row], this.rows.last[row]];
    let change = at < first ? last : Math.min(at, last);
    // Terminal output is drawn apart from its row.
    while (change > first && (events.row[change] !== row || this.traitAt(change).phase === "chunk")) change--;
    return events.seq[change];
  }

  /**
   * The row that was last active at a position, among those that pass a test.
   * @param {number} at
   * @param {(row: Row) => boolean} passes
   * @returns {Row}
   */
  latestRow(at, passes) {
    for (let earlier = at; earlier >= 0; earlier--) {
      const row = this.rowAt(earlier);
      if (row && passes(row)) return row;
    }
    return 0;
  }

  /** @param {number} at */
  liveStatusAt(at) {
    const position = this.liveStatuses[countWhile(this.liveStatuses, (status) => status <= at) - 1];
    return position === undefined ? undefined : this.events.seq[position];
  }
}
