// Previews: the whole timeline of an effect or a show, which the server makes and stores nowhere.

import { fetchAsset } from "../../src/client/assets.js";
import { createViewer } from "../../src/viewer.js";
import { call, Problem } from "../api.js";
import { coveredScene, currentToken } from "../session.js";
import { h } from "../ui/dom.js";
import { withStandIns } from "./stand-in.js";

/** @import { Bounds } from '../../src/camera.js' */
/** @import { Viewer } from '../../src/viewer.js' */

/**
 * `standIns` names what it has in place of a scene's level.
 * @typedef {{timeline: any, ticks: number, bounds: Bounds | null, standIns?: string}} Preview
 */

/**
 * @param {any} subject A name or a definition, which a problem's pointer is into.
 * @param {{seed: number, seconds: number}} settings @param {"effect" | "show"} noun @returns {Promise<Preview>}
 */
export async function requestPreview(subject, { seed, seconds }, noun = "effect") {
  try {
    const preview = await call("POST", "/web/preview", { [noun]: subject, seed, seconds });
    // A show may bring solids and wind of its own.
    return noun === "show" ? preview : withStandIns(preview);
  } catch (error) {
    if (!(error instanceof Problem && error.pointer.startsWith(`/${noun}`))) throw error;
    const pointer = error.pointer.slice(`/${noun}`.length);
    throw new Problem(error.status, { detail: pointer ? `${pointer}: ${error.reason}` : error.reason, pointer });
  }
}

/** A viewer that starts at its first use and then stays, with the shaders that it has compiled. */
export class LastingViewer {
  canvas = h("canvas");
  /** @type {Promise<Viewer> | undefined} */
  #started;

  get() {
    return (this.#started ??= createViewer(this.canvas));
  }
}

/** @param {Viewer} viewer @param {number} bloom */
export function setBloom(viewer, bloom) {
  viewer.apply({ type: "staged", stage: { ...viewer.timeline.stage, bloom } });
}

/** Gives a viewer the textures and meshes that it lacks. @param {Viewer} viewer */
export async function supplyAssets(viewer) {
  // A token gets any stored asset by its hash, from any scene that it may view.
  const address = { root: "", api: `/v1/scenes/${coveredScene()}`, token: currentToken() ?? undefined };
  await Promise.all(viewer.missingAssets().map(async (path) => viewer.addAsset(path, await fetchAsset(address, path))));
}
