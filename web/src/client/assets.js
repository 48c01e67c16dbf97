// Fetches and decodes the textures and meshes that a scene draws with, and the colliders that its solids are made of.
// An asset's path is `textures/HASH`, `meshes/HASH`, `colliders/HASH`, or for a mesh `built-in/NAME`.

import { VERTEX_BYTES } from "../gpu/layout.js";
import { authorizedFetch } from "./address.js";

/** @import { Geometry } from "../gpu/device.js" */
/** @import { Viewer } from "../viewer.js" */
/** @import { Address } from "./address.js" */

/**
 * One that `isClosed` has an inside that cannot be seen. One that `hasHoles` lets light through by its own colours.
 * @typedef {Geometry & {isClosed: boolean, hasHoles: boolean}} Mesh
 */

/**
 * A texture, a mesh that may have a picture of its own, or the rows of a collider.
 * @typedef {{bitmap?: ImageBitmap, mesh?: Mesh, collider?: Int32Array}} Asset
 */

const ASSET_PATIENCE = 60000;
const ASSET_RETRY = 5000;
/** "SPCM" as a number, and the bytes of a mesh's header. */
const [MESH_MAGIC, MESH_HEADER] = [0x4d435053, 20];
/** The bytes of a collider's header. */
const COLLIDER_HEADER = 80;

/** Its rows, as protocol/src/collider.rs has them. @param {string} hash Of its source. @param {ArrayBuffer} bytes */
function decodeCollider(hash, bytes) {
  if (new TextDecoder().decode(bytes.slice(0, COLLIDER_HEADER)) !== `SPCC${hash}`.padEnd(COLLIDER_HEADER, "\0"))
    throw new Error("the server sent another file");
  const words = new Int32Array(bytes, COLLIDER_HEADER);
  const [x, y, z] = words;
  const rows = z ? words[4 + x * y * z] : 1 + Math.ceil((x * y) / 8);
  if (rows * 4 !== words.length) throw new Error("it is not a whole collider");
  return words;
}

/** With its bytes as they are, which is how a viewer wants it. @param {Blob} file */
function decodePicture(file) {
  return createImageBitmap(file, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
}

/** @param {string} path @param {Blob} file @returns {Promise<Asset>} */
export async function decodeAsset(path, file) {
  if (path.startsWith("textures/")) return { bitmap: await decodePicture(file) };
  const bytes = await file.arrayBuffer();
  if (path.startsWith("colliders/")) return { collider: decodeCollider(path.split("/")[1], bytes) };
  const [magic, flags, corners, count, pictureBytes] = new Uint32Array(bytes, 0, Math.min(file.size, MESH_HEADER) >> 2);
  const start = MESH_HEADER + corners * VERTEX_BYTES;
  if (magic !== MESH_MAGIC || start + 4 * count + pictureBytes !== file.size) throw new Error("it is not a whole mesh");
  const [vertices, indices] = [new Uint8Array(bytes, MESH_HEADER, start - MESH_HEADER), new Uint32Array(bytes, start, count)];
  const mesh = { vertices, indices, isClosed: !!(flags & 1), hasHoles: !!(flags & 2) };
  return { mesh, bitmap: pictureBytes ? await decodePicture(file.slice(-pictureBytes)) : undefined };
}

/** @param {Pick<Address, "root" | "api" | "token">} address @param {string} path */
export async function fetchAsset({ root, api, token }, path) {
  const [kind, name] = path.split("/");
  const [isStored, isCollider] = [kind !== "built-in", kind === "colliders"];
  const url = `${isStored ? `${api}/${kind}` : `${root}/meshes`}/${encodeURIComponent(name)}`;
  const answer = await authorizedFetch(isStored ? { token } : {}, url, ASSET_PATIENCE * (isCollider ? 10 : 1));
  if (!answer.ok) throw new Error(`status ${answer.status}`);
  const file = await answer.blob();
  // A page on plain http has no SHA-256, and a collider has the hash of what it was baked from.
  const digest = isStored && !isCollider && (await crypto.subtle?.digest("SHA-256", await file.arrayBuffer()));
  const differs = (/** @type {number} */ byte, /** @type {number} */ at) =>
    byte !== parseInt(name.slice(2 * at, 2 * at + 2), 16);
  if (digest && new Uint8Array(digest, 0, 16).some(differs)) throw new Error("the server sent another file");
  return decodeAsset(path, file);
}

export class AssetFetcher {
  #address;
  #onArrival;
  /** When each that was asked for may be asked for again. @type {Map<string, number>} */
  #asked = new Map();

  /** @param {Address} address @param {(path: string, asset: Asset) => void} onArrival */
  constructor(address, onArrival) {
    this.#address = address;
    this.#onArrival = onArrival;
  }

  /** Asks for what a viewer lacks. @param {Pick<Viewer, "missingAssets">} viewer */
  update(viewer) {
    for (const path of viewer.missingAssets()) {
      if (performance.now() >= (this.#asked.get(path) ?? 0)) this.#fetch(path);
    }
  }

  /** @param {string} path */
  async #fetch(path) {
    this.#asked.set(path, Infinity);
    try {
      this.#onArrival(path, await fetchAsset(this.#address, path));
      this.#asked.delete(path);
    } catch (error) {
      console.warn(`Sparkcast cannot fetch ${path}: ${error}`);
      this.#asked.set(path, performance.now() + ASSET_RETRY);
    }
  }
}
