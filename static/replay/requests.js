/** Reading from the server: waits while it is busy, and never hands over an answer from before the text changed. */

const BUSY = [429, 503];
const LONGEST_WAIT_SECONDS = 60;

let changes = 0;

/** Whatever is on its way may hold text that has since been removed, so it is asked for again. */
export function distrustPendingReads() {
  changes++;
}

/**
 * @param {Response} response
 * @param {number} tries
 */
function waitAfter(response, tries) {
  const seconds = Number(response.headers.get("Retry-After")) || Math.min(2 ** tries / 2, 8);
  // Spread out, so that viewers do not all come back at once.
  return Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000 * (1 + Math.random() / 4);
}

/** @param {string} url */
export async function read(url) {
  for (let tries = 0; ; tries++) {
    const changesBefore = changes;
    const response = await fetch(url);
    const text = await response.text();
    if (BUSY.includes(response.status)) await new Promise((retry) => setTimeout(retry, waitAfter(response, tries)));
    else if (changes === changesBefore) return { status: response.status, ok: response.ok, url: response.url, text };
  }
}

/** A picture does not say why it failed, so ask, and load it again once the server has it. */
export function retryRefusedImages() {
  const retried = new WeakSet();
  /** @param {Event} event */
  async function retry({ target: image }) {
    if (!(image instanceof HTMLImageElement) || retried.has(image)) return;
    retried.add(image);
    const { src } = image;
    if (src.startsWith(`${location.origin}/api/`) && (await read(src).catch(() => undefined))?.ok) image.src = src;
  }
  document.addEventListener("error", retry, { capture: true });
}
