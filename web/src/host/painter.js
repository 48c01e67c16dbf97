// A painter with no canvas of its own. A frame only brings the particles to the present, and each of the host's
// cameras then draws them.

import { Painter } from "../painter.js";
import { ScreenArea } from "../screen.js";

/** @import { Anchor } from "../../sparkcast.js" */
/** @import { Camera } from "../camera.js" */
/** @import { Moment } from "../client/playhead.js" */
/** @import { Viewer } from "../viewer.js" */

/** It is only measured, for `toWorld` and `toScreen`. */
class HostArea extends ScreenArea {
  fit() {
    return false;
  }
}

export class HostPainter extends Painter {
  /** What places each anchor that follows one of the host's objects. @type {Map<string, () => Anchor | undefined>} */
  followed = new Map();
  /** Those that have drawn since the last frame began. @type {Camera[]} */
  #cameras = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    super(canvas, {});
    this.measure(canvas);
  }

  /** @param {HTMLCanvasElement} canvas */
  measure(canvas) {
    this.area = new HostArea(canvas);
  }

  /** @param {Viewer} viewer @param {Moment} moment */
  paint(viewer, { tick, behind }) {
    for (const [name, locate] of this.followed) {
      const anchor = locate();
      if (anchor) this.anchors.set(name, anchor);
    }
    this.placeAnchors(viewer);
    // The other cameras are still to come. What only they see would else be dropped, and caught up again.
    const cameras = [this.camera, ...this.#cameras.splice(0).slice(1)];
    viewer.advance(tick, behind, cameras.map((camera) => ({ camera })));
  }

  /** Draws with the chosen camera. @param {Viewer} viewer */
  show(viewer) {
    const { camera, light } = this;
    this.#cameras.push(camera);
    viewer.draw(camera, { light });
  }
}
