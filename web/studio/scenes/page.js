// One scene: its stage, the effects to place on it, and its emitters, viewers and settings.

import { flipPoint } from "../../src/camera.js";
import { UNIT } from "../../src/timeline/history.js";
import { call, listEffects, Problem } from "../api.js";
import { Pictures } from "../gallery/pictures.js";
import { button, icon, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, newId, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { tabList } from "../ui/tabs.js";
import { EmitterList } from "./emitters.js";
import { Handles } from "./handles.js";
import { poll } from "./polling.js";
import { settingsPane } from "./settings.js";
import { openShare } from "./share.js";
import { Stage } from "./stage.js";
import { viewersPane } from "./viewers.js";

/** @import { EffectSummary } from '../api.js' */

const MAX_ROWS = 200;
/** A scene comes into being with its first emitter, and until then is like this. */
const ABSENT = {
  background: "#000000ff",
  bloom: 0,
  tone_mapping: "soft",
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
  const [pictures, group] = [new Pictures(signal), newId()];
  const sorted = effects.toSorted((one, other) => Number(one.built_in) - Number(other.built_in));
  const choices = sorted.map((effect, index) => {
    const radio = h("input", { type: "radio", name: group, value: effect.name, checked: index === 0 });
    return h("label", {}, radio, pictures.of(effect), h("span", {}, effect.name));
  });
  const element = h("div", { class: "palette", role: "radiogroup", "aria-label": "The effect to place" }, choices);
  // A mouse has no sideways wheel.
  element.addEventListener("wheel", (event) => (element.scrollLeft += event.deltaY), { passive: true });
  return { element, chosen: () => /** @type {HTMLInputElement} */ (element.querySelector(":checked")).value };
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
    this.handles = new Handles(this.stage, this.list);
    this.palette = effectPalette(effects, signal);
    this.settings = settingsPane(
      this.path,
      (patch) => this.#change(patch),
      () => this.stage.view,
    );
    this.settings.show(scene);
    const panes = [this.list.element, this.#viewers.element, this.settings.element];
    const panel = h("div", { class: "scroller", role: "tabpanel", "aria-label": "Details" }, panes[0]);
    this.tabs = tabList(
      "Scene",
      ["Emitters", "Viewers", "Settings"],
      0,
      (index) => panel.firstChild === panes[index] || panel.replaceChildren(panes[index]),
    );
    this.stage.surface.after(this.handles.element);
    this.stage.onPlace = (position) => this.#place(position);
    this.stage.live.on("frame", () => this.#showMoment());
    this.stage.live.on("status", () => this.#showState());
    this.list.onChoose = () => {
      this.tabs.choose(0);
      this.#showMoment();
    };
    const side = h("aside", { class: "side" }, this.tabs.element, panel);
    this.element = h("div", { class: "scene" }, this.#toolbar(effects), this.stage.element, this.palette.element, side);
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
      h("span", { class: "gap" }),
      actions,
    );
  }

  async #read() {
    const [scene, { emitters }, { viewers }] = await Promise.all([
      readOr(this.path, ABSENT),
      readOr(`${this.path}/emitters?limit=${MAX_ROWS}`, { emitters: [] }),
      readOr(`${this.path}/viewers?limit=${MAX_ROWS}`, { viewers: [] }),
    ]);
    this.scene = this.handles.axes = scene;
    this.#readAt = performance.now();
    this.list.show(emitters, scene.emitters);
    this.handles.show(emitters);
    this.#viewers.show(viewers, scene.viewers, scene.tick);
    this.settings.show(scene);
    [scene.emitters, Math.max(scene.viewers, viewers.length)].forEach(
      (count, index) => (this.tabs.tabs[index].dataset.count = count),
    );
    this.stage.follow(
      scene.camera,
      this.list.emitters.map(({ position }) => flipPoint(scene, position)),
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
    return this.scene;
  }

  async #delete() {
    if (!(await ask(`Delete “${this.name}”?`, "Its emitters, triggers and settings go with it.", { Delete: "danger" })))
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
