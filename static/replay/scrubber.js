/** The position slider, with failures, turns and idle stretches drawn under it. */

import { clockTime, element, labelOf } from "./dom.js";
import { countWhile } from "./recording.js";

const IDLE_MS = 30_000;
const THUMB = 14;

export class Scrubber {
  /** @type {{warnings: number[], comments: number[]}} */
  notes = { warnings: [], comments: [] };
  /** @type {Record<string, number[]>} Positions. They are kept, since a seek that widens the clock resizes the slider. */
  #marked = { afterIdle: [], prompts: [], failures: [] };
  #root = element("#scrubber");
  /** @type {HTMLInputElement} */
  #slider = element("input", this.#root);
  /** @type {HTMLCanvasElement} */
  #canvas = element("canvas", this.#root);
  #engine;

  /**
   * @param {import("./engine.js").ReplayEngine} engine
   * @param {import("./loader.js").Loader} loader
   * @param {(position: number) => void} seekTo
   */
  constructor(engine, loader, seekTo) {
    this.#engine = engine;
    this.#slider.addEventListener("input", () =>
      seekTo(this.#positionAt(this.#slider.valueAsNumber / Number(this.#slider.max))),
    );
    new ResizeObserver(() => this.drawMarks()).observe(this.#root);
    this.#previewOnHover(loader);
  }

  blank() {
    Object.assign(element(".hover-preview", this.#root), { hidden: true, textContent: "" });
  }

  showPosition() {
    const { recording, position, end } = this.#engine;
    const share = position === end ? 1 : recording.offsets[position] / this.#length;
    this.#slider.valueAsNumber = share * Number(this.#slider.max);
    this.#root.style.setProperty("--played", String(share));
    const text = `${this.#timeAt(position)} / ${this.#timeAt(end)}`;
    this.#slider.ariaValueText = element("#time").textContent = text;
  }

  reindex() {
    const { recording } = this.#engine;
    const { kind, lane, folded, status, last } = recording.rows;
    const afterIdle = [];
    for (let at = 0; at < recording.length; at++) if (recording.gapBefore(at) > IDLE_MS) afterIdle.push(at);
    /** @param {(row: import("./recording.js").Row) => boolean} passes */
    const ends = (passes) => recording.order.filter(passes).map((row) => last[row]);
    const prompts = ends((row) => kind[row] === "user" && !lane[row] && !folded[row]);
    this.#marked = { afterIdle, prompts, failures: ends((row) => status[row] === "error") };
    this.drawMarks();
  }

  /** The colours read well on both themes, so a change of theme needs no redraw. */
  drawMarks() {
    const { recording } = this.#engine;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    /** @param {number} at */
    const x = (at) => THUMB / 2 + (recording.offsets[at] / this.#length) * (width - THUMB);
    /** @type {(colour: string, positions: number[], draw: (at: number) => void) => void} */
    const mark = (colour, positions, draw) => {
      pen.fillStyle = colour;
      new Map(positions.map((at) => [Math.round(x(at)), at])).forEach(draw);
    };
    const { afterIdle, prompts, failures } = this.#marked;
    mark("#8b8fa333", afterIdle, (at) => pen.fillRect(x(at - 1), 6, Math.max(2, x(at) - x(at - 1)), height - 12));
    mark("#6d72f6", prompts, (at) => pen.fillRect(x(at) - 1, 2, 2, 8));
    /** @param {number[]} seqs */
    const positions = (seqs) => seqs.flatMap((seq) => recording.positionOf(seq) ?? []);
    mark("#12a37f", positions(this.notes.comments), (at) => pen.fillRect(x(at) - 3, 3, 6, 6));
    mark("#e8a013", positions(this.notes.warnings), (at) => pen.fillRect(x(at) - 3, height - 9, 6, 6));
    mark("#ef4452", failures, (at) => pen.fillRect(x(at) - 1.5, height - 10, 3, 8));
  }

  get #length() {
    return this.#engine.recording.offsets.at(-1) || 1;
  }

  /** @param {number} share */
  #positionAt(share) {
    return Math.max(0, countWhile(this.#engine.recording.offsets, (offset) => offset <= share * this.#length) - 1);
  }

  /** @param {number} at */
  #timeAt(at) {
    return clockTime(this.#engine.recording.elapsedAt(at));
  }

  /** @param {import("./loader.js").Loader} loader */
  #previewOnHover(loader) {
    const preview = element(".hover-preview", this.#root);
    let pending = 0;
    this.#slider.addEventListener("pointermove", ({ offsetX, pointerType }) => {
      const { recording, shows } = this.#engine;
      const at = this.#positionAt((offsetX - THUMB / 2) / (this.#slider.clientWidth - THUMB));
      const row = recording.latestRow(at, shows);
      clearTimeout(pending);
      if (!row || pointerType === "touch") return;
      preview.style.left = `${offsetX}px`;
      const timer = (pending = window.setTimeout(async () => {
        const [html] = await loader.rows([recording.stateOf(row, at)]).catch(() => [""]);
        if (timer === pending)
          Object.assign(preview, { hidden: false, textContent: `${this.#timeAt(at)}  ${labelOf(html)}` });
      }, 40));
    });
    this.#slider.addEventListener("pointerleave", () => {
      clearTimeout(pending);
      pending = 0;
      preview.hidden = true;
    });
  }
}
