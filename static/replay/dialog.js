/** The one modal dialog: help, raw JSON, a zoomed picture, or a page of the server's with its forms. */

import { element } from "./dom.js";

/** @param {Node | string} content A node, or HTML from our server. */
export function showDialog(content) {
  /** @type {HTMLDialogElement} */
  const dialog = element("#dialog");
  const body = element(".dialog-body", dialog);
  if (typeof content === "string") body.innerHTML = content;
  else body.replaceChildren(content);
  if (!dialog.open) dialog.showModal();
  dialog.onclick = ({ target }) => {
    if (target === dialog) dialog.close();
  };
  return body;
}

/**
 * Show a page's `[data-fragment]`. Its forms are sent in the background, and the reply takes its place.
 * @param {string} url
 * @param {() => void} onSent
 * @param {RequestInit} [request]
 */
export async function showPageInDialog(url, onSent, request) {
  const response = await fetch(url, request);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fragment = page.querySelector("[data-fragment]");
  if (!fragment) return location.assign(url);
  if (request) onSent();
  const body = showDialog(fragment);
  body.onsubmit = (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    showPageInDialog(form.getAttribute("action") ?? url, onSent, {
      method: "POST",
      body: new FormData(form, event.submitter),
    });
  };
}
