// Turns a mouse, a pen and fingers into taps, drags and pinches. Places are `[clientX, clientY]`.

/**
 * @typedef {object} Gestures
 * @property {(at: number[]) => void} tap
 * @property {(at: number[], button: number) => (to: number[], from: number[]) => void} drag Gives what follows it.
 * @property {(from: number[], to: number[], zoom: number) => void} pinch What was at `from` goes to `to`, and the
 *   view's height is multiplied.
 */

/** A press that moves fewer pixels than this is a tap. */
const TAP_SLOP = 6;
/** How much one notch of the wheel zooms. */
const NOTCH_ZOOM = 1.15;
const PIXELS_PER_NOTCH = 100;

/** @param {HTMLElement} surface @param {Gestures} gestures */
export function watchGestures(surface, { tap, drag, pinch }) {
  /** Where each pointer that is down was last acted on. @type {Map<number, number[]>} */
  const pointers = new Map();
  /** @type {ReturnType<Gestures["drag"]> | undefined} */
  let follow;
  let button = 0;
  let wasPinched = false;

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    [follow, button, wasPinched] = [undefined, event.button, pointers.size > 1];
  });
  surface.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    const [from, to] = [pointers.get(pointerId), [clientX, clientY]];
    if (!from || (!follow && !wasPinched && distanceBetween(from, to) < TAP_SLOP)) return;
    pointers.set(pointerId, to);
    const other = [...pointers.values()].find((at) => at !== to);
    if (other) {
      const middle = (/** @type {number[]} */ at) => at.map((part, axis) => (part + other[axis]) / 2);
      pinch(middle(from), middle(to), (distanceBetween(from, other) || 1) / (distanceBetween(to, other) || 1));
    } else if (!wasPinched) (follow ??= drag(from, button))(to, from);
  });
  surface.addEventListener("pointerup", ({ pointerId, clientX, clientY }) => {
    if (pointers.delete(pointerId) && !follow && !wasPinched && button === 0) tap([clientX, clientY]);
  });
  surface.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  surface.addEventListener("contextmenu", (event) => event.preventDefault());
  surface.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = [event.clientX, event.clientY];
    pinch(at, at, NOTCH_ZOOM ** (event.deltaMode ? Math.sign(event.deltaY) : event.deltaY / PIXELS_PER_NOTCH));
  });
}

/** @param {ArrayLike<number>} a @param {number[]} b */
export function distanceBetween(a, b) {
  return Math.hypot(...b.map((part, axis) => part - a[axis]));
}
