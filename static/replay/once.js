/** A double click does one thing. */

/** No event says that a page was stopped from loading, so the form then has to come back by itself. */
const PATIENCE_MS = 15_000;

/**
 * Sends a form once, however often its button is clicked. A second request would cancel the first one's answer, which
 * may hold the only copy of a key or a login, and would find the invitation or the link used up.
 */
export function sendFormsOnce() {
  /** @type {Set<HTMLFormElement>} */
  const underWay = new Set();
  // On the window, to come after whatever sends a form in the background.
  addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || !(form instanceof HTMLFormElement && form.matches("[method=post i]"))) return;
    if (underWay.has(form)) return event.preventDefault();
    underWay.add(form);
    setTimeout(() => underWay.delete(form), PATIENCE_MS);
  });
  // Going back can restore the page as it was left.
  addEventListener("pageshow", ({ persisted }) => persisted && underWay.clear());
}

/**
 * A button's answer can come between the clicks of a double click, and put something else under the second: another
 * button, a checkbox, or the backdrop that closes a dialog.
 */
export function ignoreSecondClicks() {
  /** @type {Element | null} */
  let pressed = null;
  /** @param {MouseEvent} event */
  const check = (event) => {
    if (!(event.target instanceof Element)) return;
    if (event.detail <= 1) pressed = event.target.closest("button");
    else if (pressed && event.target.closest("dialog, [data-fragment]")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("mousedown", check, true);
  addEventListener("click", check, true);
}
