/** Sends the import page's files one at a time, so that each shows how it went and one that fails costs no other. */

import { element } from "./dom.js";

/**
 * @param {File} file
 * @param {string} note One of the page's `[data-note]` messages.
 */
function cardFor(file, note) {
  /** @type {HTMLTemplateElement} */
  const notes = element("#upload-notes");
  const card = Object.assign(document.createElement("div"), { className: "rr-card" });
  const heading = Object.assign(document.createElement("h2"), { textContent: file.name });
  card.append(heading, element(`[data-note=${note}]`, document.importNode(notes.content, true)));
  return card;
}

/**
 * @param {File} file
 * @param {FormData} fields
 * @param {number} mostBytes
 * @returns {Promise<Element>} The card that says how it went.
 */
async function send(file, fields, mostBytes) {
  if (file.size > mostBytes) return cardFor(file, "large");
  fields.set("logs", file);
  try {
    const response = await fetch(location.href, { method: "POST", body: fields });
    const card = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#outcomes > *");
    return card ?? cardFor(file, response.redirected || response.status === 403 ? "login" : "failed");
  } catch {
    return cardFor(file, "failed");
  }
}

/** @param {HTMLFormElement} form */
async function sendAll(form) {
  /** @type {HTMLInputElement} */
  const input = element("[type=file]", form);
  const [fields, outcomes, unsent] = [new FormData(form), element("#outcomes"), new DataTransfer()];
  const queue = [...(input.files ?? [])].map((file) => ({ file, card: cardFor(file, "waiting") }));
  outcomes.prepend(...queue.map(({ card }) => card));
  for (const failure of outcomes.querySelectorAll("[data-note=failed]")) failure.parentElement?.remove();
  input.disabled = true;
  form.ariaBusy = "true";
  for (const { file, card } of queue) {
    const sending = cardFor(file, "sending");
    card.replaceWith(sending);
    const outcome = await send(file, fields, Number(form.dataset.mostBytes));
    sending.replaceWith(outcome);
    if (outcome.querySelector("[data-note=failed]")) unsent.items.add(file);
  }
  input.files = unsent.files;
  input.disabled = false;
  form.ariaBusy = null;
  // So that Back from a replay finds the other files' links.
  history.replaceState({ outcomes: outcomes.innerHTML }, "");
}

export function enableUpload() {
  const form = document.querySelector("form#upload");
  if (!(form instanceof HTMLFormElement)) return;
  if (history.state?.outcomes) element("#outcomes").innerHTML = history.state.outcomes;
  // Their files are no longer chosen.
  for (const note of document.querySelectorAll("[data-note=failed], [data-note=login]")) note.parentElement?.remove();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!form.ariaBusy) sendAll(form);
  });
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
  addEventListener("beforeunload", (event) => {
    if (form.ariaBusy) event.preventDefault();
  });
}
