/** What decides the screen, as a query string. No DOM. */

import { SPEEDS } from "./engine.js";

/**
 * @typedef {{failed: boolean, slow: boolean, waiting: boolean, tool: string}} Filters
 *
 * @typedef {object} View
 * @property {number} [seq] The playhead's event. Without one, the end.
 * @property {number} [lane] An event of the call whose subagents alone are shown.
 * @property {boolean} [showFolded] Without it, whatever it takes to show the playhead's event.
 * @property {boolean} [overview] Without it, whatever `opensOnOverview` says.
 * @property {number} speed
 * @property {boolean} realTime
 * @property {Filters} filters
 */

export const FLAG_FILTERS = /** @type {const} */ (["failed", "slow", "waiting"]);

/**
 * A value that makes no sense counts as left out.
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function readView(query) {
  /** @param {string} name */
  const whole = (name) => (/^\d{1,15}$/.test(query.get(name)?.trim() ?? "") ? Number(query.get(name)) : undefined);
  const [failed, slow, waiting] = FLAG_FILTERS.map((name) => whole(name) === 1);
  return {
    seq: whole("seq"),
    lane: whole("lane"),
    showFolded: whole("folded") === undefined ? undefined : whole("folded") === 1,
    overview: whole("overview") === undefined ? undefined : whole("overview") === 1,
    speed: SPEEDS.find((speed) => speed === Number(query.get("speed"))) ?? 1,
    realTime: whole("realtime") === 1,
    filters: { failed, slow, waiting, tool: query.get("tool") ?? "" },
  };
}

/**
 * Defaults are left out, and what else the address has, such as a link's key, is kept.
 * @param {string} page
 * @param {View} view
 */
export function addressOf(page, { seq, lane, showFolded, overview, speed, realTime, filters }) {
  const url = new URL(page);
  const values = {
    seq,
    lane,
    folded: showFolded === undefined ? undefined : Number(showFolded),
    overview: overview === undefined ? undefined : Number(overview),
    speed: speed === 1 ? undefined : speed,
    realtime: realTime ? 1 : undefined,
    ...Object.fromEntries(FLAG_FILTERS.map((name) => [name, filters[name] ? 1 : undefined])),
    tool: filters.tool || undefined,
    replay: undefined,
  };
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url;
}

/**
 * The overview is the first thing seen of a finished run, unless the address names a position or asks for a replay.
 * @param {URLSearchParams} query
 * @param {boolean} isLive
 */
export function opensOnOverview(query, isLive) {
  const { overview, seq, lane } = readView(query);
  return query.get("replay") !== "1" && (overview ?? (!isLive && seq === undefined && lane === undefined));
}

/**
 * Whether a link to this position opens with folded rows shown. Every turn ends with a folded status, and a link to
 * there should not unfold everything.
 * @param {import("./recording.js").Recording} recording
 * @param {number} position
 */
export function unfoldsAt(recording, position) {
  const row = recording.rowAt(position);
  return Boolean(recording.rows.folded[row]) && recording.rows.kind[row] !== "status";
}
