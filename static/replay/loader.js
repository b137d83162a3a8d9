/** Fetches rendered rows and panels, remembers the latest, and looks ahead of the playhead. */

/** @typedef {import("./source.js").Wanted} Wanted */

const KEPT = { rows: 2000, panels: 60 };
const MOST_A_REQUEST = { rows: 100, panels: 8 };
const ROWS_AHEAD = 24;
const PANELS_AHEAD = 3;

export class Loader {
  #source;
  /** @type {{wanted: Wanted, pieces: Promise<import("./source.js").Pieces>} | undefined} */
  #batch;
  /** @type {Record<keyof Wanted, Map<number, Promise<string>>>} */
  #caches = { rows: new Map(), panels: new Map() };

  /** @param {import("./source.js").Source} source */
  constructor(source) {
    this.#source = source;
  }

  /** A late event can change how any later one is rendered, and a scrub how any is. */
  forget() {
    for (const cache of Object.values(this.#caches)) cache.clear();
  }

  /** @param {number[]} seqs */
  rows(seqs) {
    return Promise.all(seqs.map((seq) => this.#piece("rows", seq)));
  }

  /** @param {number} seq */
  panel(seq) {
    return this.#piece("panels", seq);
  }

  /** @param {import("./engine.js").ReplayEngine} engine */
  prefetch({ recording, position, end, shows }) {
    const ahead = [];
    for (let at = position + 1; at <= Math.min(end, position + 1000) && ahead.length < ROWS_AHEAD; at++) {
      const row = recording.rowAt(at);
      if (row && shows(row) && recording.traitAt(at).phase !== "chunk")
        ahead.push({ row, seq: recording.events.seq[at] });
    }
    // Wait until half of what was fetched is used up, so that playing makes few requests.
    if (ahead.slice(0, ROWS_AHEAD / 2).some(({ seq }) => !this.#caches.rows.has(seq))) {
      for (const { seq } of ahead) this.#piece("rows", seq);
    }
    for (const { seq } of ahead.filter(({ row }) => recording.hasPanel(row)).slice(0, PANELS_AHEAD)) this.panel(seq);
  }

  /**
   * @param {keyof Wanted} kind
   * @param {number} seq
   */
  #piece(kind, seq) {
    const cache = this.#caches[kind];
    const html = cache.get(seq) ?? this.#fetch(kind, seq);
    cache.set(seq, html);
    html.catch(() => cache.delete(seq));
    for (const oldest of cache.keys()) {
      if (cache.size <= KEPT[kind]) break;
      cache.delete(oldest);
    }
    return html;
  }

  /**
   * Pieces that are asked for in the same moment share a request.
   * @param {keyof Wanted} kind
   * @param {number} seq
   */
  async #fetch(kind, seq) {
    if (!this.#batch || this.#batch.wanted[kind].length === MOST_A_REQUEST[kind]) {
      /** @type {Wanted} */
      const wanted = { rows: [], panels: [] };
      const pieces = Promise.resolve().then(() => {
        this.#batch = undefined;
        return this.#source.pieces(wanted);
      });
      this.#batch = { wanted, pieces };
    }
    this.#batch.wanted[kind].push(seq);
    return (await this.#batch.pieces)[kind][seq] ?? "";
  }
}
