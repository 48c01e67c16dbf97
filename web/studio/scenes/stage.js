// A scene's live picture. A click places what is chosen, and a drag moves the view, which is this page's alone.

import { framingCamera, orbitCamera, perspectiveCamera, screenToWorld } from "../../src/camera.js";
import { LiveScene } from "../../src/live.js";
import { linkRefusal } from "../../view/refusals.js";
import { reloadWhenSafe } from "../reload.js";
import { currentToken } from "../session.js";
import { iconButton, relabel, repeatable } from "../ui/buttons.js";
import { h, setText } from "../ui/dom.js";
import { arrowOf, followDrag, keyZoom, RADIANS_PER_PIXEL, wheelZoom } from "../ui/gestures.js";

/** @import { Bounds, OrbitCamera } from '../../src/camera.js' */
/** @import { Vector } from '../../src/timeline/types.js' */

/** Room for a few of the gallery's effects. */
const FIRST_HEIGHT = 14;
const KEY_PIXELS = 24;
const OUTDATED = "The server has another version. This page reloads as soon as that loses nothing.";

/** Drops digits far smaller than a pixel. @param {number[]} point @param {number} height The view's. */
export function tidyPoint(point, height) {
  const digits = Math.min(Math.max(Math.ceil(3 - Math.log10(height)), 0), 9);
  return point.map((part) => Number(part.toFixed(digits)) + 0);
}

export class Stage {
  canvas = h("canvas");
  /** @type {(position: number[]) => void} */
  onPlace = () => {};
  #note = h("p", { class: "stage-note", role: "status" });
  /** The scene's camera as JSON, to notice a change. @type {string | undefined} */
  #sceneCamera;
  /** @type {OrbitCamera | null} */
  #own = null;
  #places = "";
  #isOutdated = false;
  /** Whether the last press ended where it began. */
  #isTap = false;

