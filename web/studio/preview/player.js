// Plays a preview in a loop, or holds it at a tick. While it is still, it draws only when something changes.

import { framingCamera, orbitCamera } from "../../src/camera.js";
import { prefersStillness } from "../ui/dom.js";
import { messageOf } from "../ui/toasts.js";
import { LastingViewer, setBloom, supplyAssets } from "./source.js";

/** @import { Bounds } from '../../src/camera.js' */
/** @import { Viewer } from '../../src/viewer.js' */
/** @import { Preview } from './source.js' */

/** Late enough that most effects have something to show. */
const STILL_TICK = 100;
const MAX_PIXEL_RATIO = 2;
/** The frame stays while an effect's size changes by less than this factor, so that edits can be seen. */
const REFRAME_FACTOR = 1.6;

/** Only one player is on the screen at a time. */
const shared = new LastingViewer();

export class Player {
  canvas = shared.canvas;
  isPlaying = !prefersStillness();
  /** In ticks, with a fraction. */
  time = this.isPlaying ? 0 : STILL_TICK;
  /** Whether the time may rest beyond the preview's end, as a show's playhead does. */
  isOpenEnded = false;
  bloom = 1;
  /** Why it cannot draw. */
  failure = "";
  /** Whether the canvas shows this player's preview yet. */
  hasDrawn = false;
  onFrame = () => {};
  /** @type {Preview | undefined} */
  #preview;
  /** @type {Viewer | undefined} */
  #viewer;
  /** @type {Bounds | null} */
  #framed = null;
  #view = { yaw: 0, pitch: 0, zoom: 1 };
  #isRequested = false;
  #lastFrame = 0;
  #signal;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
    const resizes = new ResizeObserver(() => this.#redraw());
    resizes.observe(this.canvas);
    signal.addEventListener("abort", () => resizes.disconnect());
    shared.get().then(
      (viewer) => {
        this.#viewer = viewer;
        if (this.#preview) this.load(this.#preview);
      },
      (error) => {
        this.failure = messageOf(error);
        this.onFrame();
      },
    );
  }

  get ticks() {
    return this.#preview?.ticks ?? 0;
  }

  get standIns() {
    return this.#preview?.standIns;
  }

  /** Goes on from the same moment with another version. @param {Preview} preview */
  load(preview) {
    if (this.#signal.aborted) return;
    this.#preview = preview;
    if (!this.isOpenEnded) this.time = Math.min(this.time, preview.ticks);
    if (preview.bounds && !this.#holds(preview.bounds)) this.#framed = preview.bounds;
    this.onFrame();
    if (!this.#viewer) return;
    this.#viewer.load(preview.timeline);
    setBloom(this.#viewer, this.bloom);
    supplyAssets(this.#viewer).then(() => this.#redraw());
    this.#redraw();
  }

  /** @param {boolean} isPlaying */
  play(isPlaying) {
    this.isPlaying = isPlaying;
    this.#lastFrame = 0;
    // The controls follow at once, also where nothing can be drawn.
    this.onFrame();
    this.#redraw();
  }

  /** @param {number} tick */
  seek(tick) {
    this.time = tick;
    this.play(false);
  }

  /** @param {number} bloom */
  setBloom(bloom) {
    this.bloom = bloom;
    if (this.#viewer) setBloom(this.#viewer, bloom);
    this.#redraw();
  }

  /** @param {number} yaw @param {number} pitch In radians. */
  turn(yaw, pitch, zoom = 1) {
    const old = this.#view;
    const level = Math.min(Math.max(old.pitch + pitch, -Math.PI / 2), Math.PI / 2);
    this.#view = { yaw: old.yaw + yaw, pitch: level, zoom: Math.min(Math.max(old.zoom * zoom, 0.02), 50) };
    this.#redraw();
  }

  reframe() {
    this.#framed = this.#preview?.bounds ?? null;
    this.#view = { yaw: 0, pitch: 0, zoom: 1 };
    this.#redraw();
  }

  /** @param {Bounds} bounds */
  #holds(bounds) {
    if (!this.#framed) return false;
    const [old, next] = [this.#framed, bounds].map((it) => framingCamera(it, { width: 1, height: 1 }));
    const shift = Math.hypot(...next.center.map((part, axis) => part - old.center[axis]));
    return Math.max(old.height / next.height, next.height / old.height) < REFRAME_FACTOR && shift < old.height / 3;
  }

  #redraw() {
    if (!this.#isRequested) requestAnimationFrame((now) => this.#draw(now));
    this.#isRequested = true;
  }

  /** @param {number} now */
  #draw(now) {
    this.#isRequested = false;
    const [viewer, canvas] = [this.#viewer, this.canvas];
    if (this.#signal.aborted || !viewer || !this.#preview || !canvas.clientWidth || !canvas.clientHeight) return;
    // A hidden tab, or a wait for shaders, skips nothing.
    const elapsed = this.#lastFrame && !viewer.isCatchingUp ? Math.min(now - this.#lastFrame, 250) : 0;
    if (this.isPlaying) this.time += (elapsed * 60) / 1000;
    if (this.isPlaying && this.time > this.ticks) this.time = 0;
    this.#lastFrame = now;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const size = { width: Math.round(canvas.clientWidth * ratio), height: Math.round(canvas.clientHeight * ratio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const { yaw, pitch, zoom } = this.#view;
    const time = Math.min(this.time, this.ticks);
    viewer.advance(Math.ceil(time), Math.ceil(time) - time);
    viewer.draw(orbitCamera(framingCamera(this.#framed, size), yaw, pitch, zoom));
    this.hasDrawn ||= !viewer.isCatchingUp;
    this.onFrame();
    if (this.isPlaying || viewer.isCatchingUp) this.#redraw();
  }
}
