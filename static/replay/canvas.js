/** Pan and zoom for the canvas panel. The view lives on the panel's box, so it outlasts each redraw. */

import { element, onClick } from "./dom.js";

export function enableCanvasGestures() {
  const panel = element("#panel");
  let view = { x: 0, y: 0, zoom: 1 };

  /** @param {typeof view} next */
  function move(next) {
    view = next;
    panel.style.setProperty("--view", `translate(${view.x}px, ${view.y}px) scale(${view.zoom})`);
  }

  /** @param {number} factor */
  function zoomBy(factor) {
    const zoom = Math.min(Math.max(view.zoom * factor, 0.2), 20);
    move({ x: (view.x * zoom) / view.zoom, y: (view.y * zoom) / view.zoom, zoom });
  }

  /** @param {Event} event */
  const isOnCanvas = ({ target }) => target instanceof Element && target.closest("[data-canvas]");

  onClick("zoom-by", (factor) => (Number(factor) ? zoomBy(Number(factor)) : move({ x: 0, y: 0, zoom: 1 })));
  panel.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && isOnCanvas(event))
      move({ ...view, x: view.x + event.movementX, y: view.y + event.movementY });
  });
  panel.addEventListener(
    "wheel",
    (event) => {
      if (!isOnCanvas(event)) return;
      event.preventDefault();
      zoomBy(Math.exp(-event.deltaY / 500));
    },
    { passive: false },
  );
}
