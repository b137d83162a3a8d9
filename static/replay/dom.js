/**
 * An element that the page's template always has.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T}
 */
export function element(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return /** @type {T} */ (found);
}

/**
 * Handle clicks on any element with a `data-` attribute, now or later in the page.
 * @param {string} name
 * @param {(value: string, target: HTMLElement) => unknown} handler
 */
export function onClick(name, handler) {
  document.addEventListener("click", (event) => {
    const target = event.target instanceof Element ? event.target.closest(`[data-${name}]`) : null;
    if (target instanceof HTMLElement) handler(target.getAttribute(`data-${name}`) ?? "", target);
  });
}

/**
 * The words that stand for a rendered row in the step list and on the scrubber.
 * @param {string} html
 */
export function labelOf(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const label = (template.content.querySelector("[data-label]")?.textContent ?? "").replace(/\s+/g, " ").trim();
  return label.length > 120 ? `${label.slice(0, 119)}…` : label;
}

/** @param {number} ms */
export function clockTime(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  const [minutes, rest] = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) => String(part).padStart(2, "0"));
  return `${seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : ""}${minutes}:${rest}`;
}
