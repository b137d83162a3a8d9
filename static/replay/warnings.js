/** The banner of a session's warnings. */

import { element } from "./dom.js";

/**
 * Every live frame brings it, so it is left alone unless it changed, and stays open if it was.
 * @param {string} html
 */
export function showWarnings(html) {
  const box = element("#warnings");
  const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
  if (fresh.textContent === box.textContent) return;
  if (box.querySelector("[open]")) fresh.querySelector("details")?.setAttribute("open", "");
  box.replaceChildren(...fresh.childNodes);
}
