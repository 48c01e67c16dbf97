// A timeline and its particles on the GPU. The caller owns the loop, the clock and the canvas's size.

/** @import { Bounds, Camera } from './camera.js' */
/** @import { Rewrite, Stage, Tally } from './timeline/types.js' */

/** @typedef {'webgpu' | 'webgl2'} Backend */

/**
 * Where the emitters that name an anchor are drawn, in the axes of the API.
 * @typedef {object} Anchor
 * @property {ArrayLike<number>} position Two or three numbers.
 * @property {number | ArrayLike<number>} [rotation] Degrees about z, or a quaternion `[x, y, z, w]`.
 * @property {number} [scale]
 */

/**
 * The part of a wall that the canvas shows, in the canvas's own pixels.
 * @typedef {object} Tile
 * @property {number} x From the wall's left edge to the canvas's.
 * @property {number} y From its top edge.
 * @property {number} width The whole wall's, bezels included.
 * @property {number} height
 */

/**
 * Starts a viewer on a canvas that has no context yet: on WebGPU where there is an adapter, and else on
 * WebGL2. It rejects, saying why, if neither works or the one asked for does not.
 * @param {HTMLCanvasElement} canvas @param {{backend?: Backend}} [options] @returns {Promise<Viewer>}
 */
export async function createViewer(canvas, options = {}) {
  return new Viewer(canvas, options.backend ?? 'webgl2');
}

/** Reproduces a scene's particles, and draws them. It recovers from a lost device by itself. */
export class Viewer {
  /** @param {HTMLCanvasElement} canvas @param {Backend} backend */
  constructor(canvas, backend) {
    this.canvas = canvas;
    this.backend = backend;
    /** The GPU's name. */
    this.adapter = '';
    /** What it knows. `emitters` is by serial; a history has `id`, `anchor` and tracks such as `position.at(tick)`. */
    this.timeline = {
      earliest: 0,
      /** @type {Stage} */
      stage: { background: [0, 0, 0, 255], bloom: 0, tone_mapping: 'soft', camera: null, y_down: false },
      /** @type {Map<number, {id: string, anchor?: string}>} */
      emitters: new Map(),
    };
    /** A tick that is still to be shown: nothing that it needs is dropped, however far the scene goes on. */
    this.awaited = Infinity;
    /** The tick of the last `advance`. */
    this.tick = 0;
  }

  /** Whether the last `advance` left particles out, since their shaders or the device are not ready. */
  get isCatchingUp() { return false; }

  /** Replaces all that it knows. @param {any} timeline A snapshot's, as parsed. It is not changed. */
  load(timeline) { void timeline; }

  /** Takes in an event, early or late, and says what it changed. @param {any} event @returns {Rewrite | null} */
  apply(event) { void event; return null; }

  /** Drops what only earlier ticks depend on. Nothing else does, so a preview can be scrubbed. @param {number} earliest */
  trim(earliest) { void earliest; }

  /**
   * Brings the particles to a tick, earlier or later. It waits neither for the GPU nor for shaders.
   * @param {number} tick @param {number} behind How far before the tick to draw, from 0 up to 1.
   */
  advance(tick, behind = 0) { this.tick = tick + 0 * behind; }

  /** Waits for shaders and the device, and finishes the last `advance`. Use it before a still picture. */
  async settle() {}

  /**
   * Draws the particles as of the last `advance`, at the canvas's `width` and `height`.
   * @param {Camera} camera Of the whole wall, if there is a tile.
   * @param {{tile?: Tile, transparent?: boolean}} [options] `transparent` leaves the background out.
   */
  draw(camera, options = {}) { void [camera, options]; }

  /**
   * The count and checksum at a tick, by default that of the last `advance`. It waits for shaders and
   * advances there itself, so the caller's loop may go on meanwhile.
   * @returns {Promise<Tally>}
   */
  async tally(tick = this.tick) { void tick; throw new Error('not written yet'); }

  /** Has it take a sample as its particles pass a tick. @param {number} tick @param {number} halvings */
  expectAudit(tick, halvings) { void [tick, halvings]; }

  /**
   * That sample, once `advance` has passed the tick. Null if it could not take one that can be trusted.
   * @param {number} tick @returns {Promise<Tally | null>}
   */
  async sample(tick) { void tick; return null; }

  /** A box around nearly all particles as of the last `advance`, or null. @returns {Promise<Bounds | null>} */
  async bounds() { return null; }

  /** Places an anchor as of the next `advance`, leaving a trail. @param {string} name @param {Anchor} anchor */
  setAnchor(name, anchor) { void [name, anchor]; }

  /** Likewise, leaving no trail. @param {string} name @param {Anchor} anchor */
  teleportAnchor(name, anchor) { void [name, anchor]; }

  /** @param {string} name */
  removeAnchor(name) { void name; }

  /** The hashes of the stored textures that the scene draws with and it does not have. @returns {string[]} */
  missingTextures() { return []; }

  /**
   * Gives it a stored texture, which it keeps. Until then it draws a dot in its place.
   * @param {string} hash
   * @param {ImageBitmap} bitmap From `createImageBitmap(blob, {premultiplyAlpha: 'none', colorSpaceConversion: 'none'})`.
   */
  addTexture(hash, bitmap) { void [hash, bitmap]; }

  /** Keeps about one particle in 2 to this power, up to 12, chosen by identity. @param {number} halvings */
  thin(halvings) { void halvings; }

  /** Frees the GPU. */
  destroy() {}
}
