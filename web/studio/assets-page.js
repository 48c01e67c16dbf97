// The page of the stored textures, meshes or fonts.

import { listAssets, send, unchangedSince } from "./api.js";
import { assetEvents, chooseFiles, readAsset, tagOf, uploadAssets } from "./assets.js";
import { titleOf } from "./form/field.js";
import { button, iconButton } from "./ui/buttons.js";
import { ask } from "./ui/dialogs.js";
import { h, keyedList } from "./ui/dom.js";

/** @import { AssetSummary } from './api.js' */
/** @import { AssetKind } from './asset-kinds.js' */

/** It is fetched when it comes into view. @param {string} name */
function texturePicture(name) {
  const picture = h("img", { alt: "", onload: () => URL.revokeObjectURL(picture.src) });
  const element = h("div", { class: "picture texture" }, picture);
  const nearby = new IntersectionObserver(async ([{ isIntersecting }]) => {
    if (!isIntersecting) return;
    nearby.disconnect();
    picture.src = URL.createObjectURL(await readAsset("textures", name));
  });
  nearby.observe(element);
  return element;
}

/** @param {AssetKind} kind @param {AssetSummary} asset @param {() => Promise<void>} refresh */
function assetCard(kind, asset, refresh) {
  const [{ noun, section, caption }, { name }] = [kind, asset];
  const remove = iconButton("trash", `Delete ${name}`, async () => {
    const tag = await tagOf(kind, asset);
    if (!(await ask(`Delete the ${noun} “${name}”?`, "This cannot be undone.", { Delete: "danger" }))) return;
    await send("DELETE", `/v1/${section}/${name}`, { headers: unchangedSince(tag) });
    await refresh();
    document.querySelector("main")?.focus();
  });
  const text = h("div", { class: "caption" }, h("h2", {}, name), h("p", {}, caption(asset)));
  return { element: h("li", { class: "card" }, noun === "texture" && texturePicture(name), text, remove), update() {} };
}

/** @param {AssetKind} kind @param {AbortSignal} signal */
export async function assetsPage(kind, signal) {
  const { section, endings, summary, hint } = kind;
  const cards = h("ul", { class: "cards" });
  const empty = h("div", { class: "empty outlined" }, h("h2", {}, `No ${section} yet`), h("p", {}, hint));
  const showCards = keyedList(
    cards,
    (/** @type {AssetSummary} */ it) => `${it.name} ${it.hash}`,
    (it) => assetCard(kind, it, refresh),
  );

  async function refresh() {
    const assets = await listAssets(section);
    showCards(assets);
    empty.hidden = assets.length > 0;
  }

  await refresh();
  assetEvents.addEventListener("change", refresh, { signal });
  const choose = () => chooseFiles(endings.join(), (files) => uploadAssets(files, kind));
  const upload = button("Upload", choose, { icon: "upload", look: "primary" });
  const heading = h("div", {}, h("h1", {}, titleOf(section)), h("p", {}, summary));
  return h("div", { class: "listing" }, h("header", {}, heading, upload), cards, empty);
}
