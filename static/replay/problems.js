/** The line over the stage that says what went wrong. Its wordings are in the page, as `data-` attributes. */

import { element } from "./dom.js";
import { keepTrying, read } from "./requests.js";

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

/** A socket does not say why access ended. Unless the session itself is out of reach, it was the login. */
export async function offerLogin() {
  const offer = document.querySelector("#logged-out");
  if (!(offer instanceof HTMLTemplateElement)) return;
  const probe = () => read(offer.dataset.probe ?? "");
  if ((await keepTrying(probe, () => true))?.status === 404) return;
  const words = document.importNode(offer.content, true);
  // The page asks for a login, which leads back to this moment.
  element("a", words).setAttribute("href", location.pathname + location.search);
  element("#problem").replaceChildren(words);
}
