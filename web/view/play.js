// What a gesture does: it leads particles, fires an effect, or moves this screen's camera.

import { flipPoint, orbitCamera, screenToWorld } from "../src/camera.js";
import { authorizedFetch } from "../src/client/address.js";
import { claimsOf } from "../src/client/token.js";
import { firedFields } from "./firing.js";
import { nearestHandles } from "./handles.js";
import { commandRefusal } from "./refusals.js";

/** @import { Camera, CommandError } from "../sparkcast.js" */
/** @import { OrbitCamera } from "../src/camera.js" */
/** @import { LiveScene } from "../src/live.js" */
/** @import { Vector } from "../src/timeline/types.js" */
/** @import { Gestures } from "./gestures.js" */
/** @import { Handle } from "./handles.js" */

/** A shared emitter is taken from this many pixels away. */
const GRAB_PIXELS = 48;
/** In milliseconds. */
const MOVE_INTERVAL = 33;
const FETCH_PATIENCE = 10000;

/** @implements {Gestures} */
export class Play {
  /** What a tap fires. */
  effect = "";
  /** Whether a gesture has taken the camera from the scene. */
  isSteering = false;
  /** Whether it took the camera only to stop the framing. */
  #isHolding = false;
  #live;
  #complain;

  /** @param {LiveScene} live @param {(refusal: string) => void} complain */
  constructor(live, complain) {
    this.#live = live;
    this.#complain = complain;
    live.on("frame", () => this.#isHolding && live.viewer?.timeline.stage.camera && this.release(null));
  }

  /** Gives the camera back. @param {Camera | null} camera The address's, or null for the scene's. */
  release(camera) {
    this.isSteering = this.#isHolding = false;
    this.#live.setCamera(camera);
  }

  /** The names of the effects that it may fire. @returns {Promise<string[]>} */
  async listEffects() {
    const { address } = this.#live;
    if (!this.#mayPlay()) return [];
    const answer = await authorizedFetch(address, `${address.root}/v1/effects`, FETCH_PATIENCE);
    return answer.ok ? (await answer.json()).effects.map((/** @type {{name: string}} */ it) => it.name) : [];
  }

  /** @param {number[]} at */
  tap = ([x, y], effect = this.effect) => {
    const live = this.#live;
    if (!effect || live.paused || live.status.state !== "live") return;
    const fields = firedFields(live.toWorld(x, y), this.#camera().height);
    this.#holdCamera();
    live.spawn(effect, fields).catch(this.#hear);
  };

  /** @type {Gestures["drag"]} */
  drag = (start, button) => {
    const [live, { viewer }] = [this.#live, this.#live];
    if (button === 1) return (to, from) => this.pinch(from, to, 1);
    if (!viewer || button !== 0 || live.paused || !this.#mayPlay()) return this.#orbit;
    const point = flipPoint(viewer.timeline.stage, live.toWorld(start[0], start[1]));
    const handles = nearestHandles(viewer, point, (GRAB_PIXELS * this.#camera().height) / innerHeight);
    if (!handles.length) return this.#orbit;
    this.#holdCamera();
    let last = start;
    /** @type {ReturnType<Gestures["drag"]> | undefined} */
    let follow;
    this.#takeHandle(handles, () => last).then((handle) => {
      follow = handle ? this.#lead(handle) : this.#orbit;
      follow(last, start);
    });
    return (to, from) => {
      last = to;
      follow?.(to, from);
    };
  };

  /** @type {Gestures["pinch"]} */
  pinch = (from, to, zoom) => {
    const [before, size] = [this.#camera(), { width: innerWidth, height: innerHeight }];
    const after = { ...before, height: Math.min(Math.max(before.height * zoom, 1e-4), 1e7) };
    const [held, under] = [screenToWorld(before, size, from[0], from[1]), screenToWorld(after, size, to[0], to[1])];
    const center = /** @type {Vector} */ (after.center.map((part, axis) => part + held[axis] - under[axis]));
    this.#steer({ ...after, center });
  };

  /** @type {ReturnType<Gestures["drag"]>} */
  #orbit = (to, from) => {
    const turn = -Math.PI / innerHeight;
    this.#steer(orbitCamera(this.#camera(), (to[0] - from[0]) * turn, (from[1] - to[1]) * turn));
  };

  /**
   * The first that the server lets it move. Each drag asks anew, since the host may share an emitter at any time.
   * @param {Handle[]} handles @param {() => number[]} pointer
   */
  async #takeHandle(handles, pointer) {
    for (const handle of handles) {
      // It always waits, so that the drag has first said where the pointer is.
      if (!(await (handle.isFollowed || this.#isShared(handle.id)))) continue;
      const refusal = await this.#move(handle, pointer()).then(
        () => 0,
        (/** @type {CommandError} */ error) => error.status,
      );
      if (refusal === 401) return;
      if (refusal !== 403 && refusal !== 404) return handle;
    }
  }

  /** @param {string} id @returns {Promise<boolean>} */
  async #isShared(id) {
    const { address } = this.#live;
    try {
      return (await (await authorizedFetch(address, `${address.api}/emitters/${id}`, FETCH_PATIENCE)).json()).shared;
    } catch {
      return false;
    }
  }

  /** @param {Handle} handle */
  #lead(handle) {
    let isRefused = false;
    return throttled((at) => {
      if (isRefused) return;
      this.#move(handle, at).catch((/** @type {CommandError} */ error) => {
        isRefused ||= error.status === 401 || error.status === 403;
        this.#hear(error);
      });
    });
  }

  /** @param {Handle} handle @param {number[]} at */
  #move({ id, field }, [x, y]) {
    return this.#live.move(id, { [field]: this.#live.toWorld(x, y) });
  }

  /** @param {CommandError} error */
  #hear = (error) => error.status && this.#complain(commandRefusal(error));

  #camera() {
    return /** @type {OrbitCamera} */ (this.#live.camera);
  }

  /** A camera that went on framing would move the world from under the pointer. */
  #holdCamera() {
    if (!this.#live.isFraming) return;
    this.#steer(this.#camera());
    this.#isHolding = true;
  }

  /** @param {OrbitCamera} camera */
  #steer(camera) {
    this.isSteering = true;
    this.#isHolding = false;
    this.#live.steer(camera);
  }

  /** This spares the holder of a `view` token controls that would be refused. */
  #mayPlay() {
    return claimsOf(this.#live.address.token).role !== "view";
  }
}

/** Passes on a place at most once an interval, and always the last. @param {(at: number[]) => void} pass */
function throttled(pass) {
  /** @type {number[] | undefined} */
  let waiting;
  let timer = 0;
  const release = () => {
    timer = waiting ? setTimeout(release, MOVE_INTERVAL) : 0;
    if (waiting) pass(waiting);
    waiting = undefined;
  };
  return (/** @type {number[]} */ at) => {
    waiting = at;
    if (!timer) release();
  };
}
