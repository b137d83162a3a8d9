/**
 * A list of which only a stretch is in the DOM. The stretch slides as the reader nears either end.
 * Items keep their natural size, so nothing is estimated and nothing jumps.
 * @template T
 */
export class WindowedList {
  start = 0;
  end = 0;
  /** @type {Map<T, HTMLElement>} */
  #elements = new Map();
  /** @type {HTMLElement[]} */
  #spaces = [];
  #options;
  #count = 0;

  /**
   * @param {{box: HTMLElement, size: number, isHorizontal?: boolean, create: (item: T) => HTMLElement,
   *   onSlide: () => void}} options
   */
  constructor(options) {
    this.#options = options;
    options.box.addEventListener("scroll", () => this.#slide(), { passive: true });
  }

  /**
   * Choose the stretch: around `focus` if there is one, otherwise where the reader has scrolled to.
   * @param {number} count
   * @param {number} [focus]
   */
  frame(count, focus) {
    const { size } = this.#options;
    this.#count = count;
    if (focus !== undefined) {
      const isNear = focus >= this.start && focus < this.end + size / 2;
      this.end = isNear ? Math.max(this.end, focus + size / 2) : focus + size / 2;
      if (!isNear) this.start = Math.min(this.end, count) - size;
    }
    this.end = Math.min(count, Math.max(this.end, size));
    this.start = Math.max(0, this.end - size * 3, Math.min(this.start, this.end - size));
  }

  /**
   * Put these items in the DOM, keeping what the reader is looking at where it is.
   * @param {T[]} items
   * @param {(element: HTMLElement, item: T, index: number) => void} update
   */
  show(items, update) {
    const { box, create, isHorizontal } = this.#options;
    const [offset, scroll] = isHorizontal
      ? /** @type {const} */ (["offsetLeft", "scrollLeft"])
      : /** @type {const} */ (["offsetTop", "scrollTop"]);
    const anchor = items.map((item) => this.#elements.get(item)).find((each) => each && each[offset] >= box[scroll]);
    const distance = anchor ? anchor[offset] - box[scroll] : 0;
    const kept = new Map(items.map((item) => [item, this.#elements.get(item) ?? create(item)]));
    for (const [item, old] of this.#elements) if (!kept.has(item)) old.remove();
    for (const space of this.#spaces.splice(0)) space.remove();
    this.#elements = kept;
    [...kept].forEach(([item, each], index) => {
      update(each, item, index);
      if (box.children[index] !== each) box.insertBefore(each, box.children[index] ?? null);
    });
    if (anchor && anchor[offset] - box[scroll] !== distance) box[scroll] = anchor[offset] - distance;
    // On a large screen the stretch may not fill its box, which could then never be scrolled.
    if (box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth) this.#slide();
  }

  /** Empty the items, but keep their sizes, and so the reader's place, until they are shown again. */
  blank() {
    const sizes = [...this.#elements.values()].map((each) => ({ each, size: each.getBoundingClientRect() }));
    for (const { each, size } of sizes) {
      const space = document.createElement("div");
      space.style.cssText = `flex: none; width: ${size.width}px; height: ${size.height}px`;
      each.replaceWith(space);
      this.#spaces.push(space);
    }
    this.#elements.clear();
  }

  /** @param {T} item */
  elementOf(item) {
    return this.#elements.get(item);
  }

  #slide() {
    const { box, size, isHorizontal, onSlide } = this.#options;
    const before = isHorizontal ? box.scrollLeft : box.scrollTop;
    const after = (isHorizontal ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight) - before;
    if (this.#elements.size !== this.end - this.start || !box.clientHeight) return;
    if (before < 200 && this.start > 0) {
      this.start = Math.max(0, this.start - size);
      this.end = Math.min(this.end, this.start + size * 3);
    } else if (after < 200 && this.end < this.#count) {
      this.end += size;
    } else return;
    onSlide();
  }
}
