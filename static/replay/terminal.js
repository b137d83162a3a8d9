/** A row's output in a real emulator, as of any position. */

import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { placesOf } from "./matching.js";
import { countWhile } from "./recording.js";
import { scrollByTouch } from "./touch-scroll.js";

/**
 * @typedef {import("./recording.js").Row} Row
 * @typedef {{at: number, id: string, text: string, cols: number, rows: number}} Piece
 */

const FONT_SIZE = 13;
/** Below this a recording scrolls instead of shrinking. */
const SMALLEST_FONT = 10;
/** Seeking replays at most this much. Older output has long left the scrollback. */
const MOST_REPLAYED = 1_000_000;
const THEME = {
  background: "#0e1016",
  foreground: "#dde1ea",
  selectionBackground: "#3b4180",
  black: "#2a2e3b",
  red: "#ff7b86",
  green: "#6fd99a",
  yellow: "#f0cd6b",
  blue: "#86a8ff",
  magenta: "#d59bff",
  cyan: "#67d8e6",
  white: "#c9cedb",
  brightBlack: "#8d94a8",
  brightRed: "#ff9aa2",
  brightGreen: "#93e8b5",
  brightYellow: "#ffe193",
  brightBlue: "#a9c1ff",
  brightMagenta: "#e4bcff",
  brightCyan: "#96e9f3",
  brightWhite: "#ffffff",
};

const nextDrawing = () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));

