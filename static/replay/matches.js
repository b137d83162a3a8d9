/** Finds a phrase in what is drawn, and brings it into view. */

import { placesOf } from "./matching.js";
import { countWhile } from "./recording.js";

/** Text that is never seen, and the buttons' own words. */
const NOT_RECORDED = "script, style, .visually-hidden, .step-actions, .xterm-helpers, .cut";

/**
 * A match may run across elements, as it does in highlighted code.
 * @param {string} phrase Folded.
 * @param {Element} root
 */
export function rangesOf(phrase, root) {
  /** @type {{node: Node, start: number}[]} */
  const parts = [];
  let text = "";
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT, (node) =>
    node instanceof Element && node.matches(NOT_RECORDED) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT,
  );
  for (let node; (node = walker.nextNode());) {
    if (node instanceof Text) parts.push({ node, start: text.length });
    text += node.nodeValue ?? (/^(DIV|P|PRE|LI|SUMMARY)$/.test(node.nodeName) ? "\n" : "");
  }
  /** @param {number} at */
  const partAt = (at) => parts[Math.max(0, countWhile(parts, (part) => part.start <= at) - 1)];
  return [...(parts.length ? placesOf(phrase, text) : [])].map(([from, to]) => {
    const [first, last] = [partAt(from), partAt(to - 1)];
    /** @type {(part: typeof first, at: number) => number} */
    const offset = ({ node, start }, at) => Math.min(Math.max(0, at - start), node.nodeValue?.length ?? 0);
    const [startOffset, endOffset] = [offset(first, from), offset(last, to)];
    return new StaticRange({ startContainer: first.node, startOffset, endContainer: last.node, endOffset });
  });
}

/**
 * Open whatever hides the first match, and scroll to it.
 * @param {string} phrase Folded.
 * @param {Element | null} root
 * @returns {boolean} Whether there is one.
 */
export function revealIn(phrase, root) {
  const ranges = root ? rangesOf(phrase, root) : [];
  // A folded section's heading only quotes its start.
  const found = ranges.find((each) => !each.startContainer.parentElement?.closest("summary")) ?? ranges[0];
  if (!found) return false;
  /** @type {HTMLElement[]} */
  const around = [];
  for (let box = found.startContainer.parentElement; box && box.id !== "stage"; box = box.parentElement) {
    around.push(box);
    unfold(box);
  }
  const range = new Range();
  range.setStart(found.startContainer, found.startOffset);
  range.setEnd(found.endContainer, found.endOffset);
  for (const box of around.filter((each) => /auto|scroll/.test(getComputedStyle(each).overflow))) {
    const [match, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (match.top < frame.top || match.bottom > frame.bottom) box.scrollTop += match.top - frame.top - frame.height / 3;
    if (match.left < frame.left || match.right > frame.right) box.scrollLeft += match.left - frame.left - 24;
  }
  return true;
}

/** @param {HTMLElement} box */
function unfold(box) {
  if (box instanceof HTMLDetailsElement) box.open = true;
  const { view } = box.dataset;
  const control = view
    ? box.parentElement?.querySelector(`input[value="${view}"]`)
    : box.matches(".clamped") && box.querySelector("input");
  if (control instanceof HTMLInputElement) control.checked = true;
}
