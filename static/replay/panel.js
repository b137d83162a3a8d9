/** The panel of the step at the playhead, and what the agent says it is doing. */

import { element } from "./dom.js";
import { EmulatorScript } from "./emulator.js";
import { keepTrying } from "./requests.js";

export class Panel {
  #box = element("#panel");
  #html = "";
  #seq = 0;
  /** The state of the panel that the reader asked to see whole. */
  #whole = { seq: 0, html: "" };
  /** @type {import("./terminal.js").TerminalView | undefined} */
  #terminal;
  #script;
  #engine;
  #loader;
  #source;

  /**
   * @param {import("./engine.js").ReplayEngine} engine
   * @param {import("./loader.js").Loader} loader
   * @param {import("./source.js").Source} source
   * @param {() => void} redraw
   */
  constructor(engine, loader, source, redraw) {
    this.#script = new EmulatorScript(redraw);
    this.#engine = engine;
    this.#loader = loader;
    this.#source = source;
  }

  blank() {
    this.#box.innerHTML = element("#live-status").innerHTML = this.#html = "";
    this.#whole = { seq: 0, html: "" };
  }

  /** Only between draws, since a draw may be waiting for the emulator. */
  dropTerminal() {
    this.#terminal?.dispose();
    this.#terminal = undefined;
  }

  /** @param {number} seq */
  canExpand(seq) {
    return seq !== this.#whole.seq && Boolean(this.#box.querySelector("[data-whole], [data-view]:empty"));
  }

  /** @param {number} seq */
  async expand(seq) {
    this.#whole = { seq, html: await this.#source.panel(seq, true) };
  }

  /** A panel that is shown whole has its comments too. */
  async refreshWhole() {
    const whole = this.#whole;
    const load = () => this.#source.panel(whole.seq, true);
    if (whole.seq) whole.html = (await keepTrying(load, () => this.#whole === whole)) ?? whole.html;
  }

  /**
   * Scroll the emulator, which draws only the lines in view, to a folded phrase.
   * @param {string} phrase
   */
  async revealInTerminal(phrase) {
    return Boolean(this.#box.querySelector(".emulator") && (await this.#terminal?.reveal(phrase)));
  }

  /**
   * Fetch a tab that the server left empty.
   * @param {string} name
   */
  async fillTab(name) {
    const tab = `[data-view="${name}"]`;
    const empty = this.#box.querySelector(`${tab}:empty`);
    if (!empty) return;
    const load = () => this.#source.panel(this.#seq);
    const html = await keepTrying(load, () => empty.isConnected);
    if (!html) return;
    const filled = Object.assign(document.createElement("template"), { innerHTML: html });
    empty.replaceWith(element(tab, filled.content));
  }

  /** @param {(row: import("./recording.js").Row) => boolean} isOnTimeline */
  async prepare(isOnTimeline) {
    const { recording, position } = this.#engine;
    const { kind } = recording.rows;
    const row = recording.latestRow(position, (each) => isOnTimeline(each) && recording.hasPanel(each));
    const seq = row ? recording.stateOf(row, position) : 0;
    const { isPlayedOut } = this.#engine;
    const isOver = Boolean(row && this.#engine.isOver(row));
    const hasStopped =
      isPlayedOut ||
      kind[recording.latestRow(position, (each) => isOnTimeline(each) && kind[each] !== "warning")] === "status";
    const statusSeq = hasStopped ? undefined : recording.liveStatusAt(position);
    const [html, [status = ""], terminal] = await Promise.all([
      seq === this.#whole.seq ? this.#whole.html : this.#loader.panel(seq),
      this.#loader.rows(statusSeq ? [statusSeq] : []),
      kind[row] === "terminal" ? this.#terminalFor(row, position) : undefined,
    ]);
    return async () => {
      this.#seq = seq;
      if (html !== this.#html) this.#box.innerHTML = this.#html = html;
      this.#box.classList.toggle("over", isOver);
      this.#box.classList.toggle("played-out", isPlayedOut);
      element("#panel-note").hidden = Boolean(row);
      const liveStatus = element("#live-status");
      if (liveStatus.innerHTML !== status) liveStatus.innerHTML = status;
      const screen = this.#box.querySelector("[data-terminal]");
      if (row && screen instanceof HTMLElement) await terminal?.show(screen, row, position);
    };
  }

  /**
   * Without the emulator, the panel's plain text stays.
   * @param {import("./recording.js").Row} row
   * @param {number} position
   */
  async #terminalFor(row, position) {
    const script = await this.#script.load();
    if (!script) return;
    const terminal = (this.#terminal ??= new script.TerminalView(this.#engine.recording, this.#source));
    await terminal.load(row, position);
    return terminal;
  }
}
