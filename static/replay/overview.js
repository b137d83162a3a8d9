/** The run at a glance, in place of the timeline and the panel. The server renders it in parts. */

import { element } from "./dom.js";
import { clearProblem } from "./problems.js";
import { opensOnOverview } from "./view.js";

const REFRESH_MS = 2000;
/** A long run is summed up less often, so that a viewer keeps the server busy for no more than this share of the time. */
const BUSY_SHARE = 0.1;

export class Overview {
  isOpen = false;
  #box = element("#overview");
  #player;
  #hasStarted = false;
  #isStale = true;
  #isLoading = false;
  #timer = 0;
  #wait = REFRESH_MS;
  /** Counts the times that recorded text had to go, so that a part which was on its way is dropped. */
  #blankings = 0;
  /** @type {Set<string>} What the reader has unfolded, which a refresh unfolds again. */
  #unfolded = new Set();
  /** @type {WeakSet<Element>} */
  #filled = new WeakSet();
  /** @type {number | undefined} An event that was clicked before the index came. */
  #wanted;
  #onShown = () => {};

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.#player = player;
    this.#box.addEventListener("click", ({ target }) => target instanceof Element && this.#clicked(target));
    this.#box.addEventListener("toggle", ({ target }) => this.#toggled(target), { capture: true });
  }

  /**
   * Open or close as the address says. It needs no index.
   * @returns {Promise<void>} Settles when its first screen is there, or will not be.
   */
  restore() {
    return new Promise((done) => {
      this.#onShown = done;
      this.#followAddress().finally(done);
    });
  }

  async #followAddress() {
    const query = new URLSearchParams(location.search);
    if (!opensOnOverview(query, this.#player.engine.live)) return this.close();
    await this.open();
    if (this.isEmpty && !query.has("overview")) this.close();
  }

  /** Call when the index is here and the playhead is in its place. */
  start() {
    const { engine } = this.#player;
    this.#hasStarted = true;
    engine.onChange((change) => {
      if (change === "seek" || engine.playing) this.close();
      else if (this.#wanted && change === "load") this.#goTo(this.#wanted);
    });
    if (this.#wanted) this.#goTo(this.#wanted);
  }

  /** As it is for a terminal's recording, which then opens on the player. */
  get isEmpty() {
    return Boolean(this.#box.querySelector("[data-is-empty]"));
  }

  toggle() {
    if (this.isOpen) this.close();
    else this.open();
    if (this.isOpen && this.#player.engine.playing) this.#player.engine.pause();
  }

  async open() {
    this.#show(true);
    this.#box.focus({ preventScroll: true });
    if (this.#isStale) await this.#load();
  }

  close() {
    if (this.isOpen) this.#show(false);
  }

  /** The run has gone on. */
  refreshSoon() {
    this.#isStale = true;
    if (this.#timer || !this.isOpen) return;
    this.#timer = window.setTimeout(() => {
      this.#timer = 0;
      if (this.isOpen) this.#load();
    }, this.#wait);
  }

  blank() {
    this.#blankings++;
    this.#box.replaceChildren();
    this.#wait = 0;
    if (!document.body.classList.contains("ended")) this.refreshSoon();
  }

  /** @param {boolean} isOpen */
  #show(isOpen) {
    this.isOpen = isOpen;
    this.#box.hidden = !isOpen;
    element("#show-overview").ariaPressed = String(isOpen);
    document.body.classList.toggle("in-overview", isOpen);
    // Until then, the address is all that says where to go.
    if (!this.#hasStarted) return;
    this.#player.address.update();
    if (!isOpen) this.#player.engine.configure({});
  }

  async #load() {
    if (this.#isLoading) return this.refreshSoon();
    const [began, blankings, box] = [performance.now(), this.#blankings, this.#box];
    [this.#isLoading, this.#isStale, box.ariaBusy] = [true, false, "true"];
    try {
      const page = await this.#part("main");
      const isFirst = !box.firstChild;
      // A page that replaces another is finished out of sight, so that nothing jumps.
      if (!isFirst) await this.#fillIn(page);
      if (blankings === this.#blankings) this.#replaceWith(page);
      this.#onShown();
      if (isFirst) await this.#fillIn(box);
      this.#wait = Math.max(REFRESH_MS, (performance.now() - began) / BUSY_SHARE);
    } catch (error) {
      this.#wait = REFRESH_MS;
      this.#failed(error);
    }
    [this.#isLoading, box.ariaBusy] = [false, "false"];
  }

  /** @param {unknown} error */
  #failed(error) {
    this.#player.reportRetrying(error);
    if (!document.body.classList.contains("ended")) this.refreshSoon();
  }

  /** @param {DocumentFragment} page */
  #replaceWith(page) {
    const box = this.#box;
    const controls = () => [...box.querySelectorAll("button, summary, a")];
    const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
    const [top, turnsTop] = [box.scrollTop, box.querySelector(".turns")?.scrollTop];
    box.replaceChildren(page);
    box.scrollTop = top;
    box.querySelector(".turns")?.scrollTo({ top: turnsTop });
    /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus({ preventScroll: true });
    clearProblem("failed");
  }

  /** @param {string} name */
  async #part(name) {
    const template = document.createElement("template");
    template.innerHTML = await this.#player.source.overview(name);
    for (const each of template.content.querySelectorAll("details")) {
      each.open = this.#unfolded.has(each.dataset.name ?? "");
    }
    return template.content;
  }

  /**
   * Load each part that is now in sight, and those within it.
   * @param {ParentNode} within
   */
  async #fillIn(within) {
    for (;;) {
      const places = /** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll("[data-part], [data-more]"));
      const place = [...places].find((each) => this.#isDue(each));
      if (!place) return;
      this.#filled.add(place);
      const { part, more } = place.dataset;
      const content = await this.#part(part ?? more ?? "");
      if (part) place.replaceChildren(content);
      else place.replaceWith(content);
    }
  }

  /** @param {HTMLElement} place */
  #isDue(place) {
    const { more } = place.dataset;
    return !this.#filled.has(place) && (more ? this.#unfolded.has(more) : !place.closest("details:not([open])"));
  }

  /** @param {EventTarget | null} details */
  #toggled(details) {
    if (!(details instanceof HTMLDetailsElement)) return;
    if (details.open) this.#unfold(details.dataset.name ?? "", details);
    else this.#unfolded.delete(details.dataset.name ?? "");
  }

  /**
   * @param {string} name
   * @param {ParentNode} within
   */
  #unfold(name, within) {
    this.#unfolded.add(name);
    this.#fillIn(within).catch((error) => this.#failed(error));
  }

  /** @param {Element} target */
  #clicked(target) {
    const more = target.closest("button")?.closest("[data-more]")?.getAttribute("data-more");
    const seq = target.closest("[data-go]")?.getAttribute("data-go");
    if (more) this.#unfold(more, this.#box);
    else if (seq) this.#goTo(Number(seq));
  }

  /** @param {number} seq */
  #goTo(seq) {
    const { recording } = this.#player.engine;
    const position = recording.positionOf(seq);
    this.#wanted = position === undefined ? seq : undefined;
    if (position === undefined) return;
    this.#player.address.remember();
    this.#player.jumpTo(position);
    if (recording.rows.kind[recording.rowAt(position)] === "user") this.#player.timeline.readOn();
  }
}
