/**
 * Sends the forms of a `[data-fragment]` in the background, on its own page or in the player's dialog.
 * The reply's fragment takes its place. With any other reply, or none, the form stays as it was typed and says so.
 */

import { copy } from "./clipboard.js";
import { element, onClick } from "./dom.js";
import { restoreDrafts, saveDrafts } from "./drafts.js";

const TOKEN = "csrfmiddlewaretoken";
const PATIENCE_MS = 30_000;

/**
 * @param {string} html
 * @returns {HTMLElement | null}
 */
export function fragmentIn(html) {
  return new DOMParser().parseFromString(html, "text/html").querySelector("[data-fragment]");
}

/**
 * Move each `[data-edits]` that holds unsaved changes into a newer copy of the page.
 * @param {Element} from
 * @param {Element} to
 */
export function keepUnsaved(from, to) {
  for (const edits of from.querySelectorAll("[data-edits][data-unsaved]")) {
    to.querySelector(`[id="${edits.id}"]`)?.replaceWith(edits);
  }
}

/**
 * @param {string} url
 * @param {FormData} body
 */
async function post(url, body) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { method: "POST", body, signal });
  if (response.status !== 403) return response;
  // Logging in again, as in another tab, changes the token.
  const page = await fetch(url, { signal });
  const token = fragmentIn(await page.clone().text())?.querySelector(`[name=${TOKEN}]`);
  if (!token) return page;
  body.set(TOKEN, token.getAttribute("value") ?? "");
  return fetch(url, { method: "POST", body, signal });
}

/**
 * Someone who closed the dialog without waiting must still learn that nothing was saved.
 * @param {Element} content
 */
function reopenAround(content) {
  const dialog = content.closest("dialog");
  if (dialog && !dialog.open) dialog.showModal();
  // The dialog has gone on to show something else.
  if (!content.isConnected) document.dispatchEvent(new Event("unsent"));
}

/**
 * @param {Element} place A form, or another part of a fragment.
 * @param {string} name One of the fragment's `[data-failure]` messages.
 */
function showFailure(place, name) {
  /** @type {HTMLTemplateElement} */
  const messages = element("#failures", place.closest("[data-fragment]") ?? document);
  const message = element(`[data-failure=${name}]`, document.importNode(messages.content, true));
  place.append(message);
  reopenAround(place);
  message.scrollIntoView({ block: "nearest" });
  return message;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} url
 */
function openTab(form, url) {
  if (!window.open(url)) element("a", showFailure(form, "blocked")).setAttribute("href", url);
}

/**
 * @param {Element} old
 * @param {HTMLElement} fresh
 * @param {HTMLFormElement} sent
 */
function replace(old, fresh, sent) {
  for (const edits of sent.querySelectorAll("[data-edits]")) edits.removeAttribute("data-unsaved");
  old.replaceWith(fresh);
  keepUnsaved(old, fresh);
  saveDrafts(fresh);
  const news = fresh.querySelector("[aria-invalid=true]") ?? fresh.querySelector("[autofocus]");
  if (news instanceof HTMLElement) news.focus();
  fresh.dispatchEvent(new Event("sent", { bubbles: true }));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Promise<boolean>} Whether the server did what was asked.
 */
async function send(form, button) {
  const fragment = /** @type {HTMLElement} */ (form.closest("[data-fragment]"));
  if (fragment.ariaBusy) return false;
  fragment.ariaBusy = "true";
  // The reply would take the place of anything typed meanwhile.
  const fields = [...form.querySelectorAll("textarea")].filter((field) => !field.readOnly);
  for (const field of fields) field.readOnly = true;
  for (const message of fragment.querySelectorAll("[data-failure], [data-outcome]")) message.remove();
  try {
    const response = await post(form.getAttribute("action") ?? "", new FormData(form, button));
    const fresh = fragmentIn(await response.text());
    const isLoggedOut = response.redirected && new URL(response.url).searchParams.has("next");
    if (!response.ok) reopenAround(form);
    if (fresh) replace(fragment, fresh, form);
    else if (isLoggedOut) showFailure(form, "login");
    else if (response.ok && button?.hasAttribute("formtarget")) openTab(form, response.url);
    else showFailure(form, response.status === 404 ? "gone" : "server");
    return Boolean(fresh) && response.ok;
  } catch {
    showFailure(form, "network");
    return false;
  } finally {
    fragment.ariaBusy = null;
    for (const field of fields) field.readOnly = false;
  }
}

/**
 * Someone else may have given the link a new key, or ended it.
 * @param {HTMLFormElement} form
 * @param {string} id Of the field that holds the address.
 */
async function refreshIfStale(form, id) {
  const old = form.closest("[data-fragment]");
  const fresh = fragmentIn(await (await fetch(form.getAttribute("action") ?? "")).text());
  /** @param {Element} fragment */
  const address = (fragment) => fragment.querySelector(`[id="${id}"]`)?.getAttribute("value");
  if (old && fresh && address(old) !== address(fresh)) replace(old, fresh, form);
}

/**
 * Unsaved changes are saved first, or the link would not show what its form does.
 * @param {string} id Of the field that holds the address.
 */
async function copyAddress(id) {
  const button = () => document.querySelector(`[data-copy-address="${id}"]`);
  const form = button()?.closest("[data-link]")?.querySelector("form");
  if (form?.querySelector("[data-unsaved]")) {
    if (!(await send(form, null))) return;
  } else if (form) await refreshIfStale(form, id).catch(() => {});
  const [field, pressed] = [document.getElementById(id), button()];
  if (field instanceof HTMLInputElement && pressed instanceof HTMLElement) await copy(field.value, pressed);
  else showFailure(element(".sharing > :first-child"), "ended");
}

export function enableForms() {
  document.addEventListener("submit", (event) => {
    if (!(event.target instanceof HTMLFormElement && event.target.closest("[data-fragment]"))) return;
    event.preventDefault();
    send(event.target, event.submitter);
  });
  document.addEventListener("input", ({ target }) => {
    if (!(target instanceof Element)) return;
    target.closest("[data-edits]")?.setAttribute("data-unsaved", "");
    saveDrafts(target.closest("form") ?? target);
  });
  document.addEventListener("DOMContentLoaded", () => restoreDrafts(document));
  onClick("copy-address", copyAddress);
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target instanceof Element && target.matches("[data-link] input[readonly]"))
      copyAddress(target.id);
  });
}
