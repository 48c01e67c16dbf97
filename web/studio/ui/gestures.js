// What a drag, a key or the wheel asks for.

/** How far a drag turns a view. */
export const RADIANS_PER_PIXEL = 0.008;
/** A finger must go this many pixels to show its direction. By then a browser has begun any scroll. */
const SWIPE_PIXELS = 16;

/**
 * Follows a pointer from where it went down until it is lifted.
 * @param {PointerEvent} down
 * @param {(event: PointerEvent) => void} move Called once it has gone a few pixels.
 * @param {(hasMoved: boolean, event: PointerEvent) => void} [end]
 */
export function followDrag(down, move, end) {
  const dragging = new AbortController();
  let hasMoved = false;
  /** @param {PointerEvent} event */
  function follow(event) {
    if (event.pointerId !== down.pointerId) return;
    if (event.type !== "pointermove") {
      dragging.abort();
      end?.(hasMoved, event);
    } else if ((hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3)) {
      move(event);
    }
  }
  for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointercancel"])) {
    addEventListener(type, follow, { signal: dragging.signal });
  }
}

/** @param {PointerEvent} event */
export function scrollsByDragging(event) {
  return event.pointerType !== "mouse";
}

/**
 * Likewise on a control that has `touch-action: pan-y`. A finger drags it only by setting out sideways, and may then go
 * any way.
 * @type {typeof followDrag}
 */
export function followControlDrag(down, move, end) {
  if (!scrollsByDragging(down)) return followDrag(down, move, end);
  /** @type {boolean | undefined} */
  let isSideways;
  /** @param {PointerEvent} event */
  function follow(event) {
    const [across, along] = [Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY)];
    if (Math.max(across, along) >= SWIPE_PIXELS) isSideways ??= across > along;
    if (isSideways) move(event);
  }
  followDrag(down, follow, (_, event) => end?.(!!isSideways, event));
}

/** Right and up, for an arrow key. @param {KeyboardEvent} event @returns {[number, number] | undefined} */
export function arrowOf(event) {
  /** @type {Record<string, [number, number]>} */
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  return event.altKey || event.ctrlKey || event.metaKey ? undefined : arrows[event.key];
}

/** What a key multiplies a view's height by, if it zooms. @param {KeyboardEvent} event */
export function keyZoom(event) {
  return { "+": 0.8, "=": 0.8, "-": 1.25 }[event.key];
}

/** Likewise for the wheel. @param {WheelEvent} event */
export function wheelZoom(event) {
  return 1.1 ** Math.max(-1, Math.min(event.deltaY / 50, 1));
}
