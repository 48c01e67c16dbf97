// What importing a Godot scene adds: the files that come with it, and the choice of an emitter.

import { button } from "./ui/buttons.js";
import { openDialog } from "./ui/dialogs.js";
import { h } from "./ui/dom.js";

/** @param {File} file */
export const isScene = ({ name }) => /\.tscn$/i.test(name);

/**
 * Those that are no effects of their own beside a scene: Godot's other files, and the scenes that another instances.
 * @param {File[]} files
 */
export async function partsOfScenes(files) {
  const scenes = files.filter(isScene);
  const texts = await Promise.all(scenes.map((it) => it.text()));
  const isInstanced = (/** @type {File} */ scene) =>
    texts.some((text, index) => scenes[index] !== scene && ["/", '"'].some((it) => text.includes(`${it}${scene.name}"`)));
  const instanced = scenes.filter(isInstanced);
  const others = files.filter(({ name }) => /\.(tres|res|svg|gdshader|gd|godot|import|uid|bin|mtl)$/i.test(name));
  if (!scenes.length) return [];
  // Of scenes that instance each other, the server says so.
  return [...others, ...instanced.slice(instanced.length === scenes.length ? 1 : 0)];
}

/**
 * Gives an emitter's path, "" for all of them, or null if it is cancelled.
 * @param {string} fileName @param {string[]} paths
 * @returns {Promise<string | null>}
 */
export function askEmitter(fileName, paths) {
  const choice = h(
    "select",
    {},
    h("option", { value: "" }, `All ${paths.length}, placed as in the scene`),
    paths.map((path) => h("option", { value: path }, path === "." ? "The root node" : path)),
  );
  const footer = h(
    "footer",
    {},
    button("Cancel", () => dialog.close()),
    button("Import", () => dialog.close("import"), { look: "primary" }),
  );
  const dialog = openDialog(`Import ${fileName}`, h("label", { class: "stacked" }, "Emitters", choice), footer);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue ? choice.value : null)));
}
