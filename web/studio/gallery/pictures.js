// A picture of each effect. One viewer draws them in turn, only those in view, and each only once.

import { framingCamera, orbitCamera } from "../../src/camera.js";
import { readEffect } from "../api.js";
import { listAllAssets } from "../assets.js";
import { LastingViewer, requestPreview, setBloom, supplyAssets } from "../preview/source.js";
import { h } from "../ui/dom.js";
import { cachedPicture, cachePicture } from "./picture-cache.js";

/** @import { EffectSummary } from '../api.js' */
/** @import { Viewer } from '../../src/viewer.js' */

export const PICTURE_SETTINGS = { seed: 1, seconds: 6 };
const SIZE = { width: 480, height: 360 };
const MARGIN = 1.1;
const TRIAL_SIZE = { width: 64, height: 48 };
/** The moments to choose from. A burst is at its best early, and a stream late. */
const TRIAL_TICKS = [6, 20, 45, 80, 130, 200, 330];
/** An effect with more particles is drawn as a subset of about this many. */
const [MAX_PARTICLES, MAX_TRIAL_PARTICLES] = [100_000, 2000];

const painter = new LastingViewer();
let queue = Promise.resolve();

/**
 * The viewer's picture, which must be copied before the browser presents it.
 * @param {Viewer} viewer @param {any} bounds @param {typeof SIZE} size
 */
function copyOf(viewer, bounds, size) {
  if (viewer.canvas.width !== size.width) Object.assign(viewer.canvas, size);
  viewer.draw(orbitCamera(framingCamera(bounds, size), 0, 0, MARGIN));
  const context = /** @type {CanvasRenderingContext2D} */ (h("canvas", size).getContext("2d"));
  context.drawImage(viewer.canvas, 0, 0);
  return context;
}

/**
 * Waiting for these waits for the GPU too, which copying a picture would do with the page frozen.
 * @param {Viewer} viewer @param {number} tick
 */
async function boundsAt(viewer, tick) {
  viewer.advance(tick);
  await viewer.settle();
  return viewer.bounds();
}

/** Much of the picture should be lit, and little of it burnt to white. @param {Uint8ClampedArray} pixels */
function appealOf(pixels) {
  let sum = 0;
  for (let at = 0; at < pixels.length; at += 4) {
    const channels = pixels.subarray(at, at + 3);
    sum += Math.min(Math.max(...channels), 128) - 2 * Math.max(Math.min(...channels) - 160, 0);
  }
  return sum;
}

/** @param {EffectSummary} effect @returns {Promise<Blob>} */
async function paint({ name, peak_particles }) {
  const [viewer, preview] = await Promise.all([painter.get(), requestPreview(name, PICTURE_SETTINGS)]);
  const thinTo = (/** @type {number} */ most) => viewer.thin(Math.max(0, Math.ceil(Math.log2(peak_particles / most))));
  thinTo(MAX_TRIAL_PARTICLES);
  viewer.load(preview.timeline);
  await supplyAssets(viewer);
  let best = { tick: 0, appeal: -Infinity };
  for (const tick of TRIAL_TICKS.filter((it) => it <= preview.ticks)) {
    if (!(await boundsAt(viewer, tick))) continue;
    const { data } = copyOf(viewer, preview.bounds, TRIAL_SIZE).getImageData(0, 0, TRIAL_SIZE.width, TRIAL_SIZE.height);
    const appeal = appealOf(data);
    if (appeal > best.appeal) best = { tick, appeal };
  }
  setBloom(viewer, 1);
  thinTo(MAX_PARTICLES);
  const { canvas } = copyOf(viewer, await boundsAt(viewer, best.tick), SIZE);
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("no picture"))), "image/jpeg", 0.9),
  );
}

/** Fills a page's pictures as they come into view. */
export class Pictures {
  /** @type {WeakMap<Element, EffectSummary>} */
  #effects = new WeakMap();
  /** @type {Set<Element>} */
  #inView = new Set();
  /** @type {ReturnType<typeof listAllAssets> | undefined} */
  #assets;
  #signal;
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      this.#inView[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) this.#fill(target).catch(() => target.classList.add("missing"));
    }
  });

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#observer.disconnect());
  }

  /** An element that will show an effect. @param {EffectSummary} effect */
  of(effect) {
    const element = h("div", { class: "picture" });
    this.#effects.set(element, effect);
    this.#observer.observe(element);
    return element;
  }

  /** Changes with the effect, and with the assets that it names. @param {string} name */
  async #version(name) {
    const [stored, assets] = await Promise.all([readEffect(name), (this.#assets ??= listAllAssets())]);
    const text = JSON.stringify(stored?.definition) ?? "";
    const named = Object.values(assets).flatMap((all) => all.filter((it) => text.includes(`"${it.name}`)));
    return [stored?.etag, ...named.map((it) => it.hash)].join();
  }

  /** @param {Element} element */
  async #fill(element) {
    const effect = /** @type {EffectSummary} */ (this.#effects.get(element));
    /** @param {Blob} picture */
    const show = (picture) => {
      this.#observer.unobserve(element);
      this.#inView.delete(element);
      const image = h("img", {
        alt: "",
        draggable: "false",
        src: URL.createObjectURL(picture),
        onload: () => URL.revokeObjectURL(image.src),
      });
      element.prepend(image);
    };
    const [version, cached] = await Promise.all([this.#version(effect.name), cachedPicture(effect.name)]);
    if (cached?.version === version) return this.#inView.has(element) && show(cached.picture);
    const turn = queue.then(async () => {
      if (this.#signal.aborted || !this.#inView.has(element)) return;
      const picture = await paint(effect);
      await cachePicture(effect.name, { version, picture });
      show(picture);
    });
    queue = turn.catch(() => {});
    return turn;
  }
}
