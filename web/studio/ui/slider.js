// A track with a thumb for each of its range inputs.
//
// The inputs take the keys, and the track takes the pointer: a browser's own slider jumps to a finger before it knows
// whether that finger will scroll.

import { h } from "./dom.js";
import { followControlDrag, scrollsByDragging } from "./gestures.js";

/** @param {HTMLInputElement[]} inputs From low to high, on one scale. @param {string} [look] A class. */
export function slider(inputs, look = "") {
  const track = h("div", { class: `slider ${look}`, onpointerdown, onclick, onmousedown }, inputs);
  let isTap = false;

  /** The scale as it lies on the screen. */
  function measure() {
    const { left, width } = track.getBoundingClientRect();
    const thumb = parseFloat(getComputedStyle(track).getPropertyValue("--thumb"));
    const [start, min] = [left + thumb / 2, Number(inputs[0].min)];
    const perPixel = (Number(inputs[0].max) - min) / (width - thumb);
    const places = inputs.map((input) => start + (input.valueAsNumber - min) / perPixel);
    return { thumb, places, valueAt: (/** @type {number} */ x) => min + (x - start) * perPixel };
  }

  /**
   * Takes the nearest thumb, which does not jump if it was hit.
   * @param {number} x @param {number} toward Where the pointer is going, which chooses between thumbs that coincide.
   */
  function grab(x, toward) {
    const { thumb, places, valueAt } = measure();
    const distances = places.map((place) => Math.abs(place - x));
    const least = Math.min(...distances);
    const isHit = least <= thumb / 2;
    const goesUp = toward > (isHit ? x : places[0]);
    const index = Math.max(goesUp ? distances.lastIndexOf(least) : distances.indexOf(least), 0);
    const [input, offset] = [inputs[index], isHit ? places[index] - x : 0];
    input.focus({ preventScroll: true });
    return {
      /** @param {number} to */
      move(to) {
        if (isHit && to === x && toward === x) return;
        const old = input.value;
        input.value = String(valueAt(to + offset));
        if (input.value !== old) input.dispatchEvent(new Event("input", { bubbles: true }));
      },
      release: () => input.dispatchEvent(new Event("change", { bubbles: true })),
    };
  }

  /** @param {PointerEvent} down */
  function onpointerdown(down) {
    if (down.button) return;
    const x = down.clientX;
    /** @type {ReturnType<typeof grab> | undefined} */
    let held;
    isTap = scrollsByDragging(down);
    if (!isTap) grab(x, x).move(x);
    const drag = (/** @type {PointerEvent} */ { clientX }) => (held ??= grab(x, clientX)).move(clientX);
    followControlDrag(down, drag, (hasMoved) => {
      if (hasMoved || !isTap) (held ?? grab(x, x)).release();
      isTap &&= !hasMoved;
    });
  }

  /** A browser sends no click for a touch that scrolls, or that stops a scroll. @param {MouseEvent} event */
  function onclick({ clientX: x, target }) {
    if (!isTap || target !== track) return;
    const held = grab(x, x);
    held.move(x);
    held.release();
  }

  /** It would take the focus from the input, and select text. @param {MouseEvent} event */
  function onmousedown(event) {
    event.preventDefault();
  }

  return track;
}
