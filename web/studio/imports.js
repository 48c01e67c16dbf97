// Another tool's effect, which the server converts. It opens as an unsaved one.

import { send } from "./api.js";
import { openNew, takenNames, textOf } from "./editor/library.js";
import { isRecord } from "./json/pointer.js";
import { freeName, nameOfFile } from "./names.js";
import { isPicture, storeTexture, uploadTextures } from "./textures.js";
import { messageOf, toast } from "./ui/toasts.js";

/**
 * The definition with other names for its textures.
 * @param {any} value @param {Map<string, string>} names @returns {any}
 */
function withTextures(value, names) {
  if (Array.isArray(value)) return value.map((it) => withTextures(it, names));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, it]) => {
    const name = key === "texture" && typeof it === "string" && names.get(nameOfFile(it, it));
    return [key, name || withTextures(it, names)];
  });
  return Object.fromEntries(entries);
}

/** @param {File} file @param {Map<string, string>} pictures The stored textures' names, by those of their files. */
async function importEffect(file, pictures) {
  const query = [...pictures].map(([from, to]) => `texture=${encodeURIComponent(`${from}:${to}`)}`).join("&");
  const response = await send("POST", `/v1/imports${query && `?${query}`}`, { body: file });
  const { effect, warnings, textures } = await response.json();
  const names = new Map([...pictures].map(([from, to]) => [nameOfFile(from, from), to]));
  for (const { name, data } of textures) {
    const wanted = nameOfFile(name, name);
    try {
      const stored = await storeTexture(wanted, new Blob([Uint8Array.from(atob(data), (it) => it.charCodeAt(0))]));
      if (stored) names.set(wanted, stored);
      else warnings.push(`It draws with the stored texture “${wanted}”, and not with its own.`);
    } catch (error) {
      warnings.push(`Its texture “${wanted}” was not stored: ${messageOf(error)}`);
    }
  }
  const name = freeName(nameOfFile(file.name, "imported"), await takenNames());
  openNew(name, await textOf(withTextures(effect, names)), warnings);
}

/** Pictures become textures, and go first, since the other files may name them. @param {File[]} files */
export async function takeFiles(files) {
  const pictures = await uploadTextures(files.filter(isPicture));
  for (const file of files.filter((it) => !isPicture(it))) {
    await importEffect(file, pictures).catch((error) => toast(`${file.name}: ${messageOf(error)}`, true));
  }
}
