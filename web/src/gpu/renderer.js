// Draws the simulation: particles into linear light, and that light and its glow onto the canvas. See
// `draw/bloom.wgsl`, `draw/develop.wgsl` and `draw/present.wgsl`.

import { flatCamera, lensOf } from "../camera.js";
import { toLinear } from "../color.js";
import { floatBits } from "../sim/sheet.js";
import { Particles } from "./particles.js";
import { viewOf } from "./view.js";

/** @import { Camera, Size } from '../camera.js' */
/** @import { Asset } from '../client/assets.js' */
/** @import { Simulation } from '../sim/simulation.js' */
/** @import { Stage } from '../timeline/types.js' */
/** @import { Tile } from '../viewer.js' */
/** @import { Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/** @type {Technique} */
const PRESENT = { vertex: "screen_vertex", fragment: "present_fragment", targets: [] };
/** Without bloom and with it. A canvas wants sRGB with premultiplied alpha. */
const PRESENTING = [false, true].map((HAS_BLOOM) => ({ ENCODE_SRGB: true, HAS_BLOOM }));
/** Each at one less than its number in the shader. */
const TONE_MAPPINGS = ["clip", "filmic"];

/** The smallest glow is about this high, so that its width follows the picture's and not its pixels. */
const SMALLEST_GLOW = 12;
/** The most pixels of a whole wall's light. */
const MAX_WALL_PIXELS = 3840 * 2160;

export class Renderer {
  #gpu;
  /** Going down in size, and going up. @type {Technique[]} */
  #blurs;
  /** The light, a whole wall's light, and then the sizes of the glow. @type {Texture[]} */
  #targets = [];

  /** @param {Gpu} gpu @param {Map<string, Asset>} assets */
  constructor(gpu, assets) {
    this.particles = new Particles(gpu, assets);
    this.#gpu = gpu;
    const blur = { vertex: "screen_vertex", fragment: "bloom_fragment", targets: [gpu.device.lightFormat] };
    this.#blurs = [blur, { ...blur, blend: ["constant", "one-minus-constant"] }];
  }

  /**
   * Starts compiling all that a picture will need, and says whether it can have its glow.
   * @param {Simulation} simulation @param {Stage} stage
   */
  prepare({ foreseen, plan }, stage) {
    for (const variant of [...foreseen, ...plan.runs.map((run) => run.variant)]) this.particles.isReady(variant);
    foreseen.clear();
    const gpu = this.#gpu;
    gpu.pipeline(PRESENT, PRESENTING[0]);
    return (
      stage.bloom > 0 &&
      [gpu.pipeline(PRESENT, PRESENTING[1]), ...this.#blurs.map((it) => gpu.pipeline(it))].every(Boolean)
    );
  }

  /**
   * @param {Simulation} simulation @param {number} behind @param {Stage} stage @param {Camera} camera
   * @param {Size} size The canvas's. @param {Tile} wall
   */
  draw(simulation, behind, stage, camera, { width, height }, wall) {
    const gpu = this.#gpu;
    const hasBloom = this.prepare(simulation, stage);
    const alpha = stage.background[3] / 255;
    const onBlack = stage.background.slice(0, 3).map((byte) => (byte / 255) * alpha);
    const backgrounds = [onBlack.map(toLinear), onBlack].map((color) => [...color, alpha]);
    const lens = lensOf(camera, wall);
    const part = {
      x: wall.x / wall.width,
      y: wall.y / wall.height,
      width: width / wall.width,
      height: height / wall.height,
    };
    /** @param {number} which @param {number} across @param {number} down @param {typeof part} shown */
    const drawLight = (which, across, down, shown) => {
      const light = this.#target(which, across, down);
      const upright = gpu.device.isBottomUp ? { ...shown, y: shown.y + shown.height, height: -shown.height } : shown;
      const view = viewOf(lens, upright, light.height, behind, stage);
      return this.particles.draw(simulation, light, which, backgrounds, view);
    };

    let halvings = 0;
    const isTooLarge = () => wall.width * wall.height > MAX_WALL_PIXELS << (2 * halvings);
    while (isTooLarge() || Math.max(wall.width, wall.height) >> halvings > gpu.device.maxSide) halvings++;
    const isWhole = width === wall.width && height === wall.height;
    const picture = drawLight(0, width, height, part);
    let glow;
    if (hasBloom) {
      // The glow comes from the whole wall's light, so that it has no seams.
      const [across, down] = [wall.width, wall.height].map((side) => Math.ceil(side / 2 ** halvings));
      glow = this.#blur(isWhole ? picture : drawLight(1, across, down, { x: 0, y: 0, width: 1, height: 1 }));
    }
    const top = gpu.device.isBottomUp ? 1 - part.y - part.height : part.y;
    const view = [
      ...floatBits([...backgrounds[0], stage.bloom]),
      ...[TONE_MAPPINGS.indexOf(stage.tone_mapping) + 1, 0, 0],
      ...floatBits([part.x, top, part.width, part.height]),
    ];
    const draws = [{ pipeline: gpu.pipeline(PRESENT, PRESENTING[+hasBloom]), indices: 3, instances: 1, view }];
    gpu.run({ targets: [], clear: [0, 0, 0, 0], inputs: { picture, glow }, draws });
  }

  /** Draws particles into a small picture that nobody sees. @param {Simulation} simulation */
  rehearse(simulation) {
    const [gpu, whole, black] = [this.#gpu, { x: 0, y: 0, width: 1, height: 1 }, [0, 0, 0, 0]];
    const light = gpu.texture(gpu.device.lightFormat, 32, 32);
    // An effect may be made for metres or for pixels.
    for (const height of [4, 400]) {
      const view = viewOf(lensOf(flatCamera([0, 0, 0], height), light), whole, light.height, 0);
      this.particles.draw(simulation, light, 2, [black, black], view);
    }
    gpu.free(light);
  }

  /** @param {number} index @param {number} width @param {number} height */
  #target(index, width, height) {
    return (this.#targets[index] = this.#gpu.sized(this.#targets[index], this.#gpu.device.lightFormat, width, height));
  }

  /** The glow, at half the size and with as much light in all. @param {Texture} light */
  #blur(light) {
    const gpu = this.#gpu;
    const [down, up] = this.#blurs.map((blur) => [{ pipeline: gpu.pipeline(blur), indices: 3, instances: 1 }]);
    const count = 31 - Math.clz32(Math.max((light.height * 1.5) / SMALLEST_GLOW, 2));
    const levels = [light];
    for (let level = 1; level <= count; level++) {
      const picture = levels[level - 1];
      levels.push(this.#target(level + 1, Math.ceil(picture.width / 2), Math.ceil(picture.height / 2)));
      gpu.run({ targets: [levels[level]], clear: [0, 0, 0, 0], inputs: { picture }, draws: down });
    }
    for (let level = count - 1; level > 0; level--) {
      gpu.run({ targets: [levels[level]], inputs: { picture: levels[level + 1] }, draws: up });
    }
    return levels[1];
  }
}
