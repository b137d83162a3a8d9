/** What buttons and keys do. */

import { enableCanvasGestures } from "./canvas.js";
import { copy } from "./clipboard.js";
import { showDialog, showLoaded, showPageInDialog } from "./dialog.js";
import { element, onClick } from "./dom.js";
import { SPEEDS } from "./engine.js";
import { enableKeys } from "./keys.js";
import { showNotice } from "./problems.js";

/**
 * @typedef {import("./player.js").Player} Player
 * @typedef {import("./recording.js").Row} Row
 */

/** @param {Player} player */
function namedActions(player) {
  const { engine, timeline } = player;
  const { recording } = engine;
  /** @param {Row} row */
  const isTurn = (row) =>
    recording.rows.kind[row] === "user" &&
    timeline.includes(row) &&
    (recording.ids.idOf(recording.agentLaneOf(row)) === timeline.lane || !recording.callerOf(row));
  /** @param {1 | -1} direction */
  const toFailure = (direction) => {
    const failures = recording.order
      .filter((row) => recording.rows.status[row] === "error")
      .map((row) => recording.rows.last[row])
      .sort((a, b) => (a - b) * direction);
    const next = failures.find((at) => (at - engine.position) * direction > 0) ?? failures[0];
    if (next !== undefined) player.jumpTo(next);
  };
  /** @param {number} change */
  const changeSpeed = (change) =>
    engine.configure({ speed: SPEEDS[SPEEDS.indexOf(engine.speed) + change] ?? engine.speed });

  /** @type {Record<string, (button?: HTMLElement) => unknown>} */
  const actions = {
    toggle: () => engine.toggle(),
    previous: () => engine.step(-1, timeline.includes),
    next: () => engine.step(1, timeline.includes),
    previousTurn: () => engine.step(-1, isTurn),
    nextTurn: () => engine.step(1, isTurn),
    previousFailure: () => toFailure(-1),
    nextFailure: () => toFailure(1),
    slower: () => changeSpeed(-1),
    faster: () => changeSpeed(1),
    start: () => player.jumpTo(recording.rows.first[recording.order.find(timeline.includes) ?? 0] ?? 0),
    end: () => engine.follow(),
    overview: () => player.overview.toggle(),
    find: () => player.find.open(),
    previousMatch: () => player.find.move(-1).catch(player.report),
    notes: () => player.notes.list().catch(player.report),
    help: () => showLoaded(async () => element("#help").innerHTML),
    copyLink: (button) => button && copyLink(player, button),
    openInTab: (link) => {
      link?.setAttribute("href", player.address.linkTo().href);
      if (engine.playing) engine.pause();
    },
    leaveStep: () => {
      element("#stage").classList.remove("step-in-front");
      element("#timeline").focus({ preventScroll: true });
      player.address.update();
    },
    leaveLane: () => {
      player.address.remember();
      enterLane(player, 0);
    },
  };
  return actions;
}

/**
 * A preview's own address works for members only, so it gives its link's, or says why there is none.
 * @param {Player} player
 * @param {HTMLElement} button
 */
function copyLink(player, button) {
  const excuse = document.querySelector("#no-link");
  if (excuse) return showDialog(excuse.innerHTML);
  // A row's own button names its event; the panel's stands for the playhead.
  const position = player.engine.recording.positionOf(Number(button.dataset.of));
  copy(player.address.linkTo(element("#stage").dataset.shareUrl, position).href, button);
}

/**
 * @param {Player} player
 * @param {number} lane
 */
function enterLane({ engine, timeline }, lane) {
  timeline.lane = lane;
  engine.configure({});
  engine.seekTo(engine.position);
}

/** @param {Player} player */
export function enableActions(player) {
  const { engine, source, report } = player;
  const actions = namedActions(player);
  enableKeys((name) => actions[name]());
  enableCanvasGestures();

  onClick("action", (name, button) => actions[name](button));
  onClick("seek", (seq) => {
    player.address.remember();
    player.jumpToSeq(Number(seq));
  });
  onClick("lane", (lane, button) => {
    const horizon = engine.position;
    player.address.remember();
    player.jumpToSeq(Number(button.dataset.from));
    player.timeline.horizon = horizon;
    enterLane(player, Number(lane));
  });
  onClick("dialog", (url) => showPageInDialog(url).catch(report));
  element("#dialog").addEventListener("sent", () => player.reload());
  document.addEventListener("unsent", () => showNotice("unsent"));
  onClick("closes", (_, button) => button.closest("dialog")?.close());
  onClick("zoom", (src, button) => {
    const marked = button.querySelector(".marked")?.cloneNode(true);
    showDialog(marked ?? Object.assign(new Image(), { referrerPolicy: "no-referrer", src, alt: "" }));
  });
  onClick("raw", (seq) =>
    showLoaded(async () =>
      Object.assign(document.createElement("pre"), { textContent: await source.raw(Number(seq)), tabIndex: 0 }),
    ).catch(report),
  );
  onClick("whole", (seq, button) =>
    button.closest("#panel")
      ? player.panel.expand(Number(seq)).then(player.redraw, report)
      : showLoaded(() => source.panel(Number(seq), true)).catch(report),
  );
  element("#panel").addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) player.panel.fillTab(target.value).catch(report);
  });

  /** @type {HTMLSelectElement} */
  const speed = element("#speed");
  speed.addEventListener("change", () =>
    speed.value === "end" ? engine.follow() : engine.configure({ speed: Number(speed.value) }),
  );
  for (const [id, option] of [
    ["#real-time", "realTime"],
    ["#show-folded", "showFolded"],
  ]) {
    /** @type {HTMLInputElement} */
    const box = element(id);
    box.addEventListener("change", () => engine.configure({ [option]: box.checked }));
  }
}
