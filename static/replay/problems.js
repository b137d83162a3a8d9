/** The line over the stage that says what went wrong. Its wordings are in the page, as `data-` attributes. */

import { element } from "./dom.js";

const NOTICE_MS = 6000;

let timer = 0;

/** @param {string} name */
function show(name) {
  const line = element("#problem");
  clearTimeout(timer);
  Object.assign(line, { hidden: false, textContent: line.dataset[name] });
  line.dataset.shown = name;
}

/** @param {"failed" | "emulator" | "ended"} name It stays until it is cleared. */
export const showProblem = (name) => show(name);

/** @param {"moved" | "again" | "unsent"} name It goes by itself. */
export function showNotice(name) {
  show(name);
  timer = window.setTimeout(() => clearProblem(name), NOTICE_MS);
}

/** @param {string} name */
export function clearProblem(name) {
  const line = element("#problem");
  line.hidden ||= line.dataset.shown === name;
}
