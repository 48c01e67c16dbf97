// Another tool's effect, which the server converts. It opens as an unsaved one.

import { call } from "./api.js";
import { ASSET_KINDS, kindOfFile } from "./asset-kinds.js";
import { placeAssets, storeAssets, uploadAssets } from "./assets.js";
import { openNew, takenNames, textOf } from "./editor/library.js";
import { askEmitter, isScene, partsOfScenes } from "./godot.js";
import { freeName, nameOfFile } from "./names.js";
import { messageOf, toast } from "./ui/toasts.js";

/** @typedef {[owner: Record<string, string>, key: string, noun: string]} Mention */

/** Where a definition names assets. @param {any} effect @returns {Mention[]} */
function assetMentions({ layers, params }) {
  const users = layers.flatMap((/** @type {any} */ { look, init = [] }) => [look, look?.mask, look?.dissolve, ...init]);
  const nouns = [["mask", "texture"], ...ASSET_KINDS.map(({ noun }) => [noun, noun])];
  /** @type {Mention[]} */
  const mentions = [];
  for (const user of users) {
    for (const [key, noun] of nouns) {
      const param = user?.[key]?.param && params[user[key].param];
      if (param && !mentions.some(([owner]) => owner === param)) mentions.push([param, "default", noun]);
      else if (typeof user?.[key] === "string") mentions.push([user, key, noun]);
    }
  }
  return mentions;
}

/** A definition may name it with its ending or without. @param {Mention} mention @param {File[]} files */
function fileNamed([owner, key, noun], files) {
  const endings = ASSET_KINDS.find((it) => it.noun === noun)?.endings ?? [];
  const stemOf = (/** @type {string} */ name) =>
    name.replace(/\.[^.]*$/, (ending) => (endings.includes(ending.toLowerCase()) ? "" : ending));
  return files.find((file) => (kindOfFile(file)?.noun ?? "texture") === noun && stemOf(file.name) === stemOf(owner[key]));
}

/** @typedef {{name: string, data: string}} Made */

/**
 * Null if a question was cancelled.
 * @param {File} file @param {File[]} assets @param {string} [emitter] The one to take from a Godot scene.
 * @returns {Promise<{effect: any, warnings: string[], made: File[]} | null>}
 */
async function convert(file, assets, emitter) {
  const form = new FormData();
  form.append("file", file);
  for (const asset of assets) {
    if (kindOfFile(asset)?.noun === "texture") form.append("picture", asset);
    else if (isScene(file)) form.append("resource", asset);
  }
  const query = emitter ? `?${new URLSearchParams({ emitter })}` : "";
  /** @type {{effect: any, warnings: string[], textures: Made[], meshes: Made[], emitters: string[]}} */
  const { effect, warnings, textures, meshes, emitters } = await call("POST", `/v1/imports${query}`, form);
  if (!emitter && emitters.length > 1) {
    const chosen = await askEmitter(file.name, emitters);
    if (chosen === null) return null;
    if (chosen) return convert(file, assets, chosen);
  }
  // A name's ending says what kind of file it is.
  const made = [...textures, ...meshes.map((it) => ({ ...it, name: `${it.name}.obj` }))].map(
    ({ name, data }) => new File([Uint8Array.from(atob(data), (it) => it.charCodeAt(0))], name),
  );
  return { effect, warnings, made };
}

/**
 * The server refuses an effect in our own format until its assets are stored. So one that names a dropped file is
 * taken as it is, and the editor shows any other fault. Null for any other file.
 * @param {File} file @param {File[]} assets
 */
async function readOwnFormat(file, assets) {
  try {
    const effect = JSON.parse(await file.text());
    return assetMentions(effect).some((it) => fileNamed(it, assets)) ? { effect, warnings: [], made: [] } : null;
  } catch {
    return null;
  }
}

/** Stores nothing until it is converted and every question is answered. @param {File} file @param {File[]} assets */
async function importEffect(file, assets) {
  const read = (await readOwnFormat(file, assets)) ?? (await convert(file, assets));
  if (!read) return toast(`${file.name} was not imported`);
  const { effect, warnings, made } = read;
  const mentions = assetMentions(effect);
  const sources = mentions.map((it) => fileNamed(it, [...made, ...assets]));
  const placed = await placeAssets([...new Set(sources.filter((it) => !!it))]);
  if (!placed) return toast(`${file.name} was not imported`);
  mentions.forEach(([owner, key], index) => {
    owner[key] = placed.find((it) => it.file === sources[index])?.name ?? owner[key];
  });
  const [text, taken] = await Promise.all([textOf(effect), takenNames()]);
  await storeAssets(placed);
  openNew(freeName(nameOfFile(file.name, "imported"), taken), text, warnings);
}

/** Pictures, meshes and fonts alone are stored. With other files, they serve the effects in those. @param {File[]} files */
export async function takeFiles(files) {
  const parts = await partsOfScenes(files);
  const assets = files.filter((it) => kindOfFile(it) || parts.includes(it));
  const effects = files.filter((it) => !assets.includes(it));
  if (!effects.length) return uploadAssets(assets);
  for (const file of effects) {
    await importEffect(file, assets).catch((error) => toast(`${file.name}: ${messageOf(error)}`, true));
  }
}
