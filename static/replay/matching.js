/** Matching text as a reader sees it: the rule of `runreel/schema/matching.py`, for where there is no server. */

/** @type {[RegExp, string][]} */
const LOOK_ALIKES = [
  [/[‘’‚‛′ʼ]/, "'"],
  [/[“”„‟″]/, '"'],
  [/[‐‑‒–—−]/, "-"],
  [/[İı]/, "i"],
  [/\p{Cf}|[\ufe00-\ufe0f]/u, ""],
];

/** @param {string} character */
function foldCharacter(character) {
  if (character <= "\x7f" || /[\uac00-\ud7a3]/.test(character)) return character.toLowerCase();
  const alike = LOOK_ALIKES.find(([pattern]) => pattern.test(character));
  // There is no case folding in JavaScript. Going through capitals, one letter at a time, comes to the same.
  const caseless = (letter = "") => letter.toLowerCase().toUpperCase().toLowerCase();
  return alike
    ? alike[1]
    : [...character.normalize("NFKD")]
        .flatMap((each) => [...each.toLowerCase().toUpperCase()])
        .map(caseless)
        .join("")
        .normalize("NFKD");
}

/**
 * @param {string} text
 * @returns {{folded: string, origins: [number, number][]}} For each unit of `folded`, the range that it came from.
 */
function foldTracing(text) {
  let [folded, at, isAfterSpace] = ["", 0, false];
  /** @type {[number, number][]} */
  const origins = [];
  for (const character of text) {
    for (const unit of foldCharacter(character).split("")) {
      const isSpace = /\s/.test(unit);
      if (!(isSpace && isAfterSpace)) {
        folded += isSpace ? " " : unit;
        origins.push([at, at + character.length]);
      }
      isAfterSpace = isSpace;
    }
    at += character.length;
  }
  return { folded, origins };
}

/** @param {string} text */
export const fold = (text) => foldTracing(text).folded;

/**
 * Where in `text` a folded phrase is.
 * @param {string} phrase
 * @param {string} text
 * @returns {Generator<[number, number]>}
 */
export function* placesOf(phrase, text) {
  const { folded, origins } = foldTracing(text);
  for (let at = folded.indexOf(phrase); phrase && at >= 0; at = folded.indexOf(phrase, at + phrase.length)) {
    yield [origins[at][0], origins[at + phrase.length - 1][1]];
  }
}
