/** Keeps a member's scores and thumbs as they are on the server. */

import { keepTrying, read } from "./requests.js";

let wanted = "";

/** @param {string} stamp Changes on the server whenever the scores do. */
export async function showScores(stamp) {
  const shown = document.getElementById("scores");
  if (!shown || stamp === (wanted || shown.dataset.stamp)) return;
  wanted = stamp;
  // A press in the meantime replaces these buttons, so this older answer cannot undo it.
  const thumbs = document.querySelectorAll(".thumbs button");
  const reply = await keepTrying(
    () => read(shown.dataset.source ?? ""),
    () => wanted === stamp,
  );
  const fresh = new DOMParser().parseFromString(reply?.ok ? reply.text : "", "text/html");
  const scores = fresh.getElementById("scores");
  if (!scores || wanted !== stamp) return;
  shown.replaceChildren(...scores.childNodes);
  shown.hidden = scores.hidden;
  fresh.querySelectorAll(".thumbs button").forEach((button, at) => {
    for (const name of ["value", "aria-pressed"]) thumbs[at]?.setAttribute(name, button.getAttribute(name) ?? "");
  });
}
