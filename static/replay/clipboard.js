/** Copying text, also where browsers withhold the clipboard: over plain http, and in another site's frame. */

/** @type {WeakMap<HTMLElement, Node[]>} A button's own words or icon. */
const CONTENTS = new WeakMap();

/**
 * @param {string} text
 * @param {HTMLElement} button Shows its `data-done` for a moment.
 */
export async function copy(text, button) {
  const label = (button.dataset.label ??= button.textContent || button.title);
  const contents = CONTENTS.get(button) ?? [...button.childNodes];
  CONTENTS.set(button, contents);
  if (!(await copyByClipboard(text)) && !copyBySelecting(text, label)) return;
  button.textContent = button.dataset.done ?? "✓";
  setTimeout(() => button.replaceChildren(...contents), 1500);
}

/** @param {string} text */
async function copyByClipboard(text) {
  if (!navigator.clipboard || self !== top) return false;
  return navigator.clipboard.writeText(text).then(
    () => true,
    () => false,
  );
}

/**
 * If the browser refuses this too, the text stays on show, selected, to be copied by hand.
 * @param {string} text
 * @param {string} label
 */
function copyBySelecting(text, label) {
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true, rows: 3 });
  const caption = document.createElement("label");
  const dialog = document.createElement("dialog");
  // Styled here, since the admin has a style sheet of its own.
  dialog.style.cssText = "width: min(480px, 90vw); margin: auto; border-radius: 12px";
  caption.style.cssText = "display: grid; gap: 8px; padding: 16px; font-weight: 600";
  field.style.cssText = "font-weight: 400; resize: none; word-break: break-all";
  caption.append(label, field);
  dialog.append(caption);
  dialog.ariaLabel = label;
  dialog.onclose = () => dialog.remove();
  dialog.onclick = ({ target }) => {
    if (target === dialog) dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
  field.select();
  const isCopied = document.execCommand("copy");
  if (isCopied) dialog.close();
  return isCopied;
}
