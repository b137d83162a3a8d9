/** The rows up to the playhead. */

import { element } from "./dom.js";
import { callersOf, nested } from "./lanes.js";
import { countWhile } from "./recording.js";
import { TurnFolds } from "./turn-folds.js";
import { WindowedList } from "./windowed-list.js";

/** @typedef {import("./recording.js").Row} Row */

/** Deeper rows are indented no further, or a phone would have no room for them. */
const DEEPEST = 4;

export class Timeline {
  /** After a click on an earlier row, later rows stay on show, dimmed, up to this position. */
  horizon = -1;
  /** The id of the subagent call whose rows alone are shown, or 0. */
  lane = 0;
  /** @type {Row[]} In the order that they are shown in. */
  #rows = [];
  /** Whether that may differ from the order in which they began. */
  #isNested = false;
  #revealsAtTop = false;
  /** @type {Row[]} The stretch that is in the DOM. */
  #drawn = [];
  /** @type {WeakMap<HTMLElement, string>} */
  #htmlOf = new WeakMap();
  /** @type {Set<number>} The ids of the rows that were unfolded when the timeline was blanked. */
  #toReopen = new Set();
  #box = element("#timeline");
  #list;
  #engine;
  #recording;
  #loader;

  /**
   * @param {import("./engine.js").ReplayEngine} engine
   * @param {import("./loader.js").Loader} loader
   * @param {() => void} redraw
   */
  constructor(engine, loader, redraw) {
    this.#engine = engine;
    this.#recording = engine.recording;
    this.#loader = loader;
    /** @type {WindowedList<Row>} */
    const list = new WindowedList({ box: this.#box, size: 24, create: (row) => this.#create(row), onSlide: redraw });
    this.#list = list;
    this.folds = new TurnFolds(engine);
    this.#leaveLiveOnScrollUp();
  }

  /** @param {Row} row */
  includes = (row) => this.#engine.shows(row) && this.isInLane(row);

  /** @param {Row} row */
  isInLane(row) {
    if (!this.lane) return true;
    const call = this.#recording.rowWithId(this.lane);
    return row === call || (this.#recording.callerOf(row) > 0 && callersOf(row, this.#recording).includes(call));
  }

  blank() {
    for (const row of this.#drawn) {
      if (this.#list.elementOf(row)?.querySelector("details")?.open) this.#toReopen.add(this.#recording.ids.idOf(row));
    }
    this.#list.blank();
  }

  reindex() {
    if (!this.#recording.rowWithId(this.lane)) this.lane = 0;
    const ordered = nested(this.#recording);
    this.#isNested = ordered !== this.#recording.order;
    this.#rows = this.folds.apply(ordered.filter(this.includes));
  }

  /** After a seek: put the playhead's row at the top, with all that follows it on show. */
  readOn() {
    this.horizon = this.#recording.length - 1;
    this.#revealsAtTop = true;
  }

  /**
   * Fetch what is needed, and return the function that puts it on screen.
   * @param {boolean} recentre
   */
  async prepare(recentre) {
    const { recording, position } = this.#engine;
    const { first } = recording.rows;
    const latest = recording.latestRow(position, this.includes);
    if (this.folds.reveal(latest)) this.reindex();
    const current = latest && this.folds.standIn(latest);
    const limit = Math.max(position, this.horizon);
    const begun = this.#isNested ? this.#rows.filter((row) => first[row] <= limit) : this.#rows;
    const count = countWhile(begun, (row) => first[row] <= limit);
    this.#list.frame(count, recentre ? Math.max(0, current ? begun.lastIndexOf(current) : 0) : undefined);
    const rows = begun.slice(this.#list.start, this.#list.end);
    const html = await this.#loader.rows(rows.map((row) => recording.stateOf(row, position)));
    return () => {
      this.#drawn = rows;
      this.#list.show(rows, (item, row, index) => {
        if (this.#htmlOf.get(item) !== html[index])
          this.#fill(item, html[index], this.#toReopen.delete(this.#recording.ids.idOf(row)));
        const depth = this.#depthOf(row, limit);
        item.classList.toggle("child", depth > 0);
        item.style.setProperty("--depth", String(depth));
        this.folds.decorate(item, row);
        item.classList.toggle("future", first[row] > position);
        item.classList.toggle("over", this.#engine.isOver(row, position));
        item.ariaCurrent = row === current ? "true" : null;
      });
      element("#leave-lane").hidden = !this.lane;
      if (recentre && current) this.#reveal(this.#list.elementOf(current));
    };
  }

  /**
   * Only calls that are on the timeline count, so that a row never seems to be under another.
   * @param {Row} row
   * @param {number} limit
   */
  #depthOf(row, limit) {
    const { rows, ids } = this.#recording;
    const callers = callersOf(row, this.#recording).filter((call) => ids.idOf(call) !== this.lane);
    const shown = callers.filter((call) => rows.first[call] <= limit && this.includes(call));
    return Math.min(shown.length, DEEPEST);
  }

  /**
   * @param {HTMLElement} item
   * @param {string} html
   * @param {boolean} reopen
   */
  #fill(item, html, reopen) {
    const wasOpen = reopen || item.querySelector("details")?.open;
    item.innerHTML = html;
    this.#htmlOf.set(item, html);
    if (wasOpen) item.querySelector("details")?.setAttribute("open", "");
    const selectable = item.querySelector("[data-select]");
    if (selectable instanceof HTMLElement) Object.assign(selectable, { tabIndex: 0, role: "button" });
  }

  /** @param {HTMLElement | undefined} item */
  #reveal(item) {
    if (!item) return;
    const box = this.#box;
    const bottom = item.offsetTop + item.offsetHeight + 24 - box.clientHeight;
    // A message taller than the screen is shown from its start, unless it is still growing.
    const top = item.querySelector(".streaming") ? bottom : item.offsetTop - 12;
    box.scrollTop = this.#revealsAtTop ? top : Math.min(Math.max(box.scrollTop, bottom), top);
    this.#revealsAtTop = false;
  }

  /** @param {Row} row */
  #create(row) {
    const item = document.createElement("div");
    item.className = "row";
    const select = () => {
      this.horizon = Math.max(this.horizon, this.#engine.position);
      this.#engine.pause();
      this.#engine.seekTo(this.#recording.rows.last[row]);
      // Where there is room for only one of the two, the panel now covers the timeline.
      element("#stage").classList.add("step-in-front");
      element("#leave-step").focus({ preventScroll: true });
    };
    item.addEventListener("click", ({ target }) => {
      if (this.#recording.hasPanel(row) && target instanceof Element && target.closest("[data-select]")) select();
    });
    item.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.target instanceof Element && event.target.matches("[data-select]"))) return;
      // Or the key would go on to press the button that takes the focus.
      event.preventDefault();
      select();
    });
    return item;
  }

  #leaveLiveOnScrollUp() {
    let lastInput = -Infinity;
    let lastTop = 0;
    for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
      this.#box.addEventListener(type, () => (lastInput = performance.now()), { passive: true });
    }
    this.#box.addEventListener("scroll", () => {
      const isByReader = performance.now() - lastInput < 1000 && this.#box.scrollTop < lastTop;
      lastTop = this.#box.scrollTop;
      if (isByReader && this.#engine.following) this.#engine.pause();
    });
  }
}
