/** The playback controls and running clocks, as the engine stands. */

import { clockTime, element } from "./dom.js";

/** @typedef {import("./engine.js").ReplayEngine} ReplayEngine */

/**
 * @param {ReplayEngine} engine
 * @param {import("./source.js").Connection} connection
 */
export function showControls({ moving, following, live, speed, realTime, showFolded }, connection) {
  const play = element("#play");
  play.classList.toggle("playing", moving);
  play.ariaLabel = play.title = play.dataset[moving ? "pause" : "play"] ?? "";
  Object.assign(element("#speed"), { value: String(speed) });
  Object.assign(element("#real-time"), { checked: realTime });
  Object.assign(element("#show-folded"), { checked: showFolded });
  const badge = element("#live");
  const state = connection === "lost" ? "lost" : following ? "live" : "behind";
  Object.assign(badge, { hidden: !live && state !== "lost", className: state, textContent: badge.dataset[state] });
  document.body.classList.toggle("moving", moving);
}

/** @param {ReplayEngine} engine */
export function showTimers({ recording, position, following, live }) {
  const now = following && live ? Date.now() : recording.events.timestamp[position];
  for (const timer of document.querySelectorAll("[data-since]")) {
    timer.textContent = clockTime(now - Number(timer.getAttribute("data-since")));
  }
}
