// What shaders are specialised to. Only the modules in use are compiled in, and numbers are data, so effects that
// differ only in their numbers share a pipeline and a dispatch.

import { UPDATE_KINDS } from "../timeline/kinds.js";
import { assetOf, assetsOf, canHide, hasSurface, isExtended, meshOf } from "../timeline/look.js";
import { boundModules } from "../timeline/params.js";
import { hasTrait, isTethered } from "../timeline/program.js";
import { FACINGS, updateList } from "./table.js";

/** @import { Lineage } from '../timeline/program.js' */
/** @import { Emit, Layer, Look } from '../timeline/types.js' */

/**
 * The shaders' overrides. One that is left out is 0.
 * @typedef {Record<string, number | boolean | undefined>} Switches
 */

/**
 * Equal switches are one object, so they can be compared and looked up by identity.
 * @typedef {object} Variant
 * @property {Switches} occupancy What every shader must know to tell who is in a slot, and where.
 * @property {Switches} kernel For `advance`.
 * @property {Switches} material For drawing.
 * @property {number} roundTicks The most ticks in one dispatch.
 * @property {number} stepCost The most that a step costs, where one under gravity alone is 1.
 * @property {Look} look Without its values.
 * @property {string} [storedTexture] The path of that asset.
 * @property {string} [mesh] Likewise.
 * @property {string} assetKey The same for those that are drawn with the same textures and mesh.
 */

export const SLOTS_DESCENDED = 1;
const SLOTS_RECURRING = 2;

/** Mesa's software drivers silently leave every loop once a thread has made 65,535 iterations in all. */
const MAX_ITERATIONS = 48000;
const MAX_ROUND_TICKS = 256;

const SWEEP_COST = 160;

/** @type {Map<string, any>} */
const objectsByText = new Map();
/** @type {WeakMap<Lineage, Variant[]>} */
const variantsByLineage = new WeakMap();

/** The one object with these contents. @template T @param {T} object @returns {T} */
export function interned(object) {
  const text = JSON.stringify(object);
  if (!objectsByText.has(text)) objectsByText.set(text, object);
  return objectsByText.get(text);
}

/** Each once, as the shaders name them. @param {{kind: string}[]} modules */
function kindsIn(modules) {
  return [...new Set(modules.map(({ kind }) => kind.toUpperCase()))].sort();
}

/** @param {Lineage} lineage @param {boolean} isPopulation @param {boolean} isPosed @param {boolean} isAnchored */
export function variantOf(lineage, isPopulation, isPosed, isAnchored) {
  const variants = variantsByLineage.get(lineage.original) ?? [];
  variantsByLineage.set(lineage.original, variants);
  const index = +isPopulation + 2 * +isPosed + 4 * +isAnchored;
  return (variants[index] ??= newVariant(lineage, isPopulation, isPosed, isAnchored));
}

/** Whether it makes any particles beside a population. @param {Emit} emit */
export function makesBirths({ rate, burst, per_tick, bursts, per_distance }) {
  return [rate[1], burst[1], per_tick[1], bursts, per_distance].some(Boolean);
}

/** Whether a lineage's slots are reborn in the shader. @param {Lineage} lineage */
export function hasRecurringSlots({ layers, links, last }) {
  return !!layers[0].emit?.population && !links.length && last.look.facing?.type !== "ribbon";
}

/** @param {Layer[]} layers @returns {Switches} */
function initSwitches(layers) {
  return Object.fromEntries(kindsIn(layers.flatMap((layer) => layer.init)).map((kind) => ["HAS_INIT_" + kind, true]));
}

/** The switches of what few looks have. @param {Layer} layer @returns {Switches} */
function extendedSwitches(layer) {
  const { look } = layer;
  const [IS_MESH, HAS_SURFACE] = [!!look.mesh, hasSurface(look)];
  return {
    IS_EXTENDED: isExtended(look),
    IS_BEAM: look.facing?.type === "ribbon" && isTethered(layer),
    HAS_PLANE_BAND: !!look.band?.plane,
    HAS_SPAN_BAND: !!look.band?.span,
    IS_MESH,
    // Even a solid mesh has the shaders for one that is not, so that nothing is compiled when it begins to fade.
    IS_PARTLY_OPAQUE: canHide(look),
    IS_BARE: (IS_MESH || HAS_SURFACE) && look.texture === "square",
    HAS_SURFACE,
    HAS_MASK: !!look.mask,
    HAS_RAMP: !!look.ramp,
    HAS_DISSOLVE: !!look.dissolve,
    IS_SOFT: !!look.soft,
    BLENDS_FRAMES: !!look.flipbook?.is_blended,
    ...(look.facing?.type === "normal" && {
      FACES_NORMAL: true,
      IS_BOUND: boundModules(layer).length > 0,
      ...initSwitches([layer]),
    }),
  };
}

