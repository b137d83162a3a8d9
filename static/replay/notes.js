/** Findings and comments: their count, their marks on the scrubber, and the dialog that lists them. */

import { showLoaded } from "./dialog.js";
import { element } from "./dom.js";

const REFRESH_MS = 5000;

export class Notes {
  #source;
  #onChange;
  #timer = 0;

  /**
   * @param {import("./source.js").Source} source
   * @param {(notes: import("./source.js").Notes) => void} onChange
   */
  constructor(source, onChange) {
    this.#source = source;
    this.#onChange = onChange;
  }

  /** They are an aid, so a failure to fetch them is left for the next refresh. */
  async refresh() {
    const notes = await this.#source.notes().catch(() => undefined);
    if (!notes) return;
    element("#notes").hidden = !notes.count && !notes.comments.length;
    element("#notes output").textContent = `${notes.count}${notes.comments.length ? ` ✎${notes.comments.length}` : ""}`;
    this.#onChange(notes);
  }

  refreshSoon() {
    if (this.#timer) return;
    this.#timer = window.setTimeout(() => {
      this.#timer = 0;
      this.refresh();
    }, REFRESH_MS);
  }

  list() {
    return showLoaded(() => this.#source.noteList());
  }
}
