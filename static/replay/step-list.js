/** The strip of every step in the session, with its filters. */

import { element, labelOf } from "./dom.js";
import { countWhile } from "./recording.js";
import { FLAG_FILTERS } from "./view.js";
import { WindowedList } from "./windowed-list.js";

/** @typedef {import("./recording.js").Row} Row */

const SIGNS = /** @type {Record<string, string>} */ ({
  success: "✓",
  error: "✕",
  running: "▶",
  waiting: "‖",
  fallback: "↩",
});

export class StepList {
  /** @type {Row[]} */
  #steps = [];
  /** @type {Set<number>} Their ids. */
  #slowRows = new Set();
  #box = element("#steps");
  #filters = element("#step-filters");
  /** @type {HTMLSelectElement} */
  #tool = element("[name=tool]", this.#filters);
  /** @type {Record<string, string>} In the reader's language, by kind. */
  #toolNames = JSON.parse(element("#tool-names").textContent ?? "");
  #list;
  #engine;
  #loader;

  /**
   * @param {import("./engine.js").ReplayEngine} engine
   * @param {import("./loader.js").Loader} loader
   * @param {{redraw: () => void, jumpTo: (position: number) => void}} player
   */
  constructor(engine, loader, { redraw, jumpTo }) {
    this.#engine = engine;
    this.#loader = loader;
    /** @param {Row} row */
    const create = (row) =>
      Object.assign(document.createElement("button"), {
        type: "button",
        onclick: () => jumpTo(engine.recording.rows.last[row]),
      });
    this.#list = new WindowedList({ box: this.#box, size: 14, isHorizontal: true, create, onSlide: redraw });
    this.#filters.addEventListener("change", () => engine.configure({}));
    this.#box.addEventListener("wheel", ({ deltaY }) => (this.#box.scrollLeft += deltaY), { passive: true });
  }

  blank() {
    this.#list.blank();
  }

  /** @returns {import("./view.js").Filters} */
  get filters() {
    const [failed, slow, waiting] = FLAG_FILTERS.map((name) => Boolean(this.#isOn(name)));
    return { failed, slow, waiting, tool: this.#tool.value };
  }

  set filters(filters) {
    for (const name of FLAG_FILTERS)
      Object.assign(element(`[name=${name}]`, this.#filters), { checked: filters[name] });
    this.#offerTools();
    this.#tool.value = filters.tool;
    if (this.#tool.selectedIndex < 0) this.#tool.value = "";
  }

  #offerTools() {
    const offered = new Set([...this.#tool.options].map((option) => option.value));
    const { order, rows } = this.#engine.recording;
    for (const row of order) {
      const tool = this.#toolOf(row);
      if (!rows.number[row] || offered.has(tool)) continue;
      offered.add(tool);
      this.#tool.add(new Option(this.#toolNames[tool] ?? tool.replace(/^mcp:/, "MCP: "), tool));
    }
  }

  /**
   * Its kind, or its MCP server.
   * @param {Row} row
   */
  #toolOf(row) {
    const { rows, servers } = this.#engine.recording;
    const server = rows.kind[row] === "other" && servers.get(row);
    return server ? `mcp:${server}` : rows.kind[row];
  }

  /** @param {number[]} rows */
  markSlow(rows) {
    this.#slowRows = new Set(rows);
    if (this.#isOn("slow")) this.#engine.configure({});
  }

  /** @param {string} filter */
  #isOn(filter) {
    return this.#filters.querySelector(`[name=${filter}]:checked`);
  }

  reindex() {
    const { order, rows, ids } = this.#engine.recording;
    const { tool } = this.filters;
    let steps = order.filter((row) => rows.number[row]);
    this.#offerTools();
    const isWaiting = (/** @type {Row} */ row) => rows.status[row] === "waiting";
    element("label:has([name=waiting])", this.#filters).hidden = !this.#isOn("waiting") && !steps.some(isWaiting);
    if (this.#isOn("waiting")) steps = steps.filter(isWaiting);
    if (this.#isOn("slow")) steps = steps.filter((row) => this.#slowRows.has(ids.idOf(row)));
    if (this.#isOn("failed")) steps = steps.filter((row) => rows.status[row] === "error");
    this.#steps = tool ? steps.filter((row) => this.#toolOf(row) === tool) : steps;
  }

  /** @param {boolean} recentre */
  async prepare(recentre) {
    const { recording, position, end } = this.#engine;
    const { rows } = recording;
    const current = recording.latestRow(position, (row) => rows.number[row] > 0);
    const index = Math.max(
      0,
      countWhile(this.#steps, (row) => rows.first[row] <= (current ? rows.first[current] : 0)) - 1,
    );
    this.#list.frame(this.#steps.length, recentre ? index : undefined);
    const steps = this.#steps.slice(this.#list.start, this.#list.end);
    const html = await this.#loader.rows(steps.map((row) => recording.stateOf(row, end)));
    return () => {
      this.#list.show(steps, (button, row, at) => {
        const state = `${rows.last[row]} ${rows.number[row]}`;
        if (button.dataset.state !== state) {
          const label = labelOf(html[at]);
          Object.assign(button, { textContent: `${rows.number[row]}  ${label}`, title: label });
          Object.assign(button.dataset, { state, sign: SIGNS[rows.status[row]] });
        }
        button.className = `chip ${rows.status[row]}${rows.first[row] > position ? " future" : ""}`;
        button.classList.toggle("over", !this.#engine.live);
        button.ariaCurrent = row === current ? "step" : null;
      });
      const shown = recentre ? this.#list.elementOf(this.#steps[index]) : undefined;
      if (shown) this.#box.scrollLeft = shown.offsetLeft + (shown.offsetWidth - this.#box.clientWidth) / 2;
    };
  }
}
