// Wires the pointer, the keys and the dock to a scene.

import { pagePart } from "./chrome.js";
import { NUMBERED_EFFECTS } from "./firing.js";
import { watchGestures } from "./gestures.js";
import { Play } from "./play.js";

/** @import { Camera } from "../sparkcast.js" */
/** @import { LiveScene } from "../src/live.js" */
/** @import { Chrome } from "./chrome.js" */

const FIRST_CHOICE = "hit";

/**
 * @param {LiveScene} live @param {Chrome} chrome
 * @param {{camera: Camera | null, effect: string | null}} given What the address asks for.
 */
export function attachControls(live, chrome, { camera, effect }) {
  const play = new Play(live, (refusal) => chrome.toast(refusal));
  const chooser = /** @type {HTMLSelectElement} */ (pagePart("#effect"));
  let pointer = [innerWidth / 2, innerHeight / 2];
  /** @type {Promise<void> | undefined} */
  let listing;

  const listEffects = async () => {
    const names = await play.listEffects();
    if (!names.length) return;
    play.effect = effect ?? (names.includes(FIRST_CHOICE) ? FIRST_CHOICE : names[0]);
    chooser.replaceChildren(new Option("no effect", ""), ...names.map((name) => new Option(name)));
    Object.assign(chooser, { value: play.effect, hidden: false });
  };
  const refresh = () => {
    pagePart("#pause").ariaPressed = String(live.paused);
    pagePart("#frame").hidden = !play.isSteering;
    chrome.wake(live.paused);
  };
  const stir = () => {
    // A screen that nobody touches never asks.
    if (live.status.state === "live" && !listing) {
      listing = listEffects().catch(() => (listing = undefined));
      if (!live.viewer?.timeline.emitters.size) chrome.toast(`Nothing is playing in “${live.address.scene}” yet`);
    }
    refresh();
  };
  const reframe = () => play.release(camera);
  const togglePause = () => (live.paused = !live.paused);

  play.effect = effect ?? "";
  watchGestures(live.canvas, {
    drag: play.drag,
    pinch: play.pinch,
    tap: async (at) => {
      await listing;
      play.tap(at);
      refresh();
    },
  });
  chooser.onchange = () => (play.effect = chooser.value);
  pagePart("#frame").onclick = reframe;
  pagePart("#pause").onclick = togglePause;
  pagePart("#fill").hidden = !document.fullscreenEnabled;
  pagePart("#fill").onclick = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  addEventListener("pointermove", (event) => (pointer = [event.clientX, event.clientY]));
  addEventListener("keydown", ({ code, key, repeat, ctrlKey, metaKey, altKey, target }) => {
    if (repeat || ctrlKey || metaKey || altKey || target === chooser) return;
    if (/^Digit[1-9]$/.test(code)) play.tap(pointer, NUMBERED_EFFECTS[Number(code[5]) - 1]);
    if (key.toLowerCase() === "f") reframe();
    if (key === " " && target === document.body) togglePause();
  });
  for (const type of ["pointerdown", "pointermove", "click", "wheel", "keydown"]) addEventListener(type, stir);
  live.on("connected", () => live.paused && refresh());
  matchMedia("(prefers-reduced-motion: reduce)").addEventListener("change", refresh);
}
