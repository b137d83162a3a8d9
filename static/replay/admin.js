/** The admin's script. It gives the theme what screen readers and keyboards need, without copying its templates. */

import { enableUpload } from "./upload.js";

const ATTRIBUTES = {
  "#main": { role: "main" },
  "#changelist-filter h3": { "aria-level": "2" },
  ".tabular th:last-child:not([class*='column-'])": { role: "cell" },
  // Every scrolling box is otherwise a region with the same English name.
  ".simplebar-content-wrapper": { role: null, "aria-label": null },
  "a[x-on\\:click]:not([href])": { role: "button", tabindex: "0" },
};

addEventListener("DOMContentLoaded", enableUpload);

addEventListener("load", () => {
  for (const [selector, attributes] of Object.entries(ATTRIBUTES)) {
    for (const element of document.querySelectorAll(selector)) {
      for (const [name, value] of Object.entries(attributes)) {
        if (value === null) element.removeAttribute(name);
        else element.setAttribute(name, value);
      }
    }
  }
});

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target instanceof HTMLElement && target.matches("a[role=button]:not([href])") && ["Enter", " "].includes(key)) {
    event.preventDefault();
    target.click();
  }
});
