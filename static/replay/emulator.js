/** The terminal's script is large, so it is fetched when first needed. The player goes on while it cannot be. */

import { addressForTry } from "./assets.js";
import { element } from "./dom.js";
import { clearProblem, showProblem } from "./problems.js";
import { RETRY_MS } from "./requests.js";

/** @typedef {typeof import("./terminal.js")} Script */

export class EmulatorScript {
  /** @type {Promise<Script | undefined> | undefined} */
  #script;
  #onRecovered;

  /** @param {() => void} onRecovered */
  constructor(onRecovered) {
    this.#onRecovered = onRecovered;
  }

  /** Only the first try is waited for. */
  load() {
    return (this.#script ??= this.#try(0));
  }

  /**
   * @param {number} tries
   * @returns {Promise<Script | undefined>}
   */
  async #try(tries) {
    // An exported file has no such address, and holds the script itself.
    const url = element("#stage").dataset.terminalScript;
    try {
      return await (url ? import(addressForTry(url, tries)) : import("./terminal.js"));
    } catch (error) {
      console.warn(error);
      if (document.body.classList.contains("ended")) return;
      if (tries) showProblem("emulator");
      setTimeout(() => this.#tryAgain(tries + 1), tries ? RETRY_MS : 0);
    }
  }

  /** @param {number} tries */
  async #tryAgain(tries) {
    const script = await this.#try(tries);
    if (!script) return;
    this.#script = Promise.resolve(script);
    clearProblem("emulator");
    this.#onRecovered();
  }
}