/**
 * @param {Lineage} lineage @param {boolean} isPopulation @param {boolean} isPosed @param {boolean} isAnchored
 * @returns {Variant}
 */
function newVariant({ layers, links, last, isFated, isSwept, isTraced, isInLevel }, isPopulation, isPosed, isAnchored) {
  const SLOTS = isPopulation ? SLOTS_RECURRING : links.length ? SLOTS_DESCENDED : 0;
  const IS_LOCAL = !!layers[0].is_local;
  const IS_SPACED = SLOTS > 0 && layers.some((layer) => layer.places);
  const placing = { IS_POSED: isPosed, IS_LOCAL, IS_SPACED, IS_TETHERED: isTethered(layers[0]) };
  const KEEPS_NORMAL = last.look.facing?.type === "contact";
  const occupancy = interned({ SLOTS, IS_FATED: isFated, IS_TRACED: isTraced, KEEPS_NORMAL, ...placing });

  const updates = layers.flatMap((layer) => layer.update);
  const [UPDATE_LIST_LOW, UPDATE_LIST_HIGH] = updateList(last);
  const MAX_UPDATES = Math.max(...layers.map((layer) => layer.update.length));
  const IS_BOUND = layers.some((layer) => boundModules(layer).length);
  /** @type {Switches} */
  const kernel = {
    ...occupancy,
    IS_IN_PLACE: true,
    HAS_BIRTHS: true,
    IS_SWEPT: isSwept,
    IS_BOUND,
    IS_ALIGNED: links.some((child) => child.is_aligned),
    IS_IN_LEVEL: isInLevel,
    MAX_UPDATES,
    UPDATE_LIST_LOW,
    UPDATE_LIST_HIGH,
    ...initSwitches(layers),
  };
  // Only the kinds in use get a bit, so there can be more kinds than bits.
  const used = kindsIn(updates);
  used.forEach((kind, rank) => (kernel[kind] = 1 << rank));
  for (let place = 0; place < MAX_UPDATES; place++) {
    const older = kindsIn(layers.slice(0, -1).flatMap((layer) => layer.update[place] ?? []));
    kernel["ANCESTOR_KINDS_" + place] = older.reduce((bits, kind) => bits | (1 << used.indexOf(kind)), 0);
  }
  // A sweep has up to 8 legs. Where 16 lanes follow something, each may take its turn while the rest wait, unless they
  // sweep. Where they read values they always may.
  const loops = updates.reduce((sum, { kind }) => sum + UPDATE_KINDS[kind].iterations, 0);
  const follows = IS_LOCAL || updates.some((module) => hasTrait(module, "ToEmitter") || hasTrait(module, "ToTarget"));
  const lanes = IS_BOUND || (follows && !isSwept) ? 16 : 1;
  const ticks = Math.floor(MAX_ITERATIONS / layers.length / (4 + (1 + loops + 9 * +isSwept + 2 * +IS_BOUND) * lanes));

  const { look } = last;
  const IS_RIBBON = look.facing?.type === "ribbon";
  // The wire leaves each of these out unless it is in use.
  const { height, alpha, brightness, turning, other_color, color_variance, palette, summed, flipbook } = look;
  const IS_ELABORATE =
    [height, alpha, brightness, turning, other_color, color_variance, palette, summed, flipbook].some(Boolean) ||
    (look.facing?.type ?? "") in FACINGS ||
    links.some((child) => child.inherit_color);
  const [IS_SRGB, isPremultiplied] = [!!look.is_srgb, look.blend === "premultiplied"];
  const BLENDING = IS_SRGB && isPremultiplied ? 3 : ["multiply", "screen"].indexOf(look.blend) + 1;
  const IS_SORTED = !!look.is_sorted && !IS_RIBBON;
  const drawing = { IS_RIBBON, IS_ELABORATE, BLENDING, IS_SORTED, IS_SRGB, HAS_FLIPBOOK: !!flipbook };
  const storedTexture = assetOf(look.texture);
  const overlays = JSON.stringify([look.mask?.texture, look.dissolve?.noise.texture]);
  return {
    occupancy,
    kernel: interned(kernel),
    material: interned({ ...occupancy, IS_ANCHORED: isAnchored, ...drawing, ...extendedSwitches(last) }),
    roundTicks: Math.max(1, Math.min(ticks, MAX_ROUND_TICKS)),
    stepCost: updates.reduce(
      (sum, { kind }) => sum + UPDATE_KINDS[kind].cost + 4 * +IS_BOUND,
      layers.length * (1 + SWEEP_COST * +isSwept),
    ),
    look,
    storedTexture,
    mesh: meshOf(look),
    assetKey: [assetsOf(look), overlays, storedTexture && isPremultiplied, look.texture === "noise"].join(" "),
  };
}
