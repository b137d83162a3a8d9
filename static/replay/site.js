/** What every page has. It runs before the page is drawn, so that the chosen theme does not flash. */

import { retryFailedAssets } from "./assets.js";
import { copy } from "./clipboard.js";
import { element, onClick } from "./dom.js";
import { enableForms } from "./forms.js";
import { ignoreSecondClicks, sendFormsOnce } from "./once.js";
import { withStorage } from "./storage.js";

const root = document.documentElement;

/** The dashboard and search count the viewer's days, and only the browser knows their zone. */
function tellZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const isTold = () => document.cookie.split("; ").includes(`runreel_zone=${zone}`);
  if (!zone || isTold()) return;
  document.cookie = `runreel_zone=${zone}; path=/admin/; max-age=31536000; samesite=lax`;
  addEventListener("DOMContentLoaded", () => {
    const shown = document.querySelector("[data-zone]")?.getAttribute("data-zone");
    if (shown && shown !== zone && isTold()) location.reload();
  });
}

root.classList.toggle("framed", self !== top);
retryFailedAssets();
enableForms();
sendFormsOnce();
ignoreSecondClicks();
withStorage("localStorage", (storage) => root.style.setProperty("--scheme", storage.getItem("runreel-theme")));
onClick("theme-toggle", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.style.getPropertyValue("--scheme") || system) === "dark" ? "light" : "dark";
  root.style.setProperty("--scheme", theme);
  withStorage("localStorage", (storage) => storage.setItem("runreel-theme", theme));
});
onClick("language", (language) => {
  document.cookie = `django_language=${language}; path=/; max-age=31536000; samesite=lax`;
  location.reload();
});
// A path stands for a link to this server.
onClick("copy", (text, button) => copy(text.startsWith("/") ? location.origin + text : text, button));
onClick("remote", (src, button) => {
  const media = document.createElement(button.dataset.tag ?? "img");
  button.replaceWith(Object.assign(media, { referrerPolicy: "no-referrer", controls: true, alt: "", src }));
});
onClick("copy-from", (selector, button) => copy(element(selector).textContent ?? "", button));
document.addEventListener("change", ({ target }) => {
  const form = target instanceof Element ? target.closest("[data-submit-on-change]") : null;
  if (form instanceof HTMLFormElement) form.requestSubmit();
});
if (location.pathname.startsWith("/admin/")) tellZone();
// Not by an anchor: the admin's theme keeps the page hidden until it has loaded.
addEventListener("load", () =>
  requestAnimationFrame(() => document.querySelector("[data-opens-here]")?.scrollIntoView({ block: "center" })),
);
