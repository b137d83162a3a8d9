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
  o: "overview",
  "/": "find",
  "?": "help",
});
const ARROWS = ["ArrowLeft", "ArrowRight"];
const TEXT = "input:not([type=range], [type=checkbox], [type=radio]), textarea:not(.xterm-helper-textarea)";
const MEDIA = "audio, video";
/** The keys that a control has a use for, once it has been reached by keyboard. */
const OWN_KEYS = Object.entries({
  select: [" ", ...ARROWS, "Home", "End"],
  "[type=radio]": [" ", ...ARROWS],
  "button, summary, [type=checkbox], .menu *": [" "],
});

/**
 * A click leaves the focus on its control, where nobody means to use the keyboard next. So after one the keys are the
 * player's, but for typing and for media.
 * @param {Element} target
 * @param {string} key
 * @param {boolean} wasClicked
 */
function takesKey(target, key, wasClicked) {
  if (target.matches(TEXT) || (target.matches(MEDIA) && [" ", ...ARROWS].includes(key))) return true;
  return !wasClicked && OWN_KEYS.some(([selector, keys]) => keys.includes(key) && target.matches(selector));
}

/** @param {(action: string) => void} run */
export function enableKeys(run) {
  let wasClicked = false;
  document.addEventListener("pointerdown", () => (wasClicked = true), { capture: true });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Tab") wasClicked = false;
    const action = ACTIONS[event.shiftKey && key.startsWith("Arrow") ? `Shift+${key}` : key];
    if (!action || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
    if (takesKey(target, key, wasClicked)) return;
    event.preventDefault();
    // Some browsers press the control when Space comes up, whatever was done as it went down.
    if (wasClicked && takesKey(target, key, false)) target.blur();
    run(action);
  });
}
