// Turns a viewer's particles into a canvas's picture: which camera, where the anchors are, and when to draw.

import { flipPoint, sceneCamera, screenToWorld, worldToScreen } from "./camera.js";
import { Framer } from "./framer.js";
import { ScreenArea } from "./screen.js";

/** @import { Anchor, Options } from "../sparkcast.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Moment } from "./client/playhead.js" */
/** @import { Light, SceneCamera } from "./timeline/types.js" */
/** @import { Viewer } from "./viewer.js" */

export class Painter {
  /** @type {Viewer | undefined} */
  viewer;
  /** In place of the scene's. @type {SceneCamera | Camera | null} */
  chosen = null;
  /** In place of those parts of the scene's. @type {Partial<Light> | undefined} */
  light;
  /** Whether the picture lacks something that even a paused one should have. */
  isStale = true;
  /** Elements stay, and the rest are passed on at the next frame. @type {Map<string, Anchor | Element | null>} */
  anchors = new Map();
  #framer = new Framer();
  #transparent;
  #isBlank = false;

  /** @param {HTMLCanvasElement} canvas @param {Options} options */
  constructor(canvas, { tile, transparent }) {
    this.area = new ScreenArea(canvas, tile);
    this.#transparent = transparent;
  }

  /** @returns {Camera} */
  get camera() {
    return this.#fixedCamera() ?? this.#framer.camera;
  }

  /** A camera that chased particles on an element would chase itself, and a wall's screens would disagree. */
  get isFraming() {
    return !this.#fixedCamera() && !this.anchors.size && !this.area.tile;
  }

  /** @param {number} clientX @param {number} clientY */
  toWorld(clientX, clientY) {
    this.area.measure();
    const [x, y] = this.area.fromClient(clientX, clientY);
    return flipPoint(this.#stage(), screenToWorld(this.camera, this.area.size, x, y));
  }

  /** @param {ArrayLike<number>} position */
  toScreen(position) {
    this.area.measure();
    const point = worldToScreen(this.camera, this.area.size, flipPoint(this.#stage(), position));
    return point && this.area.toClient(point);
  }

  /** @param {Viewer} viewer @param {Moment} moment @param {number} now In seconds. */
  paint(viewer, { tick, behind }, now) {
    const { size, tile } = this.area;
    // A browser paces only the frames that draw, so others would pile up on a slow GPU.
    if (this.isFraming && this.#framer.isTakingFirstLook) return;
    this.placeAnchors(viewer);
    // Framing has to find what is out of view.
    viewer.advance(tick, behind, this.isFraming ? undefined : [{ camera: this.camera, tile }]);
    const isEmpty = !viewer.timeline.emitters.size;
    if (this.isFraming) {
      // Settling has the picture's shaders compiled beside the survey's.
      this.#framer.survey(
        async () => (isEmpty ? null : (await Promise.all([viewer.bounds(), viewer.settle()]))[0]),
        now,
      );
      this.#framer.steer(size, now);
      if (this.#framer.isTakingFirstLook) return;
    }
    // An idle layer over a page should cost no battery.
    if (!(isEmpty && this.#isBlank && this.#transparent))
      viewer.draw(this.camera, { tile, transparent: this.#transparent, light: this.light });
    this.#isBlank = isEmpty && !viewer.isCatchingUp;
    this.isStale = viewer.isCatchingUp;
  }

  #stage() {
    return this.viewer?.timeline.stage ?? { camera: null, y_down: false };
  }

  /** @returns {Camera | null} */
  #fixedCamera() {
    const { camera, y_down } = this.#stage();
    /** @type {SceneCamera | Camera | null} */
    const chosen = this.chosen ?? camera;
    if (chosen && "type" in chosen) return sceneCamera({ camera: chosen, y_down }, this.area.size);
    if (!y_down || !chosen || "center" in chosen) return chosen;
    // A host's matrices are in the API's axes.
    return { ...chosen, view: Array.from(chosen.view, (part, at) => (at >> 2 === 1 ? -part : part)) };
  }

  /** @param {Viewer} viewer */
  placeAnchors(viewer) {
    for (const [name, anchor] of this.anchors) {
      if (anchor && "getBoundingClientRect" in anchor) {
        const { x, y, width, height } = anchor.getBoundingClientRect();
        // One that is hidden or has been removed stays where it last was.
        if (x || y || width || height)
          viewer.setAnchor(name, { position: this.toWorld(x + width / 2, y + height / 2) });
        continue;
      }
      if (anchor) viewer.setAnchor(name, anchor);
      else viewer.removeAnchor(name);
      this.anchors.delete(name);
    }
  }
}
