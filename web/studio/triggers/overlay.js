// A scene as an overlay in OBS: setting one up, and its address.

import { call, send } from "../api.js";
import { currentToken, sessionEvents } from "../session.js";
import { tolerating } from "../storage.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { addressRow, reachHint } from "./address.js";
import { hint } from "./controls.js";
import { fittingSample, storedSample, storeSample } from "./draft.js";
import { createTrigger, nullOn, ownScenes, pageOf, pathOf } from "./library.js";
import { FOLLOW, settingsFrom } from "./starters.js";
import { Trial } from "./trial.js";

/** @import { Trigger } from './library.js' */

/** Each scene's token for OBS. The server shows a token only once, and each look should not mint another. */
const TOKENS = "sparkcast.obs-tokens";

sessionEvents.addEventListener("signedout", () => tolerating(() => localStorage.removeItem(TOKENS)));

/** `overlay`, unless the token does not cover that. */
export function overlayScene() {
  const own = ownScenes() ?? ["*"];
  const covers = (/** @type {string} */ it) =>
    it.endsWith("*") ? "overlay".startsWith(it.slice(0, -1)) : it === "overlay";
  return own.some(covers) ? "overlay" : own[0].replace("*", "overlay");
}

/**
 * Makes it with a fixed frame, so that effects land in the same place each time, and with the first alert's shaders
 * ready. One that exists stays as it is.
 * @param {string} scene
 */
export async function ensureScene(scene) {
  const path = `/v1/scenes/${scene}`;
  return (await nullOn(404, call("GET", path))) ?? call("PUT", path, { camera: { height: 12 }, preload: ["name"] });
}

/** @param {string} scene @returns {Promise<{token: string, expires: number | null}>} */
async function viewToken(scene) {
  const kept = new Map(tolerating(() => JSON.parse(localStorage.getItem(TOKENS) ?? "")));
  const old = kept.get(scene);
  if (old && (await nullOn(401, send("GET", "/v1/effects?limit=1", { token: old.token })))) return old;
  const { token, expires } = await call("POST", "/v1/tokens", { scenes: [scene], role: "view", subject: "obs" });
  tolerating(() => localStorage.setItem(TOKENS, JSON.stringify([...kept.set(scene, { token, expires })])));
  return { token, expires };
}

/** @param {string} scene @param {{public: boolean, camera: unknown} | null} settings */
async function obsParts(scene, settings) {
  const minted = currentToken() && !settings?.public ? await viewToken(scene) : null;
  const end =
    minted?.expires && new Date(minted.expires * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [
    h("p", {}, "Add a Browser source of your stream’s size, such as 1920 by 1080, with this as its URL."),
    addressRow("the address for OBS", `/view/${scene}?transparent&name=obs${minted ? `&token=${minted.token}` : ""}`),
    !!minted &&
      hint(`Whoever has it can watch this scene, ${end ? `until ${end}` : "until you revoke it under Tokens"}.`),
    !settings?.camera &&
      hint("This scene has no camera, so the picture follows its particles. Give it one in the scene’s settings."),
  ];
}

/** @param {string} scene */
export async function openObsAddress(scene) {
  const parts = await obsParts(scene, await nullOn(404, call("GET", `/v1/scenes/${scene}`)));
  openDialog(`“${scene}” in OBS`, h("div", { class: "step" }, parts));
}

/** Makes what is missing of an overlay with a follow alert, and says what to do with it. @param {string} scene */
export async function setUpOverlay(scene) {
  const names = { scene, name: FOLLOW.name };
  const settings = await ensureScene(scene);
  // Unsigned, so that a chat bot can call it too.
  const created = await createTrigger(names, { ...settingsFrom(FOLLOW), signature: null });
  if (created) storeSample(names, FOLLOW.sample);
  /** @type {Trigger} */
  const trigger = created ?? (await call("GET", pathOf(names)));
  const trial = new Trial(names);
  const test = button("Test the alert", () => trial.run(storedSample(names) ?? fittingSample(trigger)), {
    icon: "play",
    look: "primary",
  });
  const change = h("a", { class: "button", href: pageOf(names) }, "Change the alert");
  /** @param {string} title @param {import('../ui/dom.js').Child[]} content */
  const step = (title, content) => h("li", { class: "step" }, h("h3", {}, title), content);
  const steps = [
    step("Show it in OBS", await obsParts(scene, settings)),
    step("Try it", [h("div", { class: "buttons" }, test, change), trial.element]),
    step("Have it called", [
      h(
        "p",
        {},
        "Give this secret address to what reports your followers. For Twitch itself, first choose its signature under “Change the alert”.",
      ),
      addressRow("the webhook’s address", trigger.url),
      !!created && hint("For a chat bot, add “?text=NAME” to its end, and have the bot send a POST."),
      reachHint(),
    ]),
  ];
  const kept = !created && h("p", {}, `“${scene}” already had a trigger “${FOLLOW.name}”, which is as you left it.`);
  openDialog("Your overlay is ready", kept, h("ol", { class: "steps" }, steps)).classList.add("roomy");
}
