/** Reading from the server: outlasts passing faults, and never hands over an answer from before the text changed. */

export const RETRY_MS = 2000;
const BUSY = [429, 503];
const LONGEST_WAIT_SECONDS = 60;
/** The waits after a failure, before the caller is told of it. */
const QUICK_RETRIES_MS = [100, 700];
/** A request that has no answer by then would hold up everything behind it. */
const PATIENCE_MS = 60_000;

/** The network or the server failed, so the same request may work later. */
export class Unreachable extends Error {}

let changes = 0;

/** Whatever is on its way may hold text that has since been removed, so it is asked for again. */
export function distrustPendingReads() {
  changes++;
}

/** @param {number} ms */
export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

/**
 * @param {Headers} headers
 * @param {number} tries
 */
function waitAfter(headers, tries) {
  const seconds = Number(headers.get("Retry-After")) || Math.min(2 ** tries / 2, 8);
  // Spread out, so that viewers do not all come back at once.
  return Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000 * (1 + Math.random() / 4);
}

/**
 * @param {string} url
 * @param {HeadersInit} [asked]
 */
async function readOnce(url, asked) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  // A long answer may take as long as it needs, once it has begun.
  const response = await fetch(url, { headers: asked, signal: patience.signal }).finally(() => clearTimeout(timer));
  const { status, ok, headers } = response;
  const text = await response.text();
  if (status === 408 || (status >= 500 && !BUSY.includes(status))) throw new Error(`It answered ${status}`);
  return { status, ok, headers, text };
}

/**
 * @param {string} url
 * @param {HeadersInit} [headers]
 */
export async function read(url, headers) {
  const waits = [...QUICK_RETRIES_MS];
  for (let tries = 0; ; tries++) {
    const changesBefore = changes;
    const reply = await readOnce(url, headers).catch((cause) => {
      if (!waits.length) throw new Unreachable(`${url} could not be read`, { cause });
    });
    if (!reply) await pause(waits.shift() ?? 0);
    else if (BUSY.includes(reply.status)) await pause(waitAfter(reply.headers, tries));
    else if (changes === changesBefore) return reply;
  }
}

/**
 * For what nobody can ask for a second time: go on until the server answers.
 * @template T
 * @param {() => Promise<T>} load
 * @param {() => boolean} isWanted
 * @returns {Promise<T | undefined>} Nothing once it is no longer wanted.
 */
export async function keepTrying(load, isWanted) {
  while (isWanted()) {
    try {
      const loaded = await load();
      return isWanted() ? loaded : undefined;
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      await pause(RETRY_MS);
    }
  }
}

/** A picture or a sound does not say why it failed, so ask, and load it again once the server has it. */
export function retryFailedMedia() {
  const retried = new WeakSet();
  /** @param {Event} event */
  async function retry({ target: media }) {
    if (!(media instanceof HTMLImageElement || media instanceof HTMLMediaElement) || retried.has(media)) return;
    retried.add(media);
    const { src } = media;
    if (!src.startsWith(`${location.origin}/api/`)) return;
    // One byte tells, where a whole video would be a long wait.
    const probe = () => read(src, { Range: "bytes=0-0" });
    if ((await keepTrying(probe, () => media.isConnected))?.ok) media.src = src;
  }
  document.addEventListener("error", retry, { capture: true });
}
