/** Findings and comments: their count, their marks on the scrubber, and the dialog that lists them. */

import { showLoaded } from "./dialog.js";
import { element } from "./dom.js";
import { keepTrying } from "./requests.js";

const REFRESH_MS = 5000;

export class Notes {
  #source;
  #onChange;
  #timer = 0;
  /** Refreshes are numbered, so that only the latest is tried again and a late answer replaces no newer one. */
  #refreshes = 0;
  #shown = 0;

  /**
   * @param {import("./source.js").Source} source
   * @param {(notes: import("./source.js").Notes) => void} onChange
   */
  constructor(source, onChange) {
    this.#source = source;
    this.#onChange = onChange;
  }

  /** They are an aid, so a failure to fetch them is not shown. */
  async refresh() {
    const refresh = ++this.#refreshes;
    const isWanted = () => refresh > this.#shown && !document.body.classList.contains("ended");
    const load = () => (refresh === this.#refreshes ? this.#source.notes() : Promise.resolve(undefined));
    const notes = await keepTrying(load, isWanted).catch(() => undefined);
    if (!notes) return;
    this.#shown = refresh;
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
