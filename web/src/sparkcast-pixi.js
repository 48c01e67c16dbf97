// The public module `sparkcast/pixi`: a scene as a container of Pixi, which is drawn in its turn among the sprites.

import { Container, Matrix, RenderContainer } from "pixi.js";
import { HostScene } from "./host/scene.js";

/** @import { Renderer, WebGLRenderer } from "pixi.js" */
/** @import { HostOptions } from "../webgl2.js" */

/** Particles are drawn up to this many pixels in front of the stage, and as far behind it. */
const STAGE_DEPTH = 1e6;

export class SparkcastContainer extends RenderContainer {
  #scene;

  /** @param {string | URL} url @param {HostOptions} options */
  constructor(url, options = {}) {
    super({ label: "Sparkcast" });
    this.#scene = new HostScene(url, options);
    this.#scene.follow(
      (anchor) => anchor instanceof Container,
      (container) => this.#locate(container),
    );
    this.cast = this.#scene.cast;
  }

  /** @param {Renderer} renderer */
  attachRenderer(renderer) {
    const { gl } = /** @type {WebGLRenderer} */ (renderer);
    if (!(gl instanceof WebGL2RenderingContext)) {
      throw new TypeError('SparkcastContainer needs Pixi on WebGL2: give it `preference: "webgl"`');
    }
    this.#scene.attach(gl);
  }

  /** @param {Renderer} renderer */
  render(renderer) {
    this.attachRenderer(renderer);
    const { projectionMatrix: clip, worldTransformMatrix, worldColor, offset } = renderer.globalUniforms.globalUniformData;
    const { a, b, c, d, tx, ty } = new Matrix().appendFrom(this.groupTransform, worldTransformMatrix);
    if (a * d === b * c) return;
    // An eye's y points up, and the stage's down.
    this.#scene.draw({
      view: [a, -b, 0, 0, c, -d, 0, 0, 0, 0, Math.hypot(a, c), 0, tx - offset.x, offset.y - ty, 0, 1],
      projection: [clip.a, 0, 0, 0, 0, -clip.d, 0, 0, 0, 0, -1 / STAGE_DEPTH, 0, clip.tx, clip.ty, 0, 1],
      depth: "none",
      opacity: (this.groupAlpha * (worldColor >>> 24)) / 255,
    });
  }

  /** @param {import("pixi.js").DestroyOptions} [options] */
  destroy(options) {
    if (this.destroyed) return;
    this.cast.destroy();
    super.destroy(options);
  }

  /** Where a container is in the scene's own axes. One that is destroyed stays where it last was. @param {Container} container */
  #locate(container) {
    if (container.destroyed) return;
    const { a, b, tx, ty } = this.getGlobalTransform().invert().append(container.getGlobalTransform());
    return { position: [tx, ty], rotation: (Math.atan2(b, a) * 180) / Math.PI, scale: Math.hypot(a, b) };
  }
}
