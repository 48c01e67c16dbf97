// Where a picture is taken from. Cameras are plain values in the world's axes, where y points up.

/** @import { Stage, Vector } from './timeline/types.js' */

/**
 * A camera that circles a point.
 * @typedef {object} OrbitCamera
 * @property {Vector} center What it looks at.
 * @property {number} height How many world units the picture spans from bottom to top, at the centre.
 * @property {number} yaw Radians about the y axis. At 0 it looks from +z.
 * @property {number} pitch Radians above the horizon.
 * @property {number} distance From the eye to the centre, in heights. A 2D view has Infinity.
 */

/**
 * A host's own camera, as column-major matrices. In three.js they are the `elements` of
 * `matrixWorldInverse` and `projectionMatrix`.
 * @typedef {{view: ArrayLike<number>, projection: ArrayLike<number>}} MatrixCamera
 */

/** @typedef {OrbitCamera | MatrixCamera} Camera */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {{low: Vector, high: Vector}} Bounds */

/**
 * A camera as the shaders want it.
 * @typedef {object} Lens
 * @property {Vector} center What offsets are counted from, so that floats are enough for them.
 * @property {number[][]} rows Clip space's x, y and w, each from an offset with a fourth part of 1.
 * @property {number[]} [depthRow] Likewise z, from 0 to w, where the depth buffer is a host's.
 * @property {number} near What has a smaller w is not drawn.
 * @property {number[][]} axes The picture's right, up and backward in the world.
 * @property {number[]} clipPerUnit Clip space in one world unit, across and up, where w is 1.
 */

/** It gives a field of about 35°. */
export const EYE_DISTANCE = 1.6;
const NEAREST = 0.02;
const FRAME_MARGIN = 1.12;
const EMPTY_HEIGHT = 10;

/**
 * A view from +z in which the plane of `center` is `height` units high.
 * @param {Vector} center @param {number} height @returns {OrbitCamera}
 */
export function perspectiveCamera(center, height) {
  return { center, height, yaw: 0, pitch: 0, distance: EYE_DISTANCE };
}

/**
 * A 2D view, `height` units high.
 * @param {Vector} center @param {number} height @returns {OrbitCamera}
 */
export function flatCamera(center, height) {
  return { ...perspectiveCamera(center, height), distance: Infinity };
}

/**
 * Turns a point of the API into one of the world, and back.
 * @param {Pick<Stage, 'y_down'>} stage @param {ArrayLike<number>} point @returns {Vector}
 */
export function flipPoint(stage, point) {
  return [point[0], stage.y_down ? 0 - point[1] : point[1], point[2] ?? 0];
}

/**
 * A scene's own camera, if it has one.
 * @param {Pick<Stage, 'camera' | 'y_down'>} stage
 * @param {Size} size In CSS pixels, of the whole wall if this is a tile.
 * @returns {OrbitCamera | null}
 */
export function sceneCamera(stage, { width, height }) {
  const { camera } = stage;
  if (camera?.type === "pixels") return flatCamera(flipPoint(stage, [width / 2, height / 2]), height);
  if (camera?.type === "flat") {
    const forWidth = ((camera.width ?? (camera.height * 16) / 9) * height) / width;
    /** @type {Record<string, number>} */
    const heights = {
      width: forWidth,
      contain: Math.max(camera.height, forWidth),
      cover: Math.min(camera.height, forWidth),
    };
    return flatCamera(flipPoint(stage, camera.center), heights[camera.fit] ?? camera.height);
  }
  if (camera?.type !== "perspective") return null;
  const center = flipPoint(stage, camera.look_at);
  const [x, y, z] = flipPoint(stage, camera.position).map((part, axis) => part - center[axis]);
  const distance = 0.5 / Math.tan((camera.fov * Math.PI) / 360);
  const pitch = Math.atan2(y, Math.hypot(x, z));
  return { center, height: Math.hypot(x, y, z) / distance, yaw: Math.atan2(x, z), pitch, distance };
}

/**
 * A view from the front that holds `bounds`, or the origin if there are none.
 * @param {Bounds | null} bounds @param {Size} size
 */
export function framingCamera(bounds, size) {
  if (!bounds) return perspectiveCamera([0, 0, 0], EMPTY_HEIGHT);
  const { low, high } = bounds;
  const [x, y, z] = high.map((part, axis) => part - low[axis]);
  // Stepping back by half of the depth keeps the near side in view.
  const height = Math.max(y, (x * size.height) / size.width) * FRAME_MARGIN + z / 2 / EYE_DISTANCE;
  return perspectiveCamera([low[0] + x / 2, low[1] + y / 2, low[2] + z / 2], Math.max(height, 1e-4));
}

