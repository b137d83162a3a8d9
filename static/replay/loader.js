/** Fetches rendered rows and panels, remembers the latest, and looks ahead of the playhead. */

import { hasPanel } from "./recording.js";

const ROWS_KEPT = 2000;
const PANELS_KEPT = 60;
const ROWS_A_REQUEST = 100;
const ROWS_AHEAD = 24;
const PANELS_AHEAD = 3;

export class Loader {
  #source;
  /** @type {{seqs: number[], rows: Promise<Record<number, string>>} | undefined} */
  #batch;
  /** @type {Map<number, Promise<string>>} */
  #rows = new Map();
  /** @type {Map<number, Promise<string>>} */
  #panels = new Map();

  /** @param {import("./source.js").Source} source */
  constructor(source) {
    this.#source = source;
  }

  /** A late event can change how any later one is rendered. */
  forget() {
    this.#rows.clear();
    this.#panels.clear();
  }

  /** @param {number[]} seqs */
  rows(seqs) {
    for (const seq of seqs) {
      if (!this.#rows.has(seq)) remember(this.#rows, seq, this.#fetchRow(seq));
    }
    const rows = Promise.all(seqs.map((seq) => this.#rows.get(seq) ?? ""));
    trim(this.#rows, ROWS_KEPT);
    return rows;
  }

  /**
   * Rows that are asked for in the same moment share a request.
   * @param {number} seq
   */
  async #fetchRow(seq) {
    if (!this.#batch || this.#batch.seqs.length === ROWS_A_REQUEST) {
      /** @type {number[]} */
      const seqs = [];
      const rows = Promise.resolve().then(() => {
        this.#batch = undefined;
        return this.#source.rows(seqs);
      });
      this.#batch = { seqs, rows };
    }
    this.#batch.seqs.push(seq);
    return (await this.#batch.rows)[seq] ?? "";
  }

  /** @param {number} seq */
  panel(seq) {
    const panel = this.#panels.get(seq) ?? remember(this.#panels, seq, this.#source.panel(seq));
    trim(this.#panels, PANELS_KEPT);
    return panel;
  }

  /** @param {import("./engine.js").ReplayEngine} engine */
  prefetch({ recording, position, end, shows }) {
    const ahead = [];
    for (let at = position + 1; at <= Math.min(end, position + 1000) && ahead.length < ROWS_AHEAD; at++) {
      const row = recording.rowAt(at);
      if (row && shows(row) && recording.events.phase[at] !== "chunk")
        ahead.push({ row, seq: recording.events.seq[at] });
    }
    // Wait until half of what was fetched is used up, so that playing makes few requests.
    if (ahead.slice(0, ROWS_AHEAD / 2).some(({ seq }) => !this.#rows.has(seq))) {
      this.rows(ahead.map(({ seq }) => seq)).catch(() => {});
    }
    for (const { seq } of ahead.filter(({ row }) => hasPanel(row)).slice(0, PANELS_AHEAD)) this.panel(seq);
  }
}

/**
 * @param {Map<number, Promise<string>>} cache
 * @param {number} seq
 * @param {Promise<string>} html
 */
function remember(cache, seq, html) {
  cache.set(seq, html);
  html.catch(() => cache.delete(seq));
  return html;
}

/**
 * @param {Map<number, unknown>} cache
 * @param {number} size
 */
function trim(cache, size) {
  for (const oldest of cache.keys()) {
    if (cache.size <= size) return;
    cache.delete(oldest);
  }
}
