/** Folds a turn of the timeline down to its prompt. */

import { element } from "./dom.js";
import { callersOf } from "./lanes.js";
import { countWhile } from "./recording.js";

/** @typedef {import("./recording.js").Row} Row */

export class TurnFolds {
  /** @type {Set<number>} The prompts whose turns are folded. */
  #folded = new Set();
  /** @type {Row[]} */
  #prompts = [];
  /** The playhead's position when it was last looked at. */
  #position = -1;
  #engine;

  /** @param {import("./engine.js").ReplayEngine} engine */
  constructor(engine) {
    this.#engine = engine;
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
    const { rowsById } = this.#engine.recording;
    this.#prompts = rows.filter((row) => row.kind === "user" && !row.folded && !rowsById.has(row.lane));
    return this.#folded.size ? rows.filter((row) => this.standIn(row) === row) : rows;
  }

  /**
   * The prompt of the folded turn that holds a row; otherwise the row itself.
   * @param {Row} row
   */
  standIn(row) {
    const prompt = this.#promptOf(row);
    return prompt && this.#folded.has(prompt.id) ? prompt : row;
  }

  /**
   * Seeking to a row unfolds its turn. Playing through it does not.
   * @param {Row | undefined} current
   * @returns {boolean} Whether it did.
   */
  reveal(current) {
    const { position, playing, following } = this.#engine;
    const isSeek = position !== this.#position && !playing && !following;
    this.#position = position;
    const shown = current && this.standIn(current);
    return Boolean(isSeek && shown && shown !== current && this.#folded.delete(shown.id));
  }

  /**
   * Give a prompt its button.
   * @param {HTMLElement} item
   * @param {Row} row
   */
  decorate(item, row) {
    if (row.kind !== "user" || this.#promptOf(row) !== row) return;
    if (!item.querySelector(".fold-turn")) {
      item.append(/** @type {HTMLTemplateElement} */ (element("#fold-turn")).content.cloneNode(true));
      element(".fold-turn", item).addEventListener("click", () => this.#toggle(row));
    }
    element(".fold-turn", item).ariaExpanded = String(!this.#folded.has(row.id));
  }

  /** @param {Row} prompt */
  #toggle({ id }) {
    if (!this.#folded.delete(id)) this.#folded.add(id);
    this.#engine.configure({});
  }

  /** @param {Row} row A subagent's belongs to the turn that started it, however long it goes on. */
  #promptOf(row) {
    const { first } = (row.lane && callersOf(row, this.#engine.recording.rowsById).at(-1)) || row;
    return this.#prompts[countWhile(this.#prompts, (prompt) => prompt.first <= first) - 1];
  }
}
