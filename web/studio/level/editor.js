// A scene's solids and forces: their lists, their palette, and their handles and outlines on the stage.

import { flipPoint } from "../../src/camera.js";
import { UNIT } from "../../src/timeline/history.js";
import { call } from "../api.js";
import { listAllAssets } from "../assets.js";
import { effectSchema } from "../editor/library.js";
import { roundUp } from "../form/scale.js";
import { Handles } from "../scenes/handles.js";
import { palette } from "../scenes/palette.js";
import { h, svg } from "../ui/dom.js";
import { PropList } from "./list.js";
import { nounOf, Outlines } from "./outlines.js";
import { CHOOSERS, VARIETIES } from "./varieties.js";

/** @import { Stage } from '../scenes/stage.js' */

/** A new one's unit is about this share of the view's height. */
const UNIT_SHARE = 1 / 15;

/** @param {"solid" | "force"} noun @param {string} path */
function pictureOf(noun, path) {
  const drawing = svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));
  return h("div", { class: `variety ${noun}` }, drawing);
}

export class LevelEditor {
  palette = palette(
    "The solid or force to place",
    Object.entries(VARIETIES).map(([name, { noun, icon }]) => [name, pictureOf(noun, icon)]),
  );
  #scene = { y_down: false };
  #tick = 0;
  /** Those that a solid can be made of. @type {Record<string, string[]>} */
  #assetNames = {};
  #empty = h(
    "div",
    { class: "empty" },
    h("h2", {}, "No solids or forces yet"),
    h("p", {}, "Choose one, and click the stage to place it. Only layers that use the scene's solids or forces meet them."),
  );

  /** @param {Stage} stage @param {string} path The scene's. @param {() => Promise<void>} refresh */
  constructor(stage, path, refresh) {
    this.stage = stage;
    const part = (/** @type {"solid" | "force"} */ noun) => {
      const list = new PropList(noun, path, refresh, (subject) => this.#assetNames[subject ?? ""] ?? []);
      const handles = new Handles(stage, list, `move_${noun}`);
      handles.element.classList.add(noun);
      handles.onMove = () => this.showMoment(this.#tick);
      return { list, handles };
    };
    this.parts = { solid: part("solid"), force: part("force") };
    this.lists = [this.parts.solid.list, this.parts.force.list];
    this.outlines = new Outlines(stage);
    /** What lies over the stage. */
    this.overlays = [this.outlines.element, this.parts.force.handles.element, this.parts.solid.handles.element];
    this.element = h("div", {}, ...this.lists.map((it) => it.element), this.#empty);
  }

  /** Learns of the stored pictures and meshes. A token that may not list them is left with the built-in meshes. */
  async readAssets() {
    const [stored, schema] = await Promise.all([listAllAssets().catch(() => null), effectSchema()]);
    const names = (/** @type {string} */ noun) => stored?.[noun].map((it) => it.name) ?? [];
    const builtIn = schema.root.$defs.look.properties.mesh.examples;
    this.#assetNames = { texture: names("texture"), mesh: [...names("mesh"), ...builtIn] };
  }

  /** @param {{y_down: boolean}} scene @param {any[]} answers A page of its solids, and one of its forces. */
  show(scene, answers) {
    Object.values(this.parts).forEach(({ list, handles }, at) => {
      this.#scene = handles.axes = scene;
      list.show(answers[at][`${list.noun}s`], !!answers[at].next, scene);
      handles.show(list.props);
    });
    this.#empty.hidden = this.lists.some((it) => it.props.length);
  }

  /** Handles and outlines follow the picture's own timeline, so they glide as the particles feel it. @param {number} tick */
  showMoment(tick) {
    const all = [...(this.stage.live.viewer?.timeline.level.props.values() ?? [])];
    const props = all.filter(({ from, until }) => from <= tick && tick < until);
    this.#tick = tick;
    for (const { list, handles } of Object.values(this.parts)) {
      const tracks = new Map(props.filter((it) => nounOf(it) === list.noun).map((it) => [it.id, it.position]));
      const listed = new Map(list.props.map(({ id, position }) => [id, position]));
      handles.follow((id) => {
        const place = tracks.get(id)?.at(tick);
        return place ? [place[0] / UNIT, place[1] / UNIT, place[2] / UNIT] : flipPoint(this.#scene, listed.get(id) ?? [0, 0]);
      });
    }
    this.outlines.draw(props, tick, (prop) => {
      const { list, handles } = this.parts[nounOf(prop)];
      return { isChosen: list.chosen === prop.id, held: handles.heldAt(prop.id) };
    });
  }

  /** Places the palette's choice, at a size that suits the view. @param {number[]} position */
  async place(position) {
    const name = this.palette.chosen();
    const { noun, start, fields } = VARIETIES[name];
    const { list } = this.parts[noun];
    const body = start(roundUp(this.stage.view.height * UNIT_SHARE), this.#scene.y_down ? -1 : 1);
    if (fields.texture) {
      await this.readAssets();
      body.texture = this.#assetNames.texture[0];
      if (!body.texture) throw new Error("A heightmap is made of a stored picture. Drop a PNG file here first.");
    }
    const { id } = await call("POST", list.path, { [CHOOSERS[noun]]: name, ...body, position });
    await list.refresh();
    list.choose(id);
  }
}
