/** The one modal dialog: help, raw JSON, a zoomed picture, or a page of the server's with its forms. */

import { element } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { fragmentIn, keepUnsaved } from "./forms.js";
import { keepTrying, read } from "./requests.js";

/** @typedef {Node | string} Content A node, or HTML from our server. */

/** @type {{load?: () => Promise<Content>, outdated?: Element | null}} */
let shown = {};

/** @returns {HTMLDialogElement} */
const theDialog = () => element("#dialog");

/** @param {Content} content */
function fill(content) {
  const body = element(".dialog-body", theDialog());
  if (typeof content === "string") body.innerHTML = content;
  else body.replaceChildren(content);
  restoreDrafts(body);
  const plainName = (theDialog().dataset.plainName ??= theDialog().ariaLabel ?? "");
  theDialog().ariaLabel = body.querySelector("h2")?.textContent ?? plainName;
  return body;
}

/** @param {Content} content */
export function showDialog(content) {
  const dialog = theDialog();
  shown = {};
  fill(content);
  if (!dialog.open) dialog.showModal();
  // Not on a click, which also comes when a selection is dragged out of a field.
  dialog.onmousedown = ({ target, clientX, clientY }) => {
    // A click that misses must not cost what was typed.
    if (dialog.querySelector("[data-edits][data-unsaved]")) return;
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
  };
}

/** @param {() => Promise<Content>} load Called again if the session's text changes while the dialog is open. */
export async function showLoaded(load) {
  showDialog(await load());
  shown = { load };
}

/**
 * Show a page's `[data-fragment]`.
 * @param {string} url
 */
export function showPageInDialog(url) {
  return showLoaded(async () => {
    const reply = await read(url);
    const fragment = fragmentIn(reply.text);
    if (fragment) return fragment;
    // Such as the login page, or one that says what is wrong.
    if (!theDialog().open) location.assign(url);
    throw new Error(`${url} answered ${reply.status}`);
  });
}

/** What the dialog shows, as it now stands. Nothing if that is gone, or if the dialog has been closed or used again. */
async function loadShown() {
  const mine = shown;
  return mine.load && keepTrying(mine.load, () => shown === mine && theDialog().open).catch(() => undefined);
}

let commentRefreshes = 0;

/** Only the comments are replaced, so that someone who is typing is not disturbed. */
export async function refreshDialogComments() {
  const list = () => theDialog().querySelector("[data-comments]");
  const refresh = ++commentRefreshes;
  const content = list() && (await loadShown());
  if (!content || refresh !== commentRefreshes) return;
  const fresh = document.createElement("div");
  if (typeof content === "string") fresh.innerHTML = content;
  else fresh.append(content);
  list()?.replaceWith(element("[data-comments]", fresh));
}

/** Empty the dialog now, and fill it afresh. It closes if what it showed is gone. */
export async function reloadDialog() {
  const dialog = theDialog();
  const mine = shown;
  mine.outdated ??= dialog.querySelector("[data-fragment]");
  fill(dialog.open ? (element("#timeline-note").dataset.loading ?? "") : "");
  const content = await loadShown();
  if (shown !== mine) return;
  if (!content) return dialog.close();
  mine.outdated ??= dialog.querySelector("[data-fragment]");
  const body = fill(content);
  if (mine.outdated) keepUnsaved(mine.outdated, body);
  mine.outdated = null;
}

/** A form stays, so that someone whose login has lapsed keeps what they typed. */
export function closeUnlessForm() {
  if (theDialog().querySelector("form[method=post]")) return;
  shown = {};
  fill("");
  theDialog().close();
}