/**
 * The camera turned about its centre by radians, and with its height multiplied.
 * @param {OrbitCamera} camera @param {number} yaw @param {number} pitch @returns {OrbitCamera}
 */
export function orbitCamera(camera, yaw, pitch, zoom = 1) {
  const level = Math.max(-Math.PI / 2, Math.min(camera.pitch + pitch, Math.PI / 2));
  return { ...camera, yaw: camera.yaw + yaw, pitch: level, height: camera.height * zoom };
}

/** @param {number[]} a @param {number[]} b */
export function dot3(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/** @param {number[]} a @param {number[]} b */
export function cross3(a, b) {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/**
 * The point that lies in three planes, each `[x, y, z, offset]`.
 * @param {number[][]} planes
 */
function meeting([a, b, c]) {
  const [bc, ca, ab] = [cross3(b, c), cross3(c, a), cross3(a, b)];
  const point = bc.map((_, i) => -(a[3] * bc[i] + b[3] * ca[i] + c[3] * ab[i]) / dot3(a, bc));
  return /** @type {Vector} */ (point);
}

/** @param {Camera} camera @param {Size} size @returns {Lens} */
export function lensOf(camera, size) {
  if ("view" in camera) return hostLens(camera);
  const { center, height, yaw, pitch, distance } = camera;
  const right = [Math.cos(yaw), 0, -Math.sin(yaw)];
  const backward = [-right[2] * Math.cos(pitch), Math.sin(pitch), right[0] * Math.cos(pitch)];
  const axes = [right, cross3(backward, right), backward];
  const clipPerUnit = [(2 * size.height) / size.width / height, 2 / height];
  const scales = [...clipPerUnit, -1 / (distance * height)];
  const rows = axes.map((axis, row) => [...axis.map((part) => part * scales[row]), row >> 1]);
  return { center, rows, near: NEAREST, axes, clipPerUnit };
}

/**
 * The offset that distances are measured from: the eye's, or with no perspective that of the picture's middle.
 * @param {Lens} lens
 */
export function eyeOf({ rows: [x, y, w], axes }) {
  const isFlat = !dot3(w, w);
  return { eye: meeting([x, y, isFlat ? [...axes[2], 0] : w]), isFlat };
}

/** @param {MatrixCamera} camera @returns {Lens} */
function hostLens({ view, projection }) {
  const planes = [0, 1, 2].map((row) => [0, 4, 8, 12].map((column) => view[column + row]));
  const zoom = Math.sqrt(dot3(planes[0], planes[0]));
  const rows = [0, 1, 3].map((row) => {
    const weights = [0, 4, 8].map((column) => projection[column + row]);
    const turned = [0, 4, 8].map((at) => dot3(weights, [view[at], view[at + 1], view[at + 2]]));
    return [...turned, projection[12 + row]];
  });
  return {
    center: meeting(planes),
    rows,
    near: projection[11] ? Math.abs(projection[14] / (projection[10] - 1)) : 0,
    axes: planes.map((plane) => plane.slice(0, 3).map((part) => part / zoom)),
    clipPerUnit: [Math.abs(projection[0] * zoom), Math.abs(projection[5] * zoom)],
  };
}

/**
 * The point of the world that a point of the screen shows. It lies in the plane that faces the camera
 * and holds `through`: by default an orbit's centre, or for a host's camera the origin.
 * @param {Camera} camera @param {Size} size
 * @param {number} x From the left, in the unit of `size`. @param {number} y From the top.
 * @param {Vector} [through] @returns {Vector}
 */
export function screenToWorld(camera, size, x, y, through) {
  const { center, rows, axes } = lensOf(camera, size);
  const held = through ?? ("view" in camera ? [0, 0, 0] : center);
  const clip = [(2 * x) / size.width - 1, 1 - (2 * y) / size.height];
  const planes = clip.map((at, row) => rows[row].map((part, i) => part - at * rows[2][i]));
  const [dx, dy, dz] = meeting([...planes, [...axes[2], dot3(axes[2], center) - dot3(axes[2], held)]]);
  return [center[0] + dx, center[1] + dy, center[2] + dz];
}

/**
 * Where a point of the world shows, from the top left in the unit of `size`. Null behind the camera.
 * @param {Camera} camera @param {Size} size @param {Vector} point @returns {[number, number] | null}
 */
export function worldToScreen(camera, size, point) {
  const { center, rows, near } = lensOf(camera, size);
  const offset = point.map((part, axis) => part - center[axis]);
  const [x, y, w] = rows.map((row) => dot3(row, offset) + row[3]);
  return w > near ? [((1 + x / w) * size.width) / 2, ((1 - y / w) * size.height) / 2] : null;
}
