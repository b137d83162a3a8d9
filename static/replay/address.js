/** Keeps the address bar and the screen the same, through reloads, Back and Forward. */

import { element } from "./dom.js";
import { showNotice } from "./problems.js";
import { addressOf, readView, unfoldsAt } from "./view.js";

/**
 * What a reload keeps, though a copied link does not.
 * @typedef {{horizon?: number, following?: boolean, isStepInFront?: boolean, foldedTurns?: number[]}} Details
 */

/** Safari refuses more than 100 changes of address in 30 seconds. */
const LEAST_GAP_MS = 350;

export class Address {
  /** @type {Record<number, number>} Where events went that a second import replaced. */
  moved = {};
  #player;
  #timer = 0;
  #lastWritten = -Infinity;
  /** Until the playhead moves, a finished run's address need name no position. */
  #hasMoved = false;
  #isLeaving = false;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** Go where the address says, and from then on keep it current. */
  start() {
    const { engine } = this.#player;
    this.#restore();
    engine.onChange((change) => {
      this.#hasMoved ||= change === "seek" || change === "tick" || engine.live;
      this.update();
    });
    addEventListener("popstate", () => {
      this.#restore();
      this.#player.overview.restore();
    });
    this.update();
  }

  /**
   * A link to a moment, seen as the player now shows it.
   * @param {string} page
   * @param {number} position
   */
  linkTo(page = location.href, position = this.#player.engine.position) {
    return addressOf(page, this.#viewAt(position));
  }

  /** Call before a leap, so that Back returns here. A frame leaves its host's history alone. */
  remember() {
    if (this.#timer) this.#write();
    this.#isLeaving = self === top;
  }

  update() {
    this.#timer ||= window.setTimeout(() => this.#write(), this.#lastWritten + LEAST_GAP_MS - performance.now());
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }

  /**
   * @param {number | undefined} position
   * @returns {import("./view.js").View}
   */
  #viewAt(position) {
    const { engine, timeline, steps, overview } = this.#player;
    const { recording, showFolded, speed, realTime } = engine;
    const isImplied = showFolded === (position !== undefined && unfoldsAt(recording, position));
    const lane = recording.rowWithId(timeline.lane);
    const opensOnOverview = position === undefined && !engine.live && !overview.isEmpty;
    return {
      seq: recording.events.seq[position ?? -1],
      lane: lane ? recording.events.seq[recording.rows.first[lane]] : undefined,
      showFolded: isImplied ? undefined : showFolded,
      overview: overview.isOpen === opensOnOverview ? undefined : overview.isOpen,
      speed,
      realTime,
      filters: steps.filters,
    };
  }

  #write() {
    const { engine, timeline } = this.#player;
    const isOpenEnded = engine.following && (engine.live || !this.#hasMoved);
    const url = addressOf(location.href, this.#viewAt(isOpenEnded ? undefined : engine.position));
    /** @type {Details} */
    const details = {
      horizon: engine.recording.events.seq[timeline.horizon],
      following: engine.following,
      isStepInFront: element("#stage").classList.contains("step-in-front"),
      foldedTurns: timeline.folds.folded,
    };
    const isNewEntry = this.#isLeaving && url.href !== location.href;
    this.#cancel();
    [this.#isLeaving, this.#lastWritten] = [false, performance.now()];
    history[isNewEntry ? "pushState" : "replaceState"](details, "", url);
  }

  #restore() {
    const { engine, timeline, steps } = this.#player;
    const { recording } = engine;
    const query = new URLSearchParams(location.search);
    const { seq, lane, showFolded, speed, realTime, filters } = readView(query);
    /** @type {Details} */
    const details = history.state ?? {};
    /** @param {number | undefined} named */
    const positionOf = (named = -1) => recording.positionOf(this.moved[named] ?? named);
    const position = seq === undefined ? undefined : (positionOf(seq) ?? recording.positionNear(seq));
    if (seq && recording.length && positionOf(seq) === undefined) showNotice("moved");

    timeline.lane = recording.ids.idOf(recording.rowAt(positionOf(lane) ?? -1));
    steps.filters = filters;
    engine.configure({ speed, realTime, showFolded: showFolded ?? unfoldsAt(recording, position ?? -1) });
    if (position === undefined || (details.following && position === engine.end)) engine.follow();
    else {
      engine.pause();
      engine.seekTo(position);
    }
    timeline.folds.folded = details.foldedTurns ?? [];
    timeline.horizon = positionOf(details.horizon) ?? -1;
    element("#stage").classList.toggle("step-in-front", Boolean(details.isStepInFront));
    [this.#hasMoved, this.#isLeaving] = [seq !== undefined, false];
    if (query.get("replay") === "1") engine.play();
  }
}
