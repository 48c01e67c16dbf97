// Draws the simulation straight into a host's target, in one pass. The background, the bloom and the tone mapping
// are the host's.

import { lensOf } from "../camera.js";
import { Renderer } from "../gpu/renderer.js";
import { viewOf } from "../gpu/view.js";

/** @import { Fog, Picture } from "../../webgl2.js" */
/** @import { Camera, MatrixCamera } from "../camera.js" */
/** @import { Asset } from "../client/assets.js" */
/** @import { Texture } from "../gpu/device.js" */
/** @import { Gpu } from "../gpu/gpu.js" */
/** @import { Simulation } from "../sim/simulation.js" */
/** @import { Stage } from "../timeline/types.js" */
/** @import { HostDevice, Target } from "./device.js" */

/**
 * A picture, with what only three.js asks for.
 * @typedef {Picture & {tone?: number[], primaries?: number[], logarithmicFar?: number}} FullPicture
 */

/** A camera whose projection is upright, with the picture that it is for. @typedef {MatrixCamera & {picture: FullPicture, target: Target}} HostCamera */

const SAME_PRIMARIES = [1, 0, 0, 0, 1, 0, 0, 0, 1];
/** For a projection whose near plane is slanted, as a mirror's is. */
const SLANTED_NEAR = 1e-3;

/** @param {FullPicture} picture @param {Target} target @returns {HostCamera} */
export function hostCamera(picture, target) {
  const given = picture.projection;
  const signs = [Math.sign(given[0]), Math.sign(given[5]), 1, 1];
  const projection = Array.from(given, (part, at) => part * signs[at & 3]);
  if (given[11] && (given[2] || given[6])) [projection[10], projection[14]] = [-1, -2 * SLANTED_NEAR];
  return { view: Array.from(picture.view), projection, picture, target };
}

/** @param {Fog | null | undefined} fog */
function fogUniforms(fog) {
  if (!fog) return { hostFog: [0, 0, 0, 0], hostFogBy: [0, 1, 0] };
  if ("density" in fog) return { hostFog: [...fog.color, 2], hostFogBy: [0, 1, fog.density] };
  return { hostFog: [...fog.color, 1], hostFogBy: [fog.near, fog.far, 0] };
}

export class HostRenderer extends Renderer {
  #gpu;

  /** @param {Gpu} gpu @param {Map<string, Asset>} assets */
  constructor(gpu, assets) {
    super(gpu, assets);
    this.#gpu = gpu;
  }

  /** @param {Simulation} simulation */
  prepare({ foreseen, plan }) {
    for (const variant of [...foreseen, ...plan.runs.map((run) => run.variant)]) this.particles.isReady(variant);
    foreseen.clear();
    return false;
  }

  /** @param {Simulation} simulation @param {number} behind @param {Stage} stage @param {Camera} camera */
  draw(simulation, behind, stage, camera) {
    this.prepare(simulation);
    const { view, picture, target } = /** @type {HostCamera} */ (camera);
    const { projection, depth = "less", output = "srgb", opacity = 1, logarithmicFar } = picture;
    const size = { width: target.viewport[2], height: target.viewport[3] };
    const [isReversed, isFlat] = [depth === "greater", !projection[11]];

    // From the eye's axes to a depth from 0 to w. A reversed projection gives that itself.
    const z = [2, 6, 10, 14].map((at) => (isReversed ? projection[at] : (projection[at] + projection[at + 1]) / 2));
    const depthRow = [...[0, 4, 8].map((at) => z[0] * view[at] + z[1] * view[at + 1] + z[2] * view[at + 2]), z[3]];
    // WebGL's rows go up, which turns it over once more than the projection does.
    const [width, height] = [Math.sign(projection[0]), -Math.sign(projection[5])];
    const part = { x: +(width < 0), y: +(height < 0), width, height };
    const { isMirrored, words } = viewOf({ ...lensOf(camera, size), depthRow }, part, size.height, behind, stage);
    // The host's depths cannot be read, so nothing fades into them.
    const { opaque, strokes, inputs } = this.particles.arrange(simulation, size, { isMirrored, words: () => words(false) });
    if (!opaque.length && !strokes.length) return;

    const uniforms = {
      ...fogUniforms(picture.fog),
      hostRange: isFlat ? (z[2] ? [-0.5 / z[2], (z[3] - 0.5) / z[2]] : [0, 0]) : [0, 1],
      hostTone: picture.tone ?? [0, 1],
      hostOutput: [+(output === "srgb"), opacity, logarithmicFar && !isFlat ? 1 / Math.log2(logarithmicFar + 1) : 0],
      hostPrimaries: picture.primaries ?? SAME_PRIMARIES,
    };
    /** @type {HostDevice} */ (this.#gpu.device).aim = { target, isReversed, isFlipped: width === height, uniforms };
    // With no targets, all that matters of a depth buffer is that there is one.
    const buffer = depth === "none" ? undefined : /** @type {Texture} */ ({});
    this.#gpu.run({ targets: [], depth: buffer, inputs, draws: [...opaque, ...strokes] });
  }
}
