// One scene: its stage, what can be placed on it, and its emitters, level, viewers and settings.

import { flipPoint } from "../../src/camera.js";
import { UNIT } from "../../src/timeline/history.js";
import { call, listEffects, Problem } from "../api.js";
import { Pictures } from "../gallery/pictures.js";
import { LevelEditor } from "../level/editor.js";
import { counted } from "../names.js";
import { button, icon, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { tabList } from "../ui/tabs.js";
import { EmitterList } from "./emitters.js";
import { Handles } from "./handles.js";
import { palette } from "./palette.js";
import { poll } from "./polling.js";
import { RunList } from "./runs.js";
import { settingsPane } from "./settings.js";
import { openShare } from "./share.js";
import { Stage } from "./stage.js";
import { viewersPane } from "./viewers.js";

/** @import { EffectSummary } from '../api.js' */

const MAX_ROWS = 200;
const [EMITTERS_TAB, LEVEL_TAB] = [0, 1];
/** A scene comes into being with its first emitter, and until then is like this. */
const ABSENT = {
  background: "#000000ff",
  bloom: 0,
  tone_mapping: "soft",
  light: { direction: null, color: "#ffffff", ambient: "#646464" },
  wind: [0, 0, 0],
  gusts: 0,
  preload: [],
  camera: null,
  y_down: false,
  public: false,
  emitters: 0,
  viewers: 0,
  tick: 0,
};

/** @param {string} path @param {any} fallback For a scene that does not exist. */
function readOr(path, fallback) {
  return call("GET", path).catch((error) =>
    error instanceof Problem && error.status === 404 ? fallback : Promise.reject(error),
  );
}

/** @param {EffectSummary[]} effects @param {AbortSignal} signal */
function effectPalette(effects, signal) {
  const pictures = new Pictures(signal);
  const sorted = effects.toSorted((one, other) => Number(one.built_in) - Number(other.built_in));
  return palette(
    "The effect to place",
    sorted.map((effect) => [effect.name, pictures.of(effect)]),
  );
}

class ScenePage {
  #state = h("span", { class: "badge", role: "status" });
  #failure = "";
  #readAt = 0;
  #viewers = viewersPane();

  /** @param {string} name @param {any} scene @param {EffectSummary[]} effects @param {AbortSignal} signal */
  constructor(name, scene, effects, signal) {
    this.name = name;
    this.scene = scene;
    this.path = `/v1/scenes/${name}`;
    this.refresh = poll(
      () => this.#read(),
      (failure) => this.#showState(failure),
      signal,
    );
    this.stage = new Stage(name, signal);
    this.list = new EmitterList(`${this.path}/emitters`, this.refresh);
    this.list.onStopAll = () => this.#stopAll();
    this.runs = new RunList(name, this.refresh);
    this.handles = new Handles(this.stage, this.list, "move");
    this.level = new LevelEditor(this.stage, this.path, this.refresh);
    this.level.palette.element.hidden = true;
    this.palette = effectPalette(effects, signal);
    this.settings = settingsPane(
      this.path,
      (patch) => this.#change(patch),
      () => this.stage.view,
    );
    this.settings.show(scene);
    const playing = h("div", {}, this.runs.element, this.list.element);
    const panes = [playing, this.level.element, this.#viewers.element, this.settings.element];
    const panel = h("div", { class: "scroller", role: "tabpanel", "aria-label": "Details" }, panes[0]);
    this.tabs = tabList("Scene", ["Emitters", "Level", "Viewers", "Settings"], EMITTERS_TAB, (index) => {
      if (panel.firstChild === panes[index]) return;
      panel.replaceChildren(panes[index]);
      this.palette.element.hidden = index === LEVEL_TAB;
      this.level.palette.element.hidden = index !== LEVEL_TAB;
      if (index === LEVEL_TAB) this.level.readAssets();
    });
    this.stage.surface.after(...this.level.overlays, this.handles.element);
    this.stage.onPlace = (position) => (this.palette.element.hidden ? this.level.place(position) : this.#place(position));
    this.stage.live.on("frame", () => this.#showMoment());
    this.stage.live.on("status", () => this.#showState());
    const lists = [this.list, ...this.level.lists];
    for (const list of lists) {
      list.onChoose = () => {
        for (const other of lists) if (other !== list) other.choose(null);
        this.tabs.choose(list === this.list ? EMITTERS_TAB : LEVEL_TAB);
        this.#showMoment();
      };
    }
    const side = h("aside", { class: "side" }, this.tabs.element, panel);
    const palettes = [this.palette.element, this.level.palette.element];
    this.element = h("div", { class: "scene" }, this.#toolbar(effects), this.stage.element, palettes, side);
    this.#showState();
  }

  /** @param {EffectSummary[]} effects */
  #toolbar(effects) {
    const back = h("a", { class: "icon-button", href: "#/scenes", "aria-label": "All scenes" }, icon("back"));
    const more = withMenu(iconButton("more", "More actions"), () => [
      { label: "Delete the scene", isDanger: true, choose: () => this.#delete() },
    ]);
    const share = () =>
      openShare(
        { ...this.scene, name: this.name },
        effects.map((it) => it.name),
        this.palette.chosen(),
      );
    const actions = [more, button("Share", share, { icon: "share", look: "primary" })];
    return h(
      "header",
      { class: "toolbar" },
      back,
      h("h1", {}, this.name),
      this.#state,
      h("div", { class: "tools" }, actions),
    );
  }

  async #read() {
    const [scene, { emitters }, { viewers }, { runs }, ...level] = await Promise.all([
      readOr(this.path, ABSENT),
      readOr(`${this.path}/emitters?limit=${MAX_ROWS}`, { emitters: [] }),
      readOr(`${this.path}/viewers?limit=${MAX_ROWS}`, { viewers: [] }),
      readOr(`${this.path}/runs`, { runs: [] }),
      ...this.level.lists.map(({ path, noun }) => readOr(`${path}?limit=${MAX_ROWS}`, { [`${noun}s`]: [] })),
    ]);
    this.scene = this.handles.axes = scene;
    this.#readAt = performance.now();
    this.runs.show(runs, scene.tick);
    this.list.show(emitters, scene.emitters, this.runs.running.length > 0);
    this.handles.show(emitters);
    this.#viewers.show(viewers, scene.viewers, scene.tick);
    this.settings.show(scene);
    this.level.show(scene, level);
    const props = this.level.lists.flatMap((it) => it.props);
    [scene.emitters, `${props.length}${level.some((it) => it.next) ? "+" : ""}`, Math.max(scene.viewers, viewers.length)].forEach(
      (count, index) => (this.tabs.tabs[index].dataset.count = count),
    );
    this.stage.follow(
      scene.camera,
      [...this.list.emitters, ...props].map(({ position }) => flipPoint(scene, position)),
    );
    this.#showMoment();
  }

  /** Timers and handles follow the picture's own timeline, so they move with the particles. */
  #showMoment() {
    const { live } = this.stage;
    const isDrawing = live.tick > 0 && !live.paused;
    const now = isDrawing ? live.tick : Math.round(this.scene.tick + ((performance.now() - this.#readAt) * 60) / 1000);
    // Of the emitters that have had an id, the last has it now.
    const histories = new Map([...(live.viewer?.timeline.emitters.values() ?? [])].map((it) => [it.id, it]));
    const listed = new Map(this.list.emitters.map(({ id, position }) => [id, position]));
    this.handles.follow((id) => {
      const place = histories
        .get(id)
        ?.position.at(now)
        .map((part) => part / UNIT);
      return place ? [place[0], place[1], place[2]] : flipPoint(this.scene, listed.get(id) ?? [0, 0]);
    });
    this.level.showMoment(now);
    this.list.showTime((id) => histories.get(id)?.editions.flatMap(({ windows }) => windows) ?? [], now);
  }

  #showState(failure = this.#failure) {
    this.#failure = failure;
    const { state } = this.stage.live.status;
    const isLive = !failure && state === "live";
    setText(
      this.#state,
      isLive ? "Live" : failure || state === "lost" ? "Offline" : state === "connecting" ? "Connecting" : "No picture",
    );
    this.#state.title = failure;
    this.#state.className = `badge ${isLive ? "good" : "warm"}`;
  }

  /** @param {number[]} position */
  async #place(position) {
    const { id } = await call("POST", this.list.path, { effect: this.palette.chosen(), position });
    await this.refresh();
    this.list.choose(id);
  }

  /** @param {Record<string, any>} patch */
  async #change(patch) {
    this.scene = await call(this.scene === ABSENT ? "PUT" : "PATCH", this.path, patch);
    this.stage.follow(this.scene.camera, []);
    // The scene's camera may be as it was, while this page's view is not.
    if (patch.camera) this.stage.frame();
    return this.scene;
  }

  async #stopAll() {
    const { running, scheduled } = this.runs;
    const title = running.length ? `Stop all emitters, and ${counted(running.length, "running show")}?` : "Stop all emitters?";
    const kept = scheduled.length ? " Shows that have yet to start stay scheduled." : "";
    if (!(await ask(title, `Their particles live out.${kept}`, { "Stop all": "danger" }))) return;
    // Shows go first, or a cue could start another emitter.
    await this.runs.cancelRunning();
    await call("DELETE", this.list.path);
    await this.refresh();
  }

  async #delete() {
    if (!(await ask(`Delete “${this.name}”?`, "Its emitters, solids, forces, triggers and settings go with it.", { Delete: "danger" })))
      return;
    await call("DELETE", this.path);
    location.hash = "#/scenes";
  }
}

/** @param {AbortSignal} signal @param {string} name */
export async function scenePage(signal, name) {
  const [scene, effects] = await Promise.all([readOr(`/v1/scenes/${name}`, ABSENT), listEffects()]);
  signal.throwIfAborted();
  const page = new ScenePage(name, scene, effects, signal);
  page.refresh();
  return page.element;
}
