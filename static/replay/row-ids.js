/** Gives each row's id, a hash of 53 bits, a small number to index columns by. No DOM. */

import { resized } from "./columns.js";

/** @typedef {import("./recording.js").Row} Row */

/** A hash table in typed arrays, since a `Map` takes several times the time and memory for such keys. */
export class RowIds {
  /** One more than the highest row. The id 0, which names no row, is row 0. */
  count = 1;
  #ids = new Float64Array(8);
  /** Rows, each in the first free slot from where its id's low bits point. At least half are free. */
  #slots = new Uint32Array(16);

  /** @param {Row} row */
  idOf(row) {
    return this.#ids[row];
  }

  /**
   * @param {number} id
   * @returns {Row} 0 for an id that was never added.
   */
  find(id) {
    return this.#slots[this.#slotOf(id)];
  }

  /**
   * @param {number} id
   * @returns {Row} The same, whenever the id is added again.
   */
  add(id) {
    if (!id) return 0;
    if (this.count === this.#ids.length) this.#grow();
    const slot = this.#slotOf(id);
    if (!this.#slots[slot]) {
      this.#ids[this.count] = id;
      this.#slots[slot] = this.count++;
    }
    return this.#slots[slot];
  }

  /** @param {number} id */
  #slotOf(id) {
    const mask = this.#slots.length - 1;
    let slot = id & mask;
    while (this.#slots[slot] && this.#ids[this.#slots[slot]] !== id) slot = (slot + 1) & mask;
    return slot;
  }

  #grow() {
    this.#ids = resized(this.#ids, this.#ids.length * 2);
    this.#slots = new Uint32Array(this.#slots.length * 2);
    for (let row = 1; row < this.count; row++) this.#slots[this.#slotOf(this.#ids[row])] = row;
  }
}
