/** Folds a turn of the timeline down to its prompt. */

import { element } from "./dom.js";
import { callersOf } from "./lanes.js";
import { countWhile } from "./recording.js";

/** @typedef {import("./recording.js").Row} Row */

export class TurnFolds {
  /** @type {Set<number>} The ids of the prompts whose turns are folded. */
  #folded = new Set();
  /** @type {Row[]} */
  #prompts = [];
  /** The playhead's position when it was last looked at. */
  #position = -1;
  #engine;
  #recording;

  /** @param {import("./engine.js").ReplayEngine} engine */
  constructor(engine) {
    this.#engine = engine;
    this.#recording = engine.recording;
  }

  get folded() {
    return [...this.#folded];
  }

  /** @param {number[]} ids As they were with the playhead where it now is. */
  set folded(ids) {
    this.#folded = new Set(ids);
    this.#position = this.#engine.position;
  }

  /**
   * Those of the timeline's rows that no fold hides.
   * @param {Row[]} rows
   */
  apply(rows) {
    const { kind, folded } = this.#recording.rows;
    this.#prompts = rows.filter((row) => kind[row] === "user" && !folded[row] && !this.#recording.callerOf(row));
    return this.#folded.size ? rows.filter((row) => this.standIn(row) === row) : rows;
  }

  /**
   * The prompt of the folded turn that holds a row; otherwise the row itself.
   * @param {Row} row
   */
  standIn(row) {
    const prompt = this.#promptOf(row);
    return prompt && this.#folded.has(this.#recording.ids.idOf(prompt)) ? prompt : row;
  }

  /**
   * Seeking to a row unfolds its turn. Playing through it does not.
   * @param {Row} current
   * @returns {boolean} Whether it did.
   */
  reveal(current) {
    const { position, playing, following } = this.#engine;
    const isSeek = position !== this.#position && !playing && !following;
    this.#position = position;
    const shown = current && this.standIn(current);
    return Boolean(isSeek && shown && shown !== current && this.#folded.delete(this.#recording.ids.idOf(shown)));
  }

  /**
   * Give a prompt its button.
   * @param {HTMLElement} item
   * @param {Row} row
   */
  decorate(item, row) {
    if (this.#recording.rows.kind[row] !== "user" || this.#promptOf(row) !== row) return;
    if (!item.querySelector(".fold-turn")) {
      item.append(/** @type {HTMLTemplateElement} */ (element("#fold-turn")).content.cloneNode(true));
      element(".fold-turn", item).addEventListener("click", () => this.#toggle(row));
    }
    element(".fold-turn", item).ariaExpanded = String(!this.#folded.has(this.#recording.ids.idOf(row)));
  }

  /** @param {Row} prompt */
  #toggle(prompt) {
    const id = this.#recording.ids.idOf(prompt);
    if (!this.#folded.delete(id)) this.#folded.add(id);
    this.#engine.configure({});
  }

  /** @param {Row} row A subagent's belongs to the turn that started it, however long it goes on. */
  #promptOf(row) {
    const { first, lane } = this.#recording.rows;
    const outermost = (lane[row] && callersOf(row, this.#recording).at(-1)) || row;
    return this.#prompts[countWhile(this.#prompts, (prompt) => first[prompt] <= first[outermost]) - 1];
  }
}
