// Another tool's effect, which the server converts. It opens as an unsaved one.

import { call } from "./api.js";
import { openNew, takenNames, textOf } from "./editor/library.js";
import { freeName, nameOfFile } from "./names.js";
import { isPicture, placeTextures, storeTextures, uploadTextures } from "./textures.js";
import { messageOf, toast } from "./ui/toasts.js";

/**
 * Where a definition names textures, each as an object and its key.
 * @param {any} effect @returns {[Record<string, string>, string][]}
 */
function textureMentions({ layers, params }) {
  const users = layers.flatMap((/** @type {any} */ layer) => [layer.look, ...(layer.init ?? [])]);
  /** @type {Map<any, string>} */
  const mentions = new Map();
  for (const user of users) {
    if (user?.texture?.param) mentions.set(params[user.texture.param], "default");
    else if (user?.texture) mentions.set(user, "texture");
  }
  return [...mentions];
}

/** A definition may name it with its ending or without. @param {string} texture @param {File[]} pictures */
function pictureNamed(texture, pictures) {
  const stemOf = (/** @type {string} */ name) => name.replace(/\.(png|jpe?g|webp)$/i, "");
  return pictures.find(({ name }) => stemOf(name) === stemOf(texture));
}

/** @param {File} file @param {File[]} pictures */
async function convert(file, pictures) {
  const form = new FormData();
  form.append("file", file);
  for (const picture of pictures) form.append("picture", picture);
  /** @type {{effect: any, warnings: string[], textures: {name: string, data: string}[]}} */
  const { effect, warnings, textures } = await call("POST", "/v1/imports", form);
  const made = textures.map(
    ({ name, data }) => new File([Uint8Array.from(atob(data), (it) => it.charCodeAt(0))], name),
  );
  return { effect, warnings, made };
}

/**
 * The server refuses an effect in our own format until its textures are stored. So one that names a dropped picture is
 * taken as it is, and the editor shows any other fault. Null for any other file.
 * @param {File} file @param {File[]} pictures
 */
async function readOwnFormat(file, pictures) {
  try {
    const effect = JSON.parse(await file.text());
    const namesOne = textureMentions(effect).some(([owner, key]) => pictureNamed(owner[key], pictures));
    return namesOne ? { effect, warnings: [], made: [] } : null;
  } catch {
    return null;
  }
}

/** Stores nothing until it is converted and every question is answered. @param {File} file @param {File[]} pictures */
async function importEffect(file, pictures) {
  const { effect, warnings, made } = (await readOwnFormat(file, pictures)) ?? (await convert(file, pictures));
  const mentions = textureMentions(effect);
  const sources = mentions.map(([owner, key]) => pictureNamed(owner[key], [...made, ...pictures]));
  const placed = await placeTextures([...new Set(sources.filter((it) => !!it))]);
  if (!placed) return toast(`${file.name} was not imported`);
  mentions.forEach(([owner, key], index) => {
    owner[key] = placed.find(({ picture }) => picture === sources[index])?.name ?? owner[key];
  });
  const [text, taken] = await Promise.all([textOf(effect), takenNames()]);
  await storeTextures(placed);
  openNew(freeName(nameOfFile(file.name, "imported"), taken), text, warnings);
}

/** Pictures alone become textures. With other files, they serve the effects in those. @param {File[]} files */
export async function takeFiles(files) {
  const [pictures, effects] = [files.filter(isPicture), files.filter((it) => !isPicture(it))];
  if (!effects.length) return uploadTextures(pictures);
  for (const file of effects) {
    await importEffect(file, pictures).catch((error) => toast(`${file.name}: ${messageOf(error)}`, true));
  }
}
