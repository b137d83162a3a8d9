/**
 * An embedded page may be denied storage, and any page may find it full. It then does without.
 * @param {"localStorage" | "sessionStorage"} name
 * @param {(storage: Storage) => void} use
 */
export function withStorage(name, use) {
  try {
    use(window[name]);
  } catch {
    // What would have been stored lasts as long as the page.
  }
}
