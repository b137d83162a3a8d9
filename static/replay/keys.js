const ACTIONS = /** @type {Record<string, string>} */ ({
  " ": "toggle",
  ArrowLeft: "previous",
  k: "previous",
  ArrowRight: "next",
  j: "next",
  "Shift+ArrowLeft": "previousTurn",
  "Shift+ArrowRight": "nextTurn",
  e: "nextFailure",
  E: "previousFailure",
  "<": "slower",
  ">": "faster",
  Home: "start",
  End: "end",
  "/": "find",
  "?": "help",
});
const TYPING =
  "input:not([type=range], [type=checkbox]), textarea:not(.xterm-helper-textarea), select, audio, video, dialog *";
const TAKES_SPACE = "summary, [type=checkbox], .menu *";

/** @param {(action: string) => void} run */
export function enableKeys(run) {
  // Space presses a button that was reached by keyboard, but after a click it should play.
  document.addEventListener("click", ({ target, detail }) => {
    const button = detail && target instanceof Element ? target.closest("button") : null;
    if (button && !button.closest("dialog, .menu") && document.activeElement === button) button.blur();
  });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const action = ACTIONS[event.shiftKey && key.startsWith("Arrow") ? `Shift+${key}` : key];
    if (!action || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof Element && target.matches(key === " " ? `${TYPING}, ${TAKES_SPACE}, button` : TYPING)) return;
    event.preventDefault();
    run(action);
  });
}
