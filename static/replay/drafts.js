/** What is typed in a `textarea[data-draft=NAME]` is kept, for as long as the tab, until it is sent. */

import { withStorage } from "./storage.js";

/**
 * @param {ParentNode} within
 * @param {(field: HTMLTextAreaElement, key: string, storage: Storage) => void} use
 */
function eachDraft(within, use) {
  for (const field of within.querySelectorAll("textarea")) {
    const { draft } = field.dataset;
    if (draft) withStorage("sessionStorage", (storage) => use(field, `runreel-draft ${draft}`, storage));
  }
}

/** @param {ParentNode} within */
export function saveDrafts(within) {
  eachDraft(within, ({ value }, key, storage) => (value ? storage.setItem(key, value) : storage.removeItem(key)));
}

/** @param {ParentNode} within */
export function restoreDrafts(within) {
  eachDraft(within, (field, key, storage) => {
    field.value ||= storage.getItem(key) ?? "";
    field.toggleAttribute("data-unsaved", Boolean(field.value));
  });
}
