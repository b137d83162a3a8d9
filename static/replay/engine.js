/** The clock. It decides when; it touches no DOM. */

import { countWhile, LONGEST_WAIT, Recording } from "./recording.js";

/**
 * @typedef {import("./recording.js").Row} Row
 * @typedef {object} Timer
 * @property {() => number} now
 * @property {(callback: () => void, ms: number) => () => void} after Returns a function that cancels the call.
 * @typedef {"load" | "reorder" | "tick" | "seek" | "state"} Change
 */

export const SPEEDS = [0.5, 1, 2, 4, 8];
const SHORTEST_WAIT = 50;
const FRAME = 16;

/** @type {Timer} */
const realTimer = {
  now: () => performance.now(),
  after(callback, ms) {
    const timeout = setTimeout(callback, Math.min(ms, 2 ** 31 - 1));
    return () => clearTimeout(timeout);
  },
};

export class ReplayEngine {
  recording = new Recording();
  /** The index of the last event that has happened; -1 if there is none. */
  position = -1;
  playing = false;
  /** Whether the playhead moves on to events as they arrive. */
  following = true;
  /** Whether the run is still going. */
  live = false;
  speed = 1;
  realTime = false;
  showFolded = false;

  #timer;
  #cancel = () => {};
  #due = 0;
  /** @type {((change: Change) => void)[]} */
  #listeners = [];

  /** @param {Timer} timer */
  constructor(timer = realTimer) {
    this.#timer = timer;
  }

  get end() {
    return this.recording.length - 1;
  }

  /** Whether the screen goes on by itself, and so can be paused. */
  get moving() {
    return this.playing || (this.following && this.live);
  }

  /** Whether the playhead is at the end of a run that has finished. */
  get isPlayedOut() {
    return !this.live && this.position === this.end;
  }

  /**
   * Whether nothing more will come of a row, so that it is not running, whatever it last said.
   * @param {Row} row
   * @param {number} at
   */
  isOver(row, at = this.position) {
    const { first, last } = this.recording.rows;
    return !this.live && (at >= last[row] || at < first[row]);
  }

  /** @param {(change: Change) => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Row} row */
  shows = (row) => this.showFolded || !this.recording.rows.folded[row];

  /**
   * Take in the index, or more of it.
   * @param {import("./recording.js").IndexColumns} columns
   */
  load(columns) {
    const seq = this.recording.events.seq[this.position];
    const isReordered = this.recording.add(columns);
    this.position = this.following ? this.end : (this.recording.positionOf(seq) ?? Math.min(0, this.end));
    if (this.playing && isReordered) this.#restart();
    this.#emit(isReordered ? "reorder" : "load");
  }

  /**
   * Take another index in place of this one. The playhead stays on its event, or else on the nearest before it.
   * @param {import("./recording.js").IndexColumns} columns
   */
  replace(columns) {
    const { recording } = this;
    const [seq, time] = [recording.events.seq[this.position], recording.events.timestamp[this.position]];
    recording.clear();
    recording.add(columns);
    const before = countWhile(recording.events.timestamp, (each) => each <= time) - 1;
    const kept = recording.positionOf(seq) ?? Math.min(Math.max(before, 0), this.end);
    this.position = this.following ? this.end : kept;
    if (this.playing) this.#restart();
    this.#emit("reorder");
  }

  /** Pause, or go on. A live run that was paused at its end goes on from there, not from its start. */
  toggle() {
    if (this.moving) this.pause();
    else if (this.live && this.position === this.end) this.follow();
    else this.play();
  }

  play() {
    if (this.end < 0) return;
    if (this.position === this.end) this.seekTo(0);
    this.playing = true;
    this.following = false;
    this.#restart();
    this.#emit("state");
  }

  pause() {
    this.#cancel();
    this.playing = this.following = false;
    this.#emit("state");
  }

  /** @param {number} position */
  seekTo(position) {
    this.position = Math.min(Math.max(position, 0), this.end);
    this.following = false;
    if (this.playing) this.#restart();
    this.#emit("seek");
  }

  /** Go to the end and stay there as the run goes on. */
  follow() {
    this.#cancel();
    Object.assign(this, { position: this.end, playing: false, following: true });
    this.#emit("seek");
  }

  /** @param {{speed?: number, realTime?: boolean, showFolded?: boolean, live?: boolean}} options */
  configure(options) {
    Object.assign(this, options);
    if (this.playing) this.#restart();
    this.#emit("load");
  }

  /**
   * Pause on the nearest row, ahead or behind, that passes a test, at the moment it is complete.
   * @param {1 | -1} direction
   * @param {(row: Row) => boolean} passes
   * @returns {boolean} Whether there was one.
   */
  step(direction, passes = this.shows) {
    const current = this.recording.latestRow(this.position, this.shows);
    for (let at = this.position + direction; at >= 0 && at <= this.end; at += direction) {
      const row = this.recording.rowAt(at);
      if (row && this.recording.rows.last[row] === at && passes(row) && (direction > 0 || row !== current)) {
        this.pause();
        this.seekTo(at);
        return true;
      }
    }
    return false;
  }

  /**
   * The last position, up to this one, at which something on show happened; else the first.
   * @param {number} position
   */
  shownAt(position) {
    let at = position;
    while (at > 0 && at < this.end && this.recording.traitAt(at).folded && !this.showFolded) at--;
    return at;
  }

  #restart() {
    this.#due = this.#timer.now();
    this.#schedule();
  }

  #schedule() {
    this.#cancel();
    if (this.position >= this.end) {
      this.playing = false;
      this.following = true;
      return;
    }
    let next = this.position;
    let wait = 0;
    // Output that is faster than the screen is taken a frame at a time.
    while (next < this.end && wait < FRAME) {
      const following = this.#nextShown(next);
      const more = this.#waitBetween(next, following);
      if (next > this.position && more > FRAME) break;
      [next, wait] = [following, wait + more];
    }
    // Aiming at a running total keeps slow callbacks from adding up, without a rush after a long stall.
    this.#due = Math.max(this.#due, this.#timer.now() - SHORTEST_WAIT) + wait;
    this.#cancel = this.#timer.after(
      () => {
        this.position = next;
        this.#schedule();
        this.#emit("tick");
      },
      Math.max(0, this.#due - this.#timer.now()),
    );
  }

  /** @param {number} from */
  #nextShown(from) {
    let at = from + 1;
    while (at < this.end && this.recording.traitAt(at).folded && !this.showFolded) at++;
    return at;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #waitBetween(from, to) {
    const { timestamp, row } = this.recording.events;
    const { kind, phase } = this.recording.traitAt(to);
    const wait = (timestamp[to] - timestamp[from]) / this.speed;
    if (this.realTime) return wait;
    const isStreamed = phase === "chunk" || kind === "live" || (row[to] === row[from] && !phase);
    return Math.min(Math.max(wait, isStreamed ? 0 : SHORTEST_WAIT), LONGEST_WAIT);
  }

  /** @param {Change} change */
  #emit(change) {
    for (const listener of this.#listeners) listener(change);
  }
}
