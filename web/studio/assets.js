// Stores files as textures, meshes and fonts.

import { etagOf, listAssets, send, unchangedSince } from "./api.js";
import { ASSET_KINDS, kindOfFile } from "./asset-kinds.js";
import { effectSchema } from "./editor/library.js";
import { freeName, nameOfFile } from "./names.js";
import { ask } from "./ui/dialogs.js";
import { h } from "./ui/dom.js";
import { messageOf, toast } from "./ui/toasts.js";

/** @import { AssetSummary } from './api.js' */
/** @import { AssetKind } from './asset-kinds.js' */

/** Has a `change` event when this page has stored any. */
export const assetEvents = new EventTarget();

/** @param {Blob} one @param {Blob} other */
async function areEqual(one, other) {
  if (one.size !== other.size) return false;
  const [a, b] = (await Promise.all([one.arrayBuffer(), other.arrayBuffer()])).map((it) => new Uint8Array(it));
  return a.every((byte, index) => byte === b[index]);
}

/** @param {string} section @param {string} name */
export async function readAsset(section, name) {
  return (await send("GET", `/v1/${section}/${name}`)).blob();
}

/** What a change to it must match. @param {AssetKind} kind @param {AssetSummary} asset */
export async function tagOf({ section, isBaked }, { name, hash }) {
  if (!isBaked) return `"${hash}"`;
  const response = await send("GET", `/v1/${section}/${name}`);
  response.body?.cancel();
  return etagOf(response);
}

/** All that are stored, by their kinds' nouns. */
export async function listAllAssets() {
  const entries = ASSET_KINDS.map(async ({ noun, section }) => /** @type {const} */ ([noun, await listAssets(section)]));
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * @typedef {object} Placed A file, and the name that it is to have.
 * @property {File} file
 * @property {AssetKind} kind
 * @property {string} name
 * @property {boolean} [isStored] Whether it has that name already.
 * @property {string} [replaces] The tag of another file that has.
 */

/** One with a built-in one's name would stand in for it in every stored effect. @param {File} file @param {string} noun */
async function nameOfAsset(file, noun) {
  const builtIn = (await effectSchema()).root.$defs.look.properties[noun]?.examples ?? [];
  const name = nameOfFile(file.name, noun);
  return builtIn.includes(name) ? `my-${name}` : name;
}

/**
 * Chooses the files' names, asking before one replaces another, and stores nothing. Null if the user cancels.
 * @param {File[]} files @param {AssetKind} usual For one whose name does not tell.
 */
export async function placeAssets(files, usual = ASSET_KINDS[0]) {
  /** @type {Placed[]} */
  const placed = [];
  for (const file of files) {
    const kind = kindOfFile(file) ?? usual;
    const [stored, taken] = [await listAssets(kind.section), placed.filter((it) => it.kind === kind).map((it) => it.name)];
    const name = freeName(await nameOfAsset(file, kind.noun), taken);
    const old = stored.find((it) => it.name === name);
    if (!old || (await areEqual(await readAsset(kind.section, name), file))) {
      placed.push({ file, kind, name, isStored: !!old });
      continue;
    }
    const replaces = await tagOf(kind, old);
    const question = `Every effect that draws with “${name}” would change, on every screen.`;
    const answer = await ask(`Replace the ${kind.noun} “${name}”?`, question, { "Keep both": "", Replace: "danger" });
    if (!answer) return null;
    if (answer === "Replace") placed.push({ file, kind, name, replaces });
    else placed.push({ file, kind, name: freeName(name, [...taken, ...stored.map((it) => it.name)]) });
  }
  return placed;
}

/**
 * If one is refused, it takes back those that it added. Replacements cannot be taken back, so they go last.
 * @param {Placed[]} placed
 */
export async function storeAssets(placed) {
  const wanted = placed.filter((it) => !it.isStored).sort((a, b) => Number(!!a.replaces) - Number(!!b.replaces));
  const added = [];
  try {
    for (const { file, kind, name, replaces = null } of wanted) {
      const path = `/v1/${kind.section}/${name}`;
      const response = await send("PUT", path, { body: file, headers: unchangedSince(replaces) });
      if (!replaces) added.push({ path, headers: unchangedSince(etagOf(response)) });
    }
  } catch (error) {
    await Promise.allSettled(added.map(({ path, headers }) => send("DELETE", path, { headers })));
    throw error;
  } finally {
    assetEvents.dispatchEvent(new Event("change"));
  }
}

/** Stores each that it can. @param {File[]} files @param {AssetKind} [usual] */
export async function uploadAssets(files, usual) {
  for (const file of files) {
    try {
      const placed = await placeAssets([file], usual);
      if (!placed) continue;
      await storeAssets(placed);
      toast(`Stored the ${placed[0].kind.noun} “${placed[0].name}”`);
    } catch (error) {
      toast(`${file.name}: ${messageOf(error)}`, true);
    }
  }
}

/** Opens the file chooser. @param {string} accept @param {(files: File[]) => unknown} onChosen */
export function chooseFiles(accept, onChosen) {
  const input = h("input", {
    type: "file",
    multiple: true,
    accept,
    onchange: () => onChosen([...(input.files ?? [])]),
  });
  input.click();
}
