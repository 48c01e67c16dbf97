// What a layer's look takes to draw. The wire leaves each key out unless it is in use. See protocol/src/look.rs.

/** @import { Look, Named } from './types.js' */

/** In the order of their texture array. */
export const BUILT_IN_TEXTURES = ["dot", "star", "disc", "ring", "square", "puff", "noise"];

/** A texture's place among those. A stored one is a dot until it has arrived. @param {Named} texture */
export function layerOf(texture) {
  return Math.max(BUILT_IN_TEXTURES.indexOf(/** @type {string} */ (texture)), 0);
}

/** The path of a texture's asset, if it is a stored one. @param {Named | undefined} texture */
export function assetOf(texture) {
  return typeof texture === "object" ? `textures/${texture.stored}` : undefined;
}

/** Likewise for its mesh, if it has one. A built-in mesh is an asset too. @param {Look} look */
export function meshOf({ mesh }) {
  return typeof mesh === "object" ? `meshes/${mesh.stored}` : mesh && `built-in/${mesh}`;
}

/** The paths of all that a viewer has to fetch for it. @param {Look} look */
export function assetsOf(look) {
  const textures = [look.texture, look.mask?.texture, look.dissolve?.noise.texture];
  return [...textures.map(assetOf), meshOf(look)].flatMap((path) => path ?? []);
}

/** Whether its pixels need more than a texture and a colour. @param {Look} look */
export function hasSurface({ mapping, mask, dissolve, ramp, soft, flipbook }) {
  return !!(mapping || mask || dissolve || ramp || soft || flipbook?.is_blended);
}

/** Whether it has any of what few layers do, and so four more rows. @param {Look} look */
export function isExtended(look) {
  return !!(look.pivot || look.is_mirrored || look.band || look.is_lit || look.mesh) || hasSurface(look);
}

/** Whether it is a mesh whose opaque pixels hide what is behind them. @param {Look} look */
export function canHide({ mesh, blend, soft, rim }) {
  return !!mesh && blend === "alpha" && !soft && !rim;
}
