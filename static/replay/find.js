/** Find, over the whole session. */

import { element } from "./dom.js";
import { rangesOf, revealIn } from "./matches.js";
import { fold } from "./matching.js";

export class Find {
  /** @type {HTMLFormElement} */
  #form = element("#find");
  /** @type {HTMLInputElement} */
  #input = element("input", this.#form);
  #found = { text: "", seqs: /** @type {number[]} */ ([]), current: -1, eventCount: 0 };
  /** @type {{seq: number, position: number} | undefined} The match to scroll to, once its position is drawn. */
  #sought;
  #recording;
  #player;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    const { report } = player;
    this.#recording = player.engine.recording;
    this.#player = player;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.move(1).catch(report);
    });
    this.#form.addEventListener("reset", () => {
      this.#form.hidden = true;
      this.#input.blur();
      this.highlight();
    });
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") this.#form.reset();
      if (event.key === "Enter" && event.shiftKey) {
        event.preventDefault();
        this.move(-1).catch(report);
      }
    });
  }

  open() {
    this.#form.hidden = false;
    this.#input.select();
  }

  /** @param {1 | -1} direction */
  async move(direction) {
    const text = this.#input.value;
    if (!text.trim()) return;
    if (text !== this.#found.text || this.#recording.length !== this.#found.eventCount) await this.#search(text);
    const found = this.#found;
    const count = found.seqs.length;
    found.current = count ? (Math.max(found.current + direction, -1) + count) % count : -1;
    this.#showCount();
    if (count) this.#jump(found.seqs[found.current], this.#landingOf(found.seqs[found.current]));
  }

  /** The matches may no longer be matches. */
  forget() {
    this.#found.eventCount = -1;
    element("output", this.#form).textContent = "";
  }

  /** Search again for what is on show, without moving. */
  async refresh() {
    if (this.#form.hidden || !this.#found.text) return;
    await this.#search(this.#found.text);
    this.#showCount();
  }

  /** @param {string} text */
  async #search(text) {
    const eventCount = this.#recording.length;
    const hits = (await this.#player.source.find(text)).filter((seq) => this.#recording.positionOf(seq) !== undefined);
    // A step's start, output and result can all match, and are one place to go.
    const landings = hits.map((seq) => this.#landingOf(seq));
    const seqs = hits.filter((_, at) => landings.indexOf(landings[at]) === at);
    const current = text === this.#found.text ? seqs.indexOf(this.#found.seqs[this.#found.current]) : -1;
    this.#found = { text, seqs, eventCount, current };
  }

  #showCount() {
    const { seqs, current } = this.#found;
    const output = element("output", this.#form);
    output.textContent = seqs.length ? `${current + 1 || "–"} / ${seqs.length}` : (output.dataset.none ?? "");
  }

  /**
   * After each draw: bring the match that was asked for into view, and mark those on screen.
   * @param {number} position
   */
  async drawn(position) {
    const sought = this.#sought;
    // A draw that was already under way shows somewhere else.
    if (sought?.position === position) {
      this.#sought = undefined;
      const isShown = await this.#reveal(position, fold(this.#found.text));
      const { engine } = this.#player;
      // As with a progress bar's frame, which only the output of that time shows.
      const hit = this.#recording.positionOf(sought.seq) ?? position;
      const wasOverwritten = !isShown && hit !== position && this.#recording.traitAt(hit).phase === "chunk";
      if (wasOverwritten && engine.position === position) this.#jump(sought.seq, hit);
    }
    this.highlight();
  }

  /**
   * @param {number} seq
   * @param {number} position
   */
  #jump(seq, position) {
    this.#sought = { seq, position };
    this.#player.jumpTo(position);
  }

  /**
   * A step is shown as it ended, and a streamed message whole. A bare terminal has no end to wait for.
   * @param {number} seq
   */
  #landingOf(seq) {
    const at = this.#recording.positionOf(seq) ?? 0;
    const row = this.#recording.rowAt(at);
    if (!row) return at;
    const { rows } = this.#recording;
    const isUnderWay = rows.status[row]
      ? ["running", "waiting", "chunk"].includes(this.#recording.traitAt(at).phase)
      : !this.#recording.hasPanel(row);
    return isUnderWay ? rows.last[row] : at;
  }

  /**
   * @param {number} position
   * @param {string} phrase Folded.
   */
  async #reveal(position, phrase) {
    const { panel, source } = this.#player;
    const row = this.#recording.rowAt(position);
    const item = document.querySelector("#timeline [aria-current]");
    const hasOwnPanel = Boolean(row && this.#recording.hasPanel(row));
    // Where there is room for only one of the two, the panel covers the timeline.
    const bringForward = (isPanel = true) => element("#stage").classList.toggle("step-in-front", isPanel);
    const isInRow = revealIn(phrase, item);
    if (!row) return false;
    const seq = this.#recording.stateOf(row, position);
    if (!hasOwnPanel) {
      bringForward(false);
      if (isInRow || !item?.querySelector("[data-whole]")) return isInRow;
      showWholeMessage(item, await source.panel(seq, true));
      return revealIn(phrase, item);
    }
    bringForward(!isInRow);
    const isInTerminal = await panel.revealInTerminal(phrase);
    if (revealIn(phrase, document.querySelector("#panel .panel-body")) || isInTerminal || isInRow) return true;
    if (!panel.canExpand(seq)) return false;
    await panel.expand(seq);
    this.#sought ??= { seq: this.#found.seqs[this.#found.current], position };
    this.#player.redraw();
    return true;
  }

  /** Mark the matches that are on screen, without changing the DOM. */
  highlight() {
    CSS.highlights?.delete("found");
    const needle = fold(this.#found.text);
    if (this.#form.hidden || !needle || !CSS.highlights) return;
    const marks = new Highlight();
    for (const range of rangesOf(needle, element("#stage"))) marks.add(range);
    CSS.highlights.set("found", marks);
  }
}

/**
 * @param {Element} item A message's row, which holds only its beginning.
 * @param {string} html Its panel.
 */
function showWholeMessage(item, html) {
  const whole = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const words = whole.querySelector(".panel-body pre:not(.prose pre)") ?? element(".prose", whole);
  element(".prose", item).replaceChildren(...(words.matches(".prose") ? words.childNodes : [words]));
  item.querySelector("[data-whole]")?.remove();
}
