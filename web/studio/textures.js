// The stored textures, and storing pictures as textures.

import { etagOf, listTextures, send, unchangedSince } from "./api.js";
import { effectSchema } from "./editor/library.js";
import { freeName, nameOfFile } from "./names.js";
import { button, iconButton } from "./ui/buttons.js";
import { ask } from "./ui/dialogs.js";
import { h, keyedList } from "./ui/dom.js";
import { messageOf, toast } from "./ui/toasts.js";

/** @import { TextureSummary } from './api.js' */

/** Has a `change` event when this page has stored a texture. */
export const textureEvents = new EventTarget();

/** @param {File} file */
export function isPicture(file) {
  return file.type.startsWith("image/") || /\.(png|jpe?g|webp)$/i.test(file.name);
}

/** @param {Blob} one @param {Blob} other */
async function areEqual(one, other) {
  if (one.size !== other.size) return false;
  const [a, b] = (await Promise.all([one.arrayBuffer(), other.arrayBuffer()])).map((it) => new Uint8Array(it));
  return a.every((byte, index) => byte === b[index]);
}

/** @param {string} name */
export async function readTexture(name) {
  return (await send("GET", `/v1/textures/${name}`)).blob();
}

/**
 * @typedef {object} Placed A picture, and the name that it is to have.
 * @property {File} picture
 * @property {string} name
 * @property {boolean} [isStored] Whether it has that name already.
 * @property {string} [replaces] The tag of another picture that has.
 */

/** A texture with a built-in one's name would stand in for it in every stored effect. @param {File} picture */
async function nameOfPicture(picture) {
  const builtIn = (await effectSchema()).root.$defs.look.properties.texture.examples;
  const name = nameOfFile(picture.name, "texture");
  return builtIn.includes(name) ? `my-${name}` : name;
}

/**
 * Chooses the pictures' names, asking before one replaces another, and stores nothing. Null if the user cancels.
 * @param {File[]} pictures
 */
export async function placeTextures(pictures) {
  const stored = await listTextures();
  /** @type {Placed[]} */
  const placed = [];
  for (const picture of pictures) {
    const taken = placed.map((it) => it.name);
    const name = freeName(await nameOfPicture(picture), taken);
    const old = stored.find((it) => it.name === name);
    if (!old || (await areEqual(await readTexture(name), picture))) {
      placed.push({ picture, name, isStored: !!old });
      continue;
    }
    const question = `Every effect that draws with “${name}” would change, on every screen.`;
    const answer = await ask(`Replace the texture “${name}”?`, question, { "Keep both": "", Replace: "danger" });
    if (!answer) return null;
    if (answer === "Replace") placed.push({ picture, name, replaces: `"${old.hash}"` });
    else placed.push({ picture, name: freeName(name, [...taken, ...stored.map((it) => it.name)]) });
  }
  return placed;
}

/**
 * If one is refused, it takes back those that it added. Replacements cannot be taken back, so they go last.
 * @param {Placed[]} placed
 */
export async function storeTextures(placed) {
  const wanted = placed.filter((it) => !it.isStored).sort((a, b) => Number(!!a.replaces) - Number(!!b.replaces));
  const added = [];
  try {
    for (const { picture, name, replaces = null } of wanted) {
      const response = await send("PUT", `/v1/textures/${name}`, { body: picture, headers: unchangedSince(replaces) });
      if (!replaces) added.push({ name, headers: unchangedSince(etagOf(response)) });
    }
  } catch (error) {
    await Promise.allSettled(added.map(({ name, headers }) => send("DELETE", `/v1/textures/${name}`, { headers })));
    throw error;
  } finally {
    textureEvents.dispatchEvent(new Event("change"));
  }
}

/** Stores each that it can. @param {File[]} files */
export async function uploadTextures(files) {
  for (const file of files) {
    try {
      const placed = await placeTextures([file]);
      if (!placed) continue;
      await storeTextures(placed);
      toast(`Stored the texture “${placed[0].name}”`);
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

/** @param {TextureSummary} texture @param {() => Promise<void>} refresh */
function textureCard({ name, hash, width, height }, refresh) {
  const picture = h("img", { alt: "", onload: () => URL.revokeObjectURL(picture.src) });
  const nearby = new IntersectionObserver(async ([{ isIntersecting }]) => {
    if (!isIntersecting) return;
    nearby.disconnect();
    picture.src = URL.createObjectURL(await readTexture(name));
  });
  const remove = iconButton("trash", `Delete ${name}`, async () => {
    if (!(await ask(`Delete the texture “${name}”?`, "This cannot be undone.", { Delete: "danger" }))) return;
    await send("DELETE", `/v1/textures/${name}`, { headers: unchangedSince(`"${hash}"`) });
    await refresh();
    document.querySelector("main")?.focus();
  });
  const caption = h("div", { class: "caption" }, h("h2", {}, name), h("p", {}, `${width} × ${height}`));
  const element = h("li", { class: "card" }, h("div", { class: "picture texture" }, picture), caption, remove);
  nearby.observe(element);
  return { element, update() {} };
}

/** @param {AbortSignal} signal */
export async function texturesPage(signal) {
  const cards = h("ul", { class: "cards" });
  const hint = "Drop a PNG, JPEG or WebP file anywhere. A layer can draw with it, or be born in its shape.";
  const empty = h("div", { class: "empty outlined" }, h("h2", {}, "No textures yet"), h("p", {}, hint));
  const showCards = keyedList(
    cards,
    (/** @type {TextureSummary} */ it) => `${it.name} ${it.hash}`,
    (it) => textureCard(it, refresh),
  );

  async function refresh() {
    const textures = await listTextures();
    showCards(textures);
    empty.hidden = textures.length > 0;
  }

  await refresh();
  textureEvents.addEventListener("change", refresh, { signal });
  const upload = button("Upload", () => chooseFiles("image/png,image/jpeg,image/webp", uploadTextures), {
    icon: "upload",
    look: "primary",
  });
  const heading = h("div", {}, h("h1", {}, "Textures"), h("p", {}, "Pictures that all effects share."));
  return h("div", { class: "listing" }, h("header", {}, heading, upload), cards, empty);
}
