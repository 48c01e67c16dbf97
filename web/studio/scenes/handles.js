// A handle on the stage for each emitter, solid or force, to drag or to move with the arrow keys.

import { flipPoint, screenToWorld, worldToScreen } from "../../src/camera.js";
import { h, keyedList } from "../ui/dom.js";
import { arrowOf, followDrag } from "../ui/gestures.js";
import { withdrawFailures } from "../ui/toasts.js";
import { tidyPoint } from "./stage.js";

/** @import { Vector } from '../../src/timeline/types.js' */
/** @import { Stage } from './stage.js' */

/**
 * The list of what the handles move.
 * @typedef {object} Listing
 * @property {string | null} chosen
 * @property {(id: string) => void} choose
 * @property {(id: string) => Promise<void>} remove
 * @property {(item: any) => string} nameOf
 * @property {(item: any) => string} captionOf
 */

const KEY_PIXELS = 8;
/** How long a handle stays where it was put, while the move makes its way to the server and back. */
const HELD_MS = 1500;

export class Handles {
  element = h("div", { class: "handles" });
  axes = { y_down: false };
  onMove = () => {};
  /** Where each handle is, in the world's axes. @type {Map<string, Vector>} */
  #places = new Map();
  /** Until when each is the user's. @type {Map<string, number>} */
  #held = new Map();
  show = keyedList(
    this.element,
    (/** @type {{id: string}} */ it) => `${it.id} ${this.list.captionOf(it)}`,
    (item) => this.#handle(item),
  );

  /** @param {Stage} stage @param {Listing} list @param {"move" | "move_solid" | "move_force"} command */
  constructor(stage, list, command) {
    this.stage = stage;
    this.list = list;
    this.command = command;
  }

  /** Where the user has just put one, if anywhere. @param {string} id */
  heldAt(id) {
    return this.#held.has(id) ? this.#places.get(id) : undefined;
  }

  /** @param {(id: string) => Vector} placeOf In the world's axes. */
  follow(placeOf) {
    const { view, size } = this.stage;
    const old = this.#places;
    this.#places = new Map();
    for (const [id, until] of this.#held) if (until < performance.now()) this.#held.delete(id);
    for (const handle of /** @type {HTMLCollectionOf<HTMLElement>} */ (this.element.children)) {
      const id = handle.dataset.id ?? "";
      const place = (this.#held.has(id) && old.get(id)) || placeOf(id);
      this.#places.set(id, place);
      const [x, y] = worldToScreen(view, size, place) ?? [-1, -1];
      handle.hidden = !this.#held.has(id) && (x < 0 || y < 0 || x > size.width || y > size.height);
      handle.style.translate = `${x}px ${y}px`;
      if (handle.ariaPressed !== String(id === this.list.chosen)) handle.ariaPressed = String(id === this.list.chosen);
    }
  }

  /**
   * Moves one by pixels from a place, in its own plane.
   * @param {HTMLElement} handle @param {Vector} from @param {number[]} by
   */
  #move(handle, from, [right, down]) {
    const { view, size, live } = this.stage;
    const [id, [x, y]] = [handle.dataset.id ?? "", worldToScreen(view, size, from) ?? [0, 0]];
    const place = /** @type {Vector} */ (tidyPoint(screenToWorld(view, size, x + right, y + down, from), view.height));
    this.#places.set(id, place);
    this.#held.set(id, Math.max(this.#held.get(id) ?? 0, performance.now() + HELD_MS));
    handle.style.translate = `${x + right}px ${y + down}px`;
    // A refusal reaches the page's handler for those.
    live.send({ type: this.command, id, position: flipPoint(this.axes, place) }).then(() => withdrawFailures());
    this.onMove();
  }

  /** @param {{id: string}} item */
  #handle(item) {
    const { id } = item;
    /** @param {PointerEvent} down */
    const onpointerdown = (down) => {
      const from = this.#places.get(id);
      if (down.button || !from) return;
      this.list.choose(id);
      this.#held.set(id, Infinity);
      const drag = (/** @type {PointerEvent} */ event) =>
        this.#move(element, from, [event.clientX - down.clientX, event.clientY - down.clientY]);
      followDrag(down, drag, (hasMoved) => this.#held.set(id, hasMoved ? performance.now() + HELD_MS : 0));
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const [arrow, from] = [arrowOf(event), this.#places.get(id)];
      const pixels = KEY_PIXELS * (event.shiftKey ? 5 : 1);
      if ((event.key === "Delete" || event.key === "Backspace") && !event.repeat)
        this.list.remove(id).then(() => this.stage.surface.focus());
      if (!arrow || !from) return;
      event.preventDefault();
      this.#move(element, from, [arrow[0] * pixels, -arrow[1] * pixels]);
    };
    const attributes = {
      type: "button",
      class: "handle",
      "data-id": id,
      "aria-label": `Move ${this.list.nameOf(item)}`,
    };
    const onclick = () => this.list.choose(id);
    const element = h(
      "button",
      { ...attributes, onpointerdown, onkeydown, onclick },
      h("span", {}, this.list.captionOf(item)),
    );
    return { element, update() {} };
  }
}
