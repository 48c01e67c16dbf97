// The kinds of file that the server stores for effects to name. Each is at `/v1/` and its `section`.

import { counted } from "./names.js";

/** @import { AssetSummary } from './api.js' */

/**
 * @typedef {object} AssetKind
 * @property {"texture" | "mesh" | "font"} noun Also the key that names one in a definition.
 * @property {string} section
 * @property {string[]} endings
 * @property {boolean} [isBaked] Whether its listed hash is that of what viewers get, and so is not its file's tag.
 * @property {string} summary @property {string} hint
 * @property {(asset: AssetSummary) => string} caption
 */

/** @type {AssetKind[]} */
export const ASSET_KINDS = [
  {
    noun: "texture",
    section: "textures",
    endings: [".png", ".jpg", ".jpeg", ".webp"],
    summary: "Pictures that all effects share.",
    hint: "Drop a PNG, JPEG or WebP file anywhere. A layer can draw with it, or be born in its shape.",
    caption: ({ width, height }) => `${width} × ${height}`,
  },
  {
    noun: "mesh",
    section: "meshes",
    endings: [".glb", ".gltf", ".obj"],
    isBaked: true,
    summary: "Models that all effects share.",
    hint: "Drop a glTF or OBJ file anywhere. A layer can draw it, or be born on its surface.",
    caption: ({ triangles = 0 }) => counted(triangles, "triangle"),
  },
  {
    noun: "font",
    section: "fonts",
    endings: [".ttf", ".otf"],
    summary: "Typefaces that all effects share.",
    hint: "Drop a TrueType or OpenType file anywhere. A layer can be born in the shape of a text that is set in it.",
    caption: ({ media_type }) => (media_type === "font/otf" ? "OpenType" : "TrueType"),
  },
];

/** None for a file that may be an effect. @param {File} file */
export function kindOfFile({ name, type }) {
  const named = ASSET_KINDS.find(({ endings }) => endings.some((it) => name.toLowerCase().endsWith(it)));
  return named ?? (type.startsWith("image/") ? ASSET_KINDS[0] : undefined);
}
