// The stored textures, and storing a picture as one.

import { listTextures, send, unchangedSince } from "./api.js";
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
 * Stores a picture, asking before it replaces another. Gives its name, or null if the user declined.
 * @param {string} wanted @param {Blob} picture
 */
export async function storeTexture(wanted, picture) {
  const stored = await listTextures();
  const old = stored.find(({ name }) => name === wanted);
  if (old && (await areEqual(await readTexture(wanted), picture))) return wanted;
  const question = `Every effect that draws with “${wanted}” would change, on every screen.`;
  const answer = old
    ? await ask(`Replace the texture “${wanted}”?`, question, { "Keep both": "", Replace: "danger" })
    : "Store";
  if (!answer) return null;
  const name =
    answer === "Keep both"
      ? freeName(
          wanted,
          stored.map((it) => it.name),
        )
      : wanted;
  await send("PUT", `/v1/textures/${name}`, {
    body: picture,
    headers: unchangedSince(answer === "Replace" ? `"${old?.hash}"` : null),
  });
  textureEvents.dispatchEvent(new Event("change"));
  return name;
}

/** Stores each that it can, and gives their names by their files'. @param {File[]} files */
export async function uploadTextures(files) {
  /** @type {Map<string, string>} */
  const names = new Map();
  for (const file of files) {
    try {
      const name = await storeTexture(nameOfFile(file.name, "texture"), file);
      if (!name) continue;
      names.set(file.name, name);
      toast(`Stored the texture “${name}”`);
    } catch (error) {
      toast(`${file.name}: ${messageOf(error)}`, true);
    }
  }
  return names;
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
