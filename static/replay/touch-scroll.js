/** xterm.js scrolls by wheel only. This moves its lines under a finger, and lets them glide after a flick. */

/** The time in which a glide loses about two thirds of its speed. */
const GLIDE_MS = 325;
/** In pixels a millisecond. */
const SLOWEST_GLIDE = 0.05;
/** A finger that rests this long before it lifts has not flicked. */
const REST_MS = 80;

/**
 * @param {HTMLElement} host Scrolls by itself around a recording that is larger than it.
 * @param {import("@xterm/xterm").Terminal} terminal
 * @returns {() => void} Stops a glide.
 */
export function scrollByTouch(host, terminal) {
  let finger = { x: 0, y: 0, time: 0 };
  let [speed, rest, frame, isOurs] = [0, 0, 0, false];
  const stop = () => cancelAnimationFrame(frame);

  /** @param {number} pixels Positive towards the end. */
  function canScroll(pixels) {
    const { viewportY, baseY } = terminal.buffer.active;
    return pixels > 0 ? viewportY < baseY : viewportY > 0;
  }

  /** @param {number} pixels */
  function scroll(pixels) {
    // Going back, the top of the screen comes before the scrollback.
    const ofHost = Math.min(0, Math.max(pixels, -host.scrollTop));
    host.scrollTop += ofHost;
    pixels -= ofHost;
    const lineHeight = (host.querySelector(".xterm-screen")?.clientHeight ?? 0) / terminal.rows;
    if (!lineHeight) return;
    const lines = Math.trunc((rest + pixels) / lineHeight);
    rest += pixels - lines * lineHeight;
    if (lines) terminal.scrollLines(lines);
  }

  /** @param {number} since */
  function glide(since) {
    if (Math.abs(speed) < SLOWEST_GLIDE || !canScroll(speed)) return;
    frame = requestAnimationFrame((now) => {
      const elapsed = Math.max(0, now - since);
      scroll(speed * elapsed);
      speed *= Math.exp(-elapsed / GLIDE_MS);
      glide(now);
    });
  }

  /** @param {TouchEvent} event */
  const fingerOf = ({ touches, timeStamp }) => ({ x: touches[0].clientX, y: touches[0].clientY, time: timeStamp });

  /** @param {TouchEvent} event */
  function begin(event) {
    stop();
    [finger, speed, rest, isOurs] = [fingerOf(event), 0, 0, false];
  }

  /** @param {TouchEvent} event */
  function move(event) {
    const before = finger;
    finger = fingerOf(event);
    const pixels = before.y - finger.y;
    // A pinch, a sideways swipe and one past either end are the browser's.
    isOurs ||= event.cancelable && Math.abs(pixels) > Math.abs(before.x - finger.x) && canScroll(pixels);
    if (!isOurs || event.touches.length > 1) return;
    if (event.cancelable) event.preventDefault();
    speed = (speed + pixels / Math.max(8, finger.time - before.time)) / 2;
    scroll(pixels);
  }

  host.addEventListener("touchstart", begin, { passive: true });
  host.addEventListener("touchmove", move, { passive: false });
  host.addEventListener("touchend", ({ timeStamp }) => timeStamp - finger.time < REST_MS && glide(timeStamp));
  return stop;
}
