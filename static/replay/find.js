/** Find, over the whole session. */

import { element } from "./dom.js";
import { fold, placesOf } from "./matching.js";

export class Find {
  /** @type {HTMLFormElement} */
  #form = element("#find");
  /** @type {HTMLInputElement} */
  #input = element("input", this.#form);
  #found = { text: "", seqs: /** @type {number[]} */ ([]), current: -1, eventCount: 0 };
  #recording;
  #source;
  #jumpToSeq;

  /**
   * @param {import("./recording.js").Recording} recording
   * @param {import("./source.js").Source} source
   * @param {{jumpToSeq: (seq: number) => void, report: (error: unknown) => void}} player
   */
  constructor(recording, source, { jumpToSeq, report }) {
    this.#recording = recording;
    this.#source = source;
    this.#jumpToSeq = jumpToSeq;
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
    if (count) this.#jumpToSeq(found.seqs[found.current]);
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
    const seqs = (await this.#source.find(text)).filter((seq) => this.#recording.positionsBySeq[seq] !== undefined);
    const current = text === this.#found.text ? seqs.indexOf(this.#found.seqs[this.#found.current]) : -1;
    this.#found = { text, seqs, eventCount, current };
  }

  #showCount() {
    const { seqs, current } = this.#found;
    const output = element("output", this.#form);
    output.textContent = seqs.length ? `${current + 1 || "–"} / ${seqs.length}` : (output.dataset.none ?? "");
  }

  /** Mark the matches that are on screen, without changing the DOM. */
  highlight() {
    CSS.highlights?.delete("found");
    const needle = fold(this.#found.text);
    if (this.#form.hidden || !needle || !CSS.highlights) return;
    const marks = new Highlight();
    const texts = document.createTreeWalker(element("#stage"), NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode());) {
      for (const [startOffset, endOffset] of placesOf(needle, node.nodeValue ?? "")) {
        marks.add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
      }
    }
    CSS.highlights.set("found", marks);
  }
}
