// A scene in a host's WebGL2 context. It connects at once, and gets its GPU when the host first draws.

import { BACKENDS, tryDevice } from "../gpu/backends.js";
import { publicFace } from "../face.js";
import { LiveScene } from "../live.js";
import { demand, demandKnownKeys } from "../options.js";
import { Viewer } from "../viewer.js";
import { currentTarget, openHostDevice } from "./device.js";
import { HostPainter } from "./painter.js";
import { hostCamera, HostRenderer } from "./renderer.js";

/** @import { Anchor } from "../../sparkcast.js" */
/** @import { HostOptions } from "../../webgl2.js" */
/** @import { HostDevice } from "./device.js" */
/** @import { FullPicture } from "./renderer.js" */
/** @import { Shading } from "./shading.js" */

const HOST_OPTIONS = ["token", "name", "paused", "allParticles", "offset"];

export class HostScene {
  #live;
  #painter;
  #viewer;
  /** @type {WebGL2RenderingContext | undefined} */
  #gl;
  /** @type {HostDevice | undefined} */
  #device;
  /** @type {(open: () => Promise<HostDevice>) => void} */
  #onAttach = () => {};
  #isInFrame = false;
  #hasAdvanced = false;
  /** The host's object that each anchor follows. @type {Map<string, unknown>} */
  #objects = new Map();

  /** @param {string | URL} url @param {HostOptions} options */
  constructor(url, options) {
    demand(typeof options === "object" && options, "an object of options");
    demandKnownKeys(options, HOST_OPTIONS, "an option");
    /** @type {Promise<() => Promise<HostDevice>>} */
    const attached = new Promise((resolve) => (this.#onAttach = resolve));
    const open = async () => {
      this.#device = await (await attached)();
      // By then the viewer has it.
      setTimeout(() => this.#live.supply());
      return this.#device;
    };
    // The viewer asks its canvas only for a size.
    const size = /** @type {HTMLCanvasElement} */ ({ width: 1, height: 1 });
    this.#viewer = new Viewer(size, { backend: "webgl2", hasPassed: true, problems: [] }, false, open);
    Object.assign(this.#viewer, { Renderer: HostRenderer, awaitsHost: true });
    const canvas = document.createElement("canvas");
    this.#painter = Object.assign(new HostPainter(canvas), { viewer: this.#viewer });
    this.#live = new LiveScene(url, { ...options, canvas, loop: false }, this.#painter);
    this.cast = publicFace(this.#live);
    this.cast.on("frame", () => (this.#hasAdvanced = true));
  }

  /** Gives it its context, which it keeps. @param {WebGL2RenderingContext} gl @param {() => Shading} shadingOf */
  attach(gl, shadingOf = () => ({})) {
    if (this.#gl && gl !== this.#gl) throw new Error("Sparkcast draws with one renderer: make another object for this one");
    if (this.#gl) return;
    this.#gl = gl;
    this.#viewer.awaitsHost = false;
    this.#painter.measure(/** @type {HTMLCanvasElement} */ (gl.canvas));
    const shading = shadingOf();
    const open = () => openHostDevice(gl, shading);
    if (this.cast.status.state === "closed") return;
    tryDevice(BACKENDS.webgl2.label, open).then(({ gpu, problem }) => {
      // A context that was lost meanwhile has no fault, and the viewer waits for it.
      if (gpu && problem) {
        this.#viewer.hasPassedSelfTest = false;
        this.#viewer.distrust("computes wrongly");
      }
      gpu?.destroy();
      this.#onAttach(open);
    });
  }

  /**
   * Has `cast.setAnchor` take the host's own objects too.
   * @template T @param {(anchor: any) => anchor is T} isObject @param {(object: T) => Anchor | undefined} locate
   */
  follow(isObject, locate) {
    const [{ setAnchor }, { followed }] = [this.#live, this.#painter];
    /** @param {string} name @param {any} anchor @param {{teleport?: boolean}} [options] */
    this.cast.setAnchor = (name, anchor, { teleport = false } = {}) => {
      if (!isObject(anchor)) {
        setAnchor(name, anchor);
        for (const map of [followed, this.#objects]) map.delete(name);
        return;
      }
      if (this.#objects.get(name) === anchor && !teleport) return;
      this.#objects.set(name, anchor);
      let isNew = true;
      followed.set(name, () => {
        const placed = locate(anchor);
        if (!placed) return;
        [placed.teleport, isNew] = [isNew, false];
        return placed;
      });
    };
  }

  /** Draws into what the context has bound. @param {FullPicture} picture */
  draw(picture) {
    const [gl, viewer, live] = [this.#gl, this.#viewer, this.#live];
    if (!gl || gl.isContextLost() || live.paused) return;
    const target = currentTarget(gl);
    const [, , width, height] = target.viewport;
    if (!width || !height) return;
    Object.assign(viewer.canvas, { width, height });
    const camera = hostCamera(picture, target);
    this.#painter.chosen = camera;
    const job = () => {
      // All that the host draws before it yields is one frame, so its cameras show the same moment.
      if (!this.#isInFrame) {
        this.#isInFrame = true;
        queueMicrotask(() => (this.#isInFrame = false));
        this.#hasAdvanced = false;
        live.render();
      }
      this.#painter.chosen = camera;
      if (this.#hasAdvanced && viewer.timeline.emitters.size) this.#painter.show(viewer);
    };
    try {
      if (this.#device) this.#device.state.gather(job);
      else job();
    } catch (error) {
      // The host's own picture goes on.
      const { message } = /** @type {Error} */ (error);
      if (message !== live.trouble) console.warn(`Sparkcast: ${(live.trouble = message)}`);
    }
  }
}