  /** @param {string} name @param {AbortSignal} signal */
  constructor(name, signal) {
    const label = "Stage. Enter places what is chosen at its middle, arrows move the view, and plus and minus zoom.";
    this.surface = h(
      "div",
      { class: "surface placing", role: "application", tabindex: 0, "aria-label": label },
      this.canvas,
    );
    this.surface.addEventListener("pointerdown", (event) => this.#press(event));
    // Only a click knows whether it is the second of two.
    this.surface.addEventListener("click", ({ detail, clientX, clientY }) => {
      if (this.#isTap && detail < 2) this.#place(clientX, clientY);
    });
    this.surface.addEventListener("keydown", (event) => this.#key(event));
    this.surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(wheelZoom(event));
    });
    const address = new URL(`/view/${name}`, location.origin);
    this.live = new LiveScene(address, { canvas: this.canvas, name: "studio", token: currentToken() ?? undefined });
    signal.addEventListener("abort", () => this.live.destroy());
    this.live.on("status", ({ state, reason = "", outdated }) => {
      if (outdated && !this.#isOutdated) reloadWhenSafe(signal);
      this.#isOutdated ||= !!outdated;
      const refused = currentToken() ? `Your token does not open this scene. ${linkRefusal(reason)}` : "Sign in to see this scene";
      const texts = { failed: `No picture: ${reason}`, lost: "Reconnecting…", refused };
      setText(this.#note, outdated ? OUTDATED : (texts[/** @type {'lost'} */ (state)] ?? ""));
    });
    const zooms = [
      iconButton("minus", "Zoom out", () => this.#zoom(1.25)),
      iconButton("plus", "Zoom in", () => this.#zoom(0.8)),
    ];
    const tools = h(
      "div",
      { class: "stage-tools" },
      this.#motionButton(),
      zooms.map(repeatable),
      iconButton("frame", "Frame it", () => this.frame()),
    );
    this.element = h("div", { class: "stage" }, this.surface, this.#note, tools);
  }

  get view() {
    return /** @type {OrbitCamera} */ (this.live.camera);
  }

  get size() {
    return { width: this.canvas.clientWidth || 16, height: this.canvas.clientHeight || 9 };
  }

  /**
   * Looks through the scene's camera when that changes. Without one the view stays put, since one that
   * followed the particles would move under the pointer.
   * @param {unknown} camera @param {Vector[]} places Of the emitters, solids and forces, in the world's axes.
   */
  follow(camera, places) {
    const old = this.#sceneCamera;
    this.#sceneCamera = JSON.stringify(camera);
    if (old === this.#sceneCamera) return this.#redrawFor(JSON.stringify(places));
    if (camera) return this.#steer(null);
    if (old) return this.#steer(this.view);
    const { center, height } = framingCamera(boundsOf(places), this.size);
    this.#steer(perspectiveCamera([center[0], center[1] + 2, 0], Math.max(height + 8, FIRST_HEIGHT)));
  }

  /** A stilled picture stays as it is until one of those comes, goes or moves. @param {string} places */
  #redrawFor(places) {
    if (this.live.paused && places !== this.#places) this.live.steer(this.#own);
    this.#places = places;
  }

  /** Goes back to the scene's camera, or else frames what is there. */
  async frame() {
    if (this.#sceneCamera !== "null") return this.#steer(null);
    const { center, height } = framingCamera((await this.live.viewer?.bounds()) ?? null, this.size);
    this.#steer(perspectiveCamera([center[0], center[1], 0], height * 1.2));
  }

  /** @param {OrbitCamera | null} camera */
  #steer(camera) {
    this.live.steer((this.#own = camera));
  }

  /** @param {number} factor */
  #zoom(factor) {
    const height = this.view.height * factor;
    if (height > 1e-3 && height < 1e7) this.#steer({ ...this.view, height });
  }

  /** Slides the picture by pixels. @param {number} right @param {number} down */
  #slide(right, down) {
    const { view, size } = this;
    this.#steer({ ...view, center: screenToWorld(view, size, size.width / 2 - right, size.height / 2 - down) });
  }

  /** @param {number} clientX @param {number} clientY */
  #place(clientX, clientY) {
    this.onPlace(tidyPoint(this.live.toWorld(clientX, clientY), this.view.height));
  }

  /** @param {PointerEvent} down */
  #press(down) {
    this.#isTap = false;
    if (down.button || !down.isPrimary) return;
    let last = down;
    /** @param {PointerEvent} event */
    const drag = (event) => {
      const [right, below] = [event.clientX - last.clientX, event.clientY - last.clientY];
      last = event;
      if (event.shiftKey) this.#steer(orbitCamera(this.view, -right * RADIANS_PER_PIXEL, below * RADIANS_PER_PIXEL));
      else this.#slide(right, below);
    };
    followDrag(down, drag, (hasMoved) => (this.#isTap = !hasMoved));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey) return;
    const [arrow, zoom] = [arrowOf(event), keyZoom(event)];
    const box = this.canvas.getBoundingClientRect();
    if (arrow && event.shiftKey) this.#steer(orbitCamera(this.view, arrow[0] / 8, arrow[1] / 8));
    else if (arrow) this.#slide(-arrow[0] * KEY_PIXELS, arrow[1] * KEY_PIXELS);
    else if (zoom) this.#zoom(zoom);
    else if (event.key === "Enter" && !event.repeat) this.#place(box.left + box.width / 2, box.top + box.height / 2);
    else return;
    event.preventDefault();
  }

  #motionButton() {
    const show = () =>
      relabel(toggle, this.live.paused ? "play" : "pause", this.live.paused ? "Move the picture" : "Still the picture");
    const toggle = iconButton("pause", "", () => {
      this.live.paused = !this.live.paused;
      show();
    });
    show();
    return toggle;
  }
}

/** @param {Vector[]} points @returns {Bounds} */
function boundsOf(points) {
  const ends = (/** @type {typeof Math.min} */ pick) =>
    [0, 1, 2].map((axis) => (points.length ? pick(...points.map((it) => it[axis])) : 0));
  return /** @type {Bounds} */ ({ low: ends(Math.min), high: ends(Math.max) });
}