export class TerminalView {
  #terminal = new Terminal({
    disableStdin: true,
    cursorInactiveStyle: "none",
    scrollback: 5000,
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    theme: THEME,
    minimumContrastRatio: 4.5,
    // Output can embed hyperlinks, which must stay inert.
    linkHandler: { activate() {} },
  });
  #fit = new FitAddon();
  #host = document.createElement("div");
  #stopGliding = scrollByTouch(this.#host, this.#terminal);
  /** @type {{table?: import("./recording.js").Rows, row?: Row, pieces: Piece[], lastSeq: number, loadedUpTo: number}} */
  #stream = { pieces: [], lastSeq: 0, loadedUpTo: -1 };
  /** @type {Piece[]} What is on the screen. */
  #written = [];
  /** @type {WeakMap<HTMLElement, Piece[]>} */
  #results = new WeakMap();
  #resizes = new ResizeObserver(
    () => this.#host.isConnected && this.#size(this.#written.findLast((piece) => piece.cols)),
  );
  /** Where the host was last scrolled to for the cursor. */
  #cursorTop = 0;
  #recording;
  #source;

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("./source.js").Source} source
   */
  constructor(recording, source) {
    this.#recording = recording;
    this.#source = source;
    this.#host.className = "emulator";
    this.#terminal.loadAddon(this.#fit);
    // Keys belong to the player; the emulator only shows.
    this.#terminal.attachCustomKeyEventHandler(() => false);
    this.#resizes.observe(this.#host);
  }

  dispose() {
    this.#stopGliding();
    this.#resizes.disconnect();
    this.#terminal.dispose();
  }

  /**
   * @param {Row} row
   * @param {number} position
   */
  async load(row, position) {
    const { rows: table, ids } = this.#recording;
    // Pieces hold positions, which are those of one table of rows.
    if (this.#stream.row !== row || this.#stream.table !== table)
      this.#stream = { table, row, pieces: [], lastSeq: 0, loadedUpTo: -1 };
    const stream = this.#stream;
    const upTo = table.last[row];
    if (table.firstChunk[row] > position || stream.loadedUpTo >= upTo) return;
    for (let more = true; more;) {
      const { chunks, next } = await this.#source.terminal(ids.idOf(row), stream.lastSeq);
      for (const [seq, id, text, cols, rows] of chunks) {
        // The server may be ahead of our index; such a chunk is fetched again once the index has it.
        const at = this.#recording.positionOf(seq);
        if (at === undefined) continue;
        stream.pieces.push({ at, id, text, cols, rows });
        stream.lastSeq = Math.max(stream.lastSeq, seq);
      }
      more = next === stream.lastSeq;
    }
    stream.pieces.sort((a, b) => a.at - b.at);
    stream.loadedUpTo = upTo;
  }

  /**
   * @param {HTMLElement} screen The panel's placeholder, which holds the result's text for a step that streamed none.
   * @param {Row} row
   * @param {number} position
   */
  async show(screen, row, position) {
    if (!this.#results.has(screen)) {
      const text = JSON.parse(screen.querySelector("script")?.textContent ?? '""');
      this.#results.set(screen, [{ at: 0, id: "", text, cols: 0, rows: 0 }]);
      screen.replaceChildren(this.#host);
      this.#cursorTop = 0;
      if (!this.#terminal.element) this.#terminal.open(this.#host);
    }
    const hasStreamed = this.#recording.rows.firstChunk[row] <= position;
    const wanted = hasStreamed ? this.#streamedUpTo(position) : (this.#results.get(screen) ?? []);
    const continues = this.#written.length > 0 && this.#written.every((piece, index) => wanted[index] === piece);
    const fresh = continues ? wanted.slice(this.#written.length) : wanted;
    let [start, length] = [fresh.length, 0];
    while (start > 0 && length < MOST_REPLAYED) length += fresh[--start].text.length;
    if (!continues || start > 0) {
      // Cancels an escape sequence that the last chunk left half done, which a reset does not.
      await this.#write("\x18");
      this.#stopGliding();
      this.#terminal.reset();
    }
    this.#written = wanted;
    this.#size(wanted.slice(0, wanted.length - fresh.length + start).findLast((piece) => piece.cols));
    let text = "";
    for (const piece of fresh.slice(start)) {
      if (piece.cols) {
        await this.#write(text);
        text = "";
        this.#size(piece);
      }
      text += piece.text;
    }
    await this.#write(text);
    if (!continues || this.#host.scrollTop === this.#cursorTop) this.#revealCursor();
  }

  /** A recording can be taller than the panel, as on a phone, and its latest output is at the cursor. */
  #revealCursor() {
    const { rows, buffer } = this.#terminal;
    const host = this.#host;
    const height = host.querySelector(".xterm-screen")?.clientHeight ?? 0;
    host.scrollTop = ((buffer.active.cursorY + 1) / rows) * height - host.clientHeight;
    this.#cursorTop = host.scrollTop;
  }

  /**
   * @param {string} phrase Folded.
   * @returns {Promise<boolean>} Whether it is there, once it has been drawn.
   */
  async reveal(phrase) {
    // Until a new size has been drawn, scrolling goes by the old one.
    await nextDrawing();
    const { buffer, rows } = this.#terminal;
    for (let at = 0, first = 0, text = ""; at < buffer.active.length; at++) {
      const wraps = buffer.active.getLine(at + 1)?.isWrapped;
      text += buffer.active.getLine(at)?.translateToString(!wraps) ?? "";
      if (wraps) continue;
      const [place] = placesOf(phrase, text);
      if (place) {
        const line = first + Math.floor(place[0] / this.#terminal.cols);
        this.#terminal.scrollToLine(Math.max(0, line - Math.floor(rows / 3)));
        await nextDrawing();
        return true;
      }
      [first, text] = [at + 1, ""];
    }
    return false;
  }

  /** @param {number} position */
  #streamedUpTo(position) {
    const { pieces } = this.#stream;
    const past = pieces.slice(
      0,
      countWhile(pieces, (piece) => piece.at <= position),
    );
    // A revision takes the place of the chunk that it revises.
    return [...new Map(past.map((piece) => [piece.id, piece])).values()];
  }

  /** @param {string} text */
  #write(text) {
    return new Promise((done) => (text ? this.#terminal.write(text, () => done(undefined)) : done(undefined)));
  }

  /**
   * A recording of a real terminal keeps its size, with the type shrunk to fit. Other output fills the panel.
   * @param {Piece | undefined} recorded
   */
  #size(recorded) {
    const { options } = this.#terminal;
    Object.assign(options, { convertEol: !recorded, lineHeight: recorded ? 1 : 1.2 });
    if (!recorded) {
      options.fontSize = FONT_SIZE;
      this.#fit.fit();
      return;
    }
    const rows = recorded.rows || 24;
    const fitting = Math.min(
      (this.#host.clientWidth - 16) / recorded.cols / 0.61,
      this.#host.clientHeight / rows / 1.25,
    );
    options.fontSize = Math.max(SMALLEST_FONT, Math.min(FONT_SIZE + 2, Math.floor(fitting)));
    this.#terminal.resize(recorded.cols, rows);
  }
}
