/** Find, over the whole session. */

import { element } from "./dom.js";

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
    if (text !== this.#found.text || this.#recording.length !== this.#found.eventCount) {
      const eventCount = this.#recording.length;
      const seqs = (await this.#source.find(text)).filter((seq) => this.#recording.positionsBySeq[seq] !== undefined);
      this.#found = { text, seqs, eventCount, current: text === this.#found.text ? this.#found.current : -1 };
    }
    const found = this.#found;
    const count = found.seqs.length;
    const output = element("output", this.#form);
    found.current = (Math.max(found.current + direction, -1) + count) % count;
    output.textContent = count ? `${found.current + 1} / ${count}` : (output.dataset.none ?? "");
    if (count) this.#jumpToSeq(found.seqs[found.current]);
    else found.current = -1;
  }

  /** Mark the matches that are on screen, without changing the DOM. */
  highlight() {
    CSS.highlights?.delete("found");
    const needle = this.#found.text.toLowerCase();
    if (this.#form.hidden || !needle || !CSS.highlights) return;
    const marks = new Highlight();
    const texts = document.createTreeWalker(element("#stage"), NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode());) {
      const text = (node.nodeValue ?? "").toLowerCase();
      for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
        marks.add(
          new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + needle.length }),
        );
      }
    }
    CSS.highlights.set("found", marks);
  }
}
