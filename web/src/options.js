// Checks what a host passes in, so that a mistake throws where it is made.

import { lightOfColor } from "./color.js";

/** @import { Anchor, Camera, Light, Options } from "../sparkcast.js" */
/** @import { MatrixCamera } from "./camera.js" */
/** @import { SceneCamera } from "./timeline/types.js" */

const OPTION_KEYS = "canvas transparent token name backend camera loop paused allParticles tile offset".split(" ");

/** @param {unknown} isRight @param {string} expected */
export function demand(isRight, expected) {
  if (!isRight) throw new TypeError(`expected ${expected}`);
}

/** Whether it is a list of finite numbers, with one of these lengths. @param {any} list @param {number[]} lengths */
export function areNumbers(list, ...lengths) {
  return lengths.includes(list?.length) && Array.from(list).every(Number.isFinite);
}

/** @param {object} object @param {string[]} known @param {string} what */
export function demandKnownKeys(object, known, what) {
  const unknown = Object.keys(object).find((key) => !known.includes(key));
  demand(unknown === undefined, `${what} among ${known.join(", ")}, and not "${unknown}"`);
}

/** @param {Options} options */
export function checkOptions(options) {
  demand(typeof options === "object" && options, "an object of options");
  demandKnownKeys(options, OPTION_KEYS, "an option");
  const { canvas, backend, tile, offset = 0 } = options;
  demand(canvas === undefined || canvas?.getContext, "a canvas element");
  demand([undefined, "webgpu", "webgl2"].includes(backend), "the backend webgpu or webgl2");
  demand(Number.isFinite(offset) && Math.abs(offset) <= 1, "an offset of -1 to 1 seconds");
  if (!tile) return;
  demandKnownKeys(tile, ["columns", "rows", "column", "row", "bezel"], "a tile's key");
  const { columns, rows, column, row, bezel = [0, 0] } = tile;
  const isWhole = [columns, rows, column, row].every((count) => Number.isInteger(count) && count >= 0);
  demand(isWhole && column < columns && row < rows, "a tile within its wall, counted from 0");
  demand(areNumbers(bezel, 2) && Math.min(...bezel) >= 0, "a bezel of two numbers from 0");
}

/** @param {Anchor} anchor */
export function checkAnchor({ position, rotation = 0, scale = 1 }) {
  const isTurn = Number.isFinite(rotation) || areNumbers(rotation, 4);
  demand(areNumbers(position, 2, 3) && isTurn && scale > 0, "an element or {position, rotation?, scale?}");
}

/** The parts that a host's light has, in the form that a scene's has. @param {Light} light */
export function readLight(light) {
  demand(typeof light === "object", "a light: {direction?, color?, ambient?}, or null");
  demandKnownKeys(light, ["direction", "color", "ambient"], "a light's key");
  const parts = Object.entries(light).flatMap(([key, given]) => {
    if (given === undefined) return [];
    if (key === "direction") {
      demand(areNumbers(given, 2, 3) && Math.hypot(...given) > 0, "a direction that is not zero");
      return [[key, [...given, 0].slice(0, 3)]];
    }
    const color = typeof given === "string" ? lightOfColor(given) : given;
    demand(areNumbers(color, 3) && Math.min(...color) >= 0, `a CSS colour or three numbers from 0 as ${key}`);
    return [[key, [...color]]];
  });
  return /** @type {Record<string, number[]>} */ (Object.fromEntries(parts));
}

/** A camera from an attribute or an address, for `readCamera` to check. @param {string | null} text @returns {any} */
export function parseCamera(text) {
  try {
    return text?.trim().startsWith("{") ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/**
 * A host's camera in the form that a scene's has, or its matrices.
 * @param {Camera} camera
 * @returns {SceneCamera | MatrixCamera}
 */
export function readCamera(camera) {
  if (camera === "pixels") return { type: camera };
  /** @type {any} */
  const { view, projection, position, look_at = [0, 0], fov = 50, center = [0, 0], height, width, fit } = camera;
  if (areNumbers(view, 16) && areNumbers(projection, 16)) return { view, projection };
  if (areNumbers(position, 2, 3) && areNumbers(look_at, 2, 3) && fov >= 1 && fov <= 170) {
    return { type: "perspective", position, look_at, fov };
  }
  const isFit = ["height", "width", "contain", "cover"].includes(fit ?? "height");
  demand(
    areNumbers(center, 2, 3) && height > 0 && (width ?? 1) > 0 && isFit,
    'a camera: {height, center?, width?, fit?}, {position, look_at?, fov?}, {view, projection} or "pixels"',
  );
  return { type: "flat", center, height, width, fit };
}
