// What each variant is drawn with: its pipelines, its textures and its mesh. See viewer/src/draw/pipeline_key.rs.

import { interned } from "../sim/variant.js";
import { assetOf, layerOf } from "../timeline/look.js";
import { Meshes } from "./meshes.js";
import { StoredTextures } from "./stored-textures.js";
import { BuiltInTextures } from "./textures.js";

/** @import { Asset, Mesh } from '../client/assets.js' */
/** @import { Switches, Variant } from '../sim/variant.js' */
/** @import { Overlay } from '../timeline/types.js' */
/** @import { Blend, Format, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/**
 * @typedef {object} Brush
 * @property {unknown} pipeline For all that is not drawn in the opaque pass.
 * @property {unknown} [opaque] For a mesh's pixels that hide what is behind them.
 * @property {boolean} testsDepth False while the first only stands in for one that can.
 * @property {(Texture | undefined)[]} textures Its picture, its mask and its noise.
 * @property {Mesh} [mesh]
 */

/** @type {Blend} */
const OVER = ["one", "one-minus-src-alpha"];
/** By the shader's `BLENDING`. @type {Blend[]} */
const BLENDS = [OVER, ["zero", "src"], ["one", "one-minus-src"], OVER];
/** For the layers that blend as sRGB values. @type {Format} */
export const SRGB_VALUES = "rgba8unorm";
/** @type {Technique['depth'][]} */
const DEPTH_USES = [undefined, "test", "write"];

export class Brushes {
  /** Whether opaque meshes are expected, so that all else has to be tested against their depths. */
  expectsDepth = false;
  /** @type {WeakMap<Variant, [Technique, Switches][]>} */
  #recipes = new WeakMap();
  #gpu;
  #assets;
  #stored;

  /** @param {Gpu} gpu @param {Map<string, Asset>} assets */
  constructor(gpu, assets) {
    this.#gpu = gpu;
    this.#assets = assets;
    this.#stored = new StoredTextures(gpu, assets);
    this.builtIn = new BuiltInTextures(gpu);
    this.meshes = new Meshes(gpu);
  }

  /** Whether it has not yet arrived, so that there is nothing to draw. @param {Variant} variant */
  lacksMesh({ mesh }) {
    return !!mesh && !this.#assets.has(mesh);
  }

  /** There is none until all of it is ready. Asking starts on that. @param {Variant} variant @returns {Brush | undefined} */
  of(variant) {
    if (this.lacksMesh(variant)) return;
    const [gpu, { look, material }] = [this.#gpu, variant];
    const { mesh, bitmap } = this.#assets.get(variant.mesh ?? "") ?? {};
    const hasOwnPicture = !!(bitmap && material.IS_BARE);
    const picture = this.#stored.of(hasOwnPicture ? variant.mesh : variant.storedTexture, look.blend === "premultiplied");
    // Its mipmaps' shaders are on their way, unless the GPU cannot hold it at all.
    if (hasOwnPicture && !picture && Math.max(bitmap.width, bitmap.height) <= gpu.device.maxSide) return;
    this.builtIn.include(layerOf(look.texture));
    const textures = [picture, this.#overlay(look.mask, "dot"), this.#overlay(look.dissolve?.noise, "noise")];
    const usualDepth = this.expectsDepth && gpu.device.bakesDepth ? "test" : undefined;
    // A stored texture is a dot until its shaders are ready.
    for (const hasPicture of picture ? (hasOwnPicture ? [true] : [true, false]) : [false]) {
      const recipe = (/** @type {Technique['depth']} */ depth) => this.#recipe(variant, mesh, hasPicture, depth);
      const opaque = material.IS_PARTLY_OPAQUE && gpu.pipeline(...recipe("write"));
      const wanted = gpu.pipeline(...recipe(usualDepth));
      // What was showing when the first mesh came goes on as it was for a while. Else it would blink.
      const pipeline = wanted ?? gpu.compiled(...recipe(undefined));
      if (pipeline && (opaque || !material.IS_PARTLY_OPAQUE)) return { pipeline, opaque, testsDepth: !!wanted, textures, mesh };
    }
  }

  /** Frees what it has made of an asset. @param {string} path @param {Asset} asset */
  forget(path, { mesh }) {
    this.#stored.forget(path);
    if (mesh) this.meshes.forget(mesh);
  }

  /** @param {Overlay | undefined} overlay @param {string} standIn For a stored one, until it has arrived. */
  #overlay(overlay, standIn) {
    if (!overlay) return;
    const path = assetOf(overlay.texture);
    return this.#stored.of(path) ?? this.builtIn.single(layerOf(path ? standIn : overlay.texture));
  }

  /**
   * @param {Variant} variant @param {Mesh | undefined} mesh @param {boolean} hasPicture @param {Technique['depth']} depth
   * @returns {[Technique, Switches]}
   */
  #recipe(variant, mesh, hasPicture, depth) {
    const known = this.#recipes.get(variant) ?? [];
    this.#recipes.set(variant, known);
    const index = 2 * DEPTH_USES.indexOf(depth) + +hasPicture;
    if (known[index]) return known[index];
    const [{ material }, isOpaque] = [variant, depth === "write"];
    const { IS_BARE, HAS_MASK, HAS_RAMP, HAS_DISSOLVE } = material;
    // The inside shows through holes. Without a depth test it could lie over the outside.
    const hasHoles = mesh?.hasHoles || HAS_MASK || HAS_RAMP || HAS_DISSOLVE || !IS_BARE;
    const technique = {
      vertex: mesh ? "meshes_vertex" : material.IS_RIBBON ? "ribbons_vertex" : "sprites_vertex",
      fragment: "particles_fragment",
      targets: [material.IS_SRGB ? SRGB_VALUES : this.#gpu.device.lightFormat],
      blend: isOpaque ? undefined : BLENDS[Number(material.BLENDING)],
      depth,
      isMesh: !!mesh,
      culls: !!(mesh?.isClosed && (isOpaque ? !hasHoles : material.IS_PARTLY_OPAQUE)),
      repeats: !!(mesh || material.HAS_SURFACE),
    };
    const shading = { HAS_PICTURE: hasPicture, IS_BARE: IS_BARE && !hasPicture, HAS_OWN_PICTURE: IS_BARE && hasPicture };
    return (known[index] = [interned(technique), interned({ ...material, ...shading, IS_OPAQUE_PASS: isOpaque })]);
  }
}
