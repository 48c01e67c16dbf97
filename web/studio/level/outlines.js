// Draws the outlines of a scene's solids and forces over its stage.

import { dot3, lensOf } from "../../src/camera.js";
import { FORM_ATTRACTOR } from "../../src/sim/level-rows.js";
import { rotationMatrix } from "../../src/sim/pose.js";
import { UNIT } from "../../src/timeline/history.js";
import { h } from "../ui/dom.js";
import { isPlane, wireframeOf } from "./wireframes.js";

/** @import { Lens, Size } from '../../src/camera.js' */
/** @import { Prop } from '../../src/timeline/level.js' */
/** @import { Form } from '../../src/timeline/types.js' */
/** @import { Stage } from '../scenes/stage.js' */
/** @import { Line } from './wireframes.js' */

/** The share of the view's height that a plane's patch spans each way. */
const PLANE_SHARE = 0.5;

/** @param {Prop} prop */
export function nounOf({ form }) {
  return form.rows[0][0] >= FORM_ATTRACTOR ? "force" : "solid";
}

/**
 * Adds what is in front of the camera to a path.
 * @param {CanvasRenderingContext2D} context @param {Line[]} lines @param {Lens} lens @param {Size} size
 * @param {number[]} place @param {number[]} matrix Row by row.
 */
function trace(context, lines, { center, rows, near }, { width, height }, place, matrix) {
  const offset = place.map((part, axis) => part - center[axis]);
  const own = rows.map((row) => [
    ...[0, 1, 2].map((at) => dot3(row, [matrix[at], matrix[at + 3], matrix[at + 6]])),
    dot3(row, offset) + row[3],
  ]);
  /** @param {"moveTo" | "lineTo"} step @param {number[]} clip */
  const go = (step, [x, y, w]) => context[step](((1 + x / w) * width) / 2, ((1 - y / w) * height) / 2);
  for (const line of lines) {
    const clips = line.map((point) => own.map((row) => dot3(row, point) + row[3]));
    clips.forEach((clip, at) => {
      const [before, isShown] = [clips[at - 1], clip[2] > near];
      if (before && before[2] > near !== isShown) {
        const share = (near - before[2]) / (clip[2] - before[2]);
        const crossing = before.map((part, axis) => part + share * (clip[axis] - part));
        go(isShown ? "moveTo" : "lineTo", crossing);
      }
      if (isShown) go(before ? "lineTo" : "moveTo", clip);
    });
  }
}

export class Outlines {
  element = h("canvas", { class: "outlines", "aria-hidden": "true" });
  /** @type {WeakMap<Form, Line[]>} */
  #wireframes = new WeakMap();
  /** All that the picture was drawn from, since most frames change none of it. @type {unknown[]} */
  #drawn = [];

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
  }

  /**
   * @param {Prop[]} props @param {number} tick
   * @param {(prop: Prop) => {isChosen: boolean, held?: number[]}} stateOf `held` is where the user has dragged it.
   */
  draw(props, tick, stateOf) {
    const { element, stage } = this;
    const { view, size } = stage;
    const shown = props.map((prop) => {
      const { isChosen, held } = stateOf(prop);
      const [position, turn] = [prop.position.at(tick), prop.rotation.derived(tick, rotationMatrix)];
      return { prop, lines: this.#linesOf(prop), isChosen, held, position, turn };
    });
    const inputs = [JSON.stringify([view, size, devicePixelRatio]), ...shown.flatMap(Object.values)];
    if (inputs.length === this.#drawn.length && inputs.every((it, at) => it === this.#drawn[at])) return;
    this.#drawn = inputs;
    element.hidden = !props.length;
    const context = props.length ? element.getContext("2d") : null;
    if (!context) return;
    [element.width, element.height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
    context.scale(devicePixelRatio, devicePixelRatio);
    const [lens, style] = [lensOf(view, size), getComputedStyle(element)];
    const [solid, force, accent] = ["--solid", "--force", "--accent"].map((it) => style.getPropertyValue(it));
    for (const { prop, lines, isChosen, held, position, turn } of shown) {
      const scale = (isPlane(prop.form) ? view.height * PLANE_SHARE : 1) / 2 ** 30;
      const matrix = turn.map((it) => it * scale);
      context.beginPath();
      trace(context, lines ?? [], lens, size, held ?? position.map((it) => it / UNIT), matrix);
      context.strokeStyle = isChosen ? accent : { solid, force }[nounOf(prop)];
      context.globalAlpha = isChosen ? 1 : isPlane(prop.form) ? 0.35 : 0.7;
      context.stroke();
    }
  }

  /** None until its collider has come. @param {Prop} prop */
  #linesOf({ form, collider: path }) {
    const collider = path ? this.stage.live.viewer?.asset(path)?.collider : undefined;
    if (!this.#wireframes.has(form) && (collider || !path)) this.#wireframes.set(form, wireframeOf(form, collider));
    return this.#wireframes.get(form);
  }
}
