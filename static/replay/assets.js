/** A page's own scripts and styles are asked for again if they fail to load. */

const RETRY_MS = 1000;
const LONGEST_WAIT_MS = 30_000;

/**
 * A browser remembers that a module failed to load, so each try needs an address of its own.
 * @param {string} url
 * @param {number} tries
 */
export function addressForTry(url, tries) {
  const address = new URL(url, location.href);
  if (tries) address.searchParams.set("try", String(tries));
  return address.href;
}

/**
 * @param {Element | null} failed A script or a stylesheet's link.
 * @param {number} tries
 */
export function loadAgain(failed, tries = 1) {
  if (!failed) return;
  const fresh = document.createElement(failed.localName);
  for (const { name, value } of failed.attributes) {
    fresh.setAttribute(name, ["src", "href"].includes(name) ? addressForTry(value, tries) : value);
  }
  fresh.onerror = () => loadAgain(fresh, tries + 1);
  setTimeout(() => failed.replaceWith(fresh), Math.min(RETRY_MS * (tries - 1), LONGEST_WAIT_MS));
}

/** Call from the page's first script, which has waited for the stylesheet. The player's script does as much for it. */
export function retryFailedAssets() {
  const root = document.documentElement;
  root.dataset.scripted = "";
  if (!getComputedStyle(root).getPropertyValue("--mono")) loadAgain(document.querySelector("#site-style"));
  /** @param {Event} event */
  const retry = ({ target }) =>
    target instanceof HTMLScriptElement && target.id === "player-script" && !target.onerror && loadAgain(target);
  addEventListener("error", retry, { capture: true });
}

export function retrySiteScript() {
  if (!("scripted" in document.documentElement.dataset)) loadAgain(document.querySelector("#site-script"));
}
