// The page `/view/{scene}`.

import { publicFace } from "../src/face.js";
import { LiveScene } from "../src/live.js";
import { Chrome, pagePart } from "./chrome.js";
import { attachControls } from "./controls.js";
import { optionsOf, switchOf } from "./query.js";

/** A cache on the way may give the old module again, so a page lasts at least this many milliseconds. */
const RELOAD_INTERVAL = 5000;

/** @param {URLSearchParams} query @param {Chrome} chrome */
function showScene(query, chrome) {
  const { classList } = document.documentElement;
  const { effect, ...options } = optionsOf(query);
  const live = new LiveScene(location.href, {
    ...options,
    canvas: /** @type {HTMLCanvasElement} */ (pagePart("canvas")),
    // A wall or a stream is not watched by whoever set this computer's preference.
    paused: options.paused ?? (options.tile || options.transparent ? false : undefined),
  });
  Object.assign(window, { sparkcast: publicFace(live) });
  document.title = `${live.address.scene} · Sparkcast`;
  live.on("status", (status) => chrome.showStatus(status, !!live.address.token));
  live.on("status", ({ outdated }) => {
    if (outdated) setTimeout(() => location.reload(), RELOAD_INTERVAL - performance.now());
  });
  let said = "";
  live.on("frame", () => {
    const { halvings } = live.governor;
    const trouble = live.trouble || live.deviceProblem || "";
    const news = trouble.slice(0, 200) || (halvings ? `Showing 1 particle in ${2 ** halvings}, to keep up` : "");
    if (news !== said) chrome.toast((said = news));
    classList.toggle("opaque", !options.transparent && live.viewer?.timeline.stage.background[3] === 255);
  });
  // One screen of a wall must keep its camera.
  if (options.tile) classList.add("bare", "idle");
  else attachControls(live, chrome, { camera: options.camera ?? null, effect });
}

function openPage() {
  const [query, chrome] = [new URLSearchParams(location.search), new Chrome()];
  document.documentElement.classList.toggle("opaque", !switchOf(query, "transparent"));
  try {
    showScene(query, chrome);
  } catch (error) {
    chrome.notice("Something in this address is wrong", /** @type {Error} */ (error).message);
    console.error(error);
  }
}

openPage();
