// A curve: a graph or a gradient with a handle for each key, and below it the chosen key's controls.

import { iconButton, repeatable } from "../ui/buttons.js";
import { h, setChildren, svg } from "../ui/dom.js";
import { arrowOf, followControlDrag, scrollsByDragging } from "../ui/gestures.js";
import { channelsOf, hexOf, isTransparent } from "./colors.js";
import { emptiestTime, keysOf, segmentAt, timeBetween, withKeys } from "./curve-keys.js";
import { plainValue, withinLimits } from "./kinds.js";
import { roundUp } from "./scale.js";

/** @import { Field } from './field.js' */

const TIMES = Array.from({ length: 101 }, (_, index) => index / 100);

/**
 * A number, or both ends of a range, moved by a step.
 * @param {any} value @param {(value: number) => number} move @returns {any}
 */
function moved(value, move) {
  if (Array.isArray(value)) return value.map((it) => moved(it, move));
  return typeof value === "number" ? Number(move(value).toPrecision(3)) : value;
}

class CurveControl {
  /** @param {Field} field @param {(field: Field) => Node} rowOf */
  constructor(field, rowOf) {
    this.field = field;
    this.rowOf = rowOf;
    this.isColor = field.subject === "color";
    /** What the graph spans, from bottom to top. */
    this.span = [0, 1];
    this.picture = this.isColor
      ? h("div", { class: "gradient" })
      : svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    this.handles = this.keys.map((_, index) => this.handle(index));
    const ondblclick = (/** @type {MouseEvent} */ event) =>
      event.target instanceof HTMLButtonElement || this.addKey(this.shares(event)[0]);
    this.plot = h("div", { class: this.isColor ? "plot colors" : "plot", ondblclick }, this.picture, this.handles);
    this.details = h("div", { class: "parts", oninput: () => this.paint() });
    this.add = iconButton("plus", `Add a key to ${field.fullLabel}`, () => this.addKey(emptiestTime(this.keys)));
    this.drop = iconButton("minus", `Remove the chosen key of ${field.fullLabel}`, () => this.removeKey(this.chosen));
    this.add.disabled = this.isFull;
    this.drop.disabled = this.keys.length <= 1;
    this.paint();
    this.choose(this.chosen);
  }

  get keys() {
    return keysOf(this.field.read());
  }

  get isFull() {
    return this.keys.length >= this.field.child("keys").rules.maxItems;
  }

  get chosen() {
    return Math.min(this.field.form.chosenKeys.get(this.field.pointer) ?? 0, this.keys.length - 1);
  }

  /** @param {number} index */
  valueField(index) {
    const { field } = this;
    const value = field.read().keys ? field.child("keys").child(index).child(1) : field.child(index ? "to" : "from");
    return Object.assign(value, {
      key: field.key,
      label: this.isColor ? "Color" : "Value",
      fullLabel: `${field.fullLabel} key ${index + 1}`,
    });
  }

  /** A value's parts, with each parameter at its default. @param {any} value @returns {any[]} */
  partsOf(value) {
    return [value].flat(2).flatMap((it) => (it?.param ? this.field.form.paramDefault(it.param) : it));
  }

  /**
   * A value's numbers, lowest first, or its colour's channels.
   * @param {any} value @param {any} [neighbour] What it is mixed with. @returns {number[]}
   */
  numbersOf(value, neighbour) {
    const known = this.partsOf(value);
    if (this.isColor) {
      const blend = this.partsOf(this.field.parent?.read()?.blend)[0];
      // These add a colour whatever its alpha, so only black shows nothing.
      const isBorrowed = isTransparent(known[0]) && !["add_color", "premultiplied"].includes(blend);
      const lender = isBorrowed && [...known, ...this.partsOf(neighbour)].find((it) => !isTransparent(it));
      return channelsOf(lender)?.with(3, 0) ?? channelsOf(known[0]) ?? [128, 128, 128, 255];
    }
    const numbers = known.filter(Number.isFinite);
    return numbers.length ? [Math.min(...numbers), Math.max(...numbers)] : [0, 0];
  }

  /** @param {number} time */
  numbersAt(time) {
    const { from, to, share } = segmentAt(this.field.read(), time);
    const ends = this.numbersOf(to, from);
    return this.numbersOf(from, to).map((start, index) => start + (ends[index] - start) * share);
  }

  /** How far across and up the graph a pointer is. @param {MouseEvent} event */
  shares(event) {
    const box = this.plot.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height].map((it) =>
      Math.min(Math.max(it, 0), 1),
    );
  }

  /** @param {boolean} rescales A drag keeps the scale, or the key would run from the pointer. */
  paint(rescales = true) {
    const all = this.keys.flatMap(([, value]) => this.numbersOf(value));
    const [lowest, highest] = [Math.min(...all), Math.max(...all)];
    const top = Math.min(highest > 0 ? roundUp(highest * 1.15) : 1, this.valueField(0).rules.maximum ?? Infinity);
    if (rescales) this.span = [lowest < 0 ? -roundUp(-lowest * 1.15) : 0, top];
    const up = (/** @type {number} */ value) => (value - this.span[0]) / (this.span[1] - this.span[0]);
    const samples = TIMES.map((time) => this.numbersAt(time));
    if (this.isColor) {
      this.picture.style.setProperty("--colors", samples.map(hexOf).join());
      this.picture.style.setProperty("--hues", samples.map((it) => hexOf(it.slice(0, 3))).join());
    } else {
      const [low, high] = [0, 1].map((end) => TIMES.map((time, at) => `${time},${1 - up(samples[at][end])}`));
      const area = svg("polygon", { class: "area", points: ["0,1", ...high, "1,1"].join(" ") });
      setChildren(this.picture, area, svg("polygon", { class: "band", points: [...high, ...low.reverse()].join(" ") }));
      this.plot.dataset.top = String(this.span[1]);
    }
    this.keys.forEach(([time, value], index) => {
      const neighbour = (this.keys[index - 1] ?? this.keys[index + 1])?.[1];
      const [handle, numbers] = [this.handles[index], this.numbersOf(value, neighbour)];
      handle.style.left = `${time * 100}%`;
      if (this.isColor) handle.style.backgroundColor = hexOf(numbers.slice(0, 3));
      else handle.style.bottom = `${up((numbers[0] + numbers[1]) / 2) * 100}%`;
      handle.setAttribute("aria-label", `${this.field.fullLabel} key ${index + 1} at ${Math.round(time * 100)}%`);
    });
  }

  /** @param {number} index */
  choose(index) {
    const { field } = this;
    field.form.chosenKeys.set(field.pointer, index);
    this.handles.forEach((handle, at) => handle.setAttribute("aria-pressed", String(at === index)));
    const hasOwnEase = this.keys[index].length > 2;
    const ease = hasOwnEase ? field.child("keys").child(index).optionalChild(2, "Ease") : field.child("ease");
    const { read } = ease;
    ease.read = () => read() ?? "linear";
    setChildren(this.details, this.rowOf(this.valueField(index)), this.rowOf(ease));
  }

  /** @param {number} index @param {number} time @param {number} rise */
  moveKey(index, time, rise) {
    const { keys, field } = this;
    const [, value, ...ease] = keys[index];
    const { rules } = this.valueField(index);
    const next = rise && !this.isColor ? moved(value, (it) => withinLimits(it + rise, rules)) : value;
    field.set(withKeys(field.read(), keys.with(index, [timeBetween(keys, index, time), next, ...ease])));
    this.paint(false);
    this.choose(index);
  }

  /** @param {number} time */
  addKey(time) {
    if (this.isFull) return;
    const { keys, field } = this;
    const index = keys.filter(([at]) => at <= time).length;
    const numbers = this.numbersAt(time);
    const value = this.isColor
      ? hexOf(numbers)
      : moved(plainValue(numbers), (it) => withinLimits(it, this.valueField(0).rules));
    field.form.chosenKeys.set(field.pointer, index);
    field.reshape(withKeys(field.read(), keys.toSpliced(index, 0, [Math.round(time * 100) / 100, value])));
  }

  /** @param {number} index */
  removeKey(index) {
    if (this.keys.length > 1) this.field.reshape(withKeys(this.field.read(), this.keys.toSpliced(index, 1)));
  }

  /** @param {number} index */
  handle(index) {
    /** @param {PointerEvent} down */
    const onpointerdown = (down) => {
      if (!scrollsByDragging(down)) this.choose(index);
      const drag = (/** @type {PointerEvent} */ event) => {
        const [across, up] = this.shares(event);
        const [low, high] = this.numbersOf(this.keys[index][1]);
        this.moveKey(index, across, this.span[0] + up * (this.span[1] - this.span[0]) - (low + high) / 2);
      };
      followControlDrag(down, drag, () => this.paint());
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const arrow = arrowOf(event);
      if (event.key === "Delete" || event.key === "Backspace") this.removeKey(index);
      if (!arrow) return;
      event.preventDefault();
      const step = event.shiftKey ? 0.1 : 0.01;
      this.moveKey(index, this.keys[index][0] + arrow[0] * step, arrow[1] * step * (this.span[1] - this.span[0]));
      this.paint();
    };
    const title = "Drag it, or use the arrow keys. Enter shows its value below";
    // The focus alone does not choose it, or Tab would always reach the controls below with the last key chosen.
    return h("button", {
      type: "button",
      class: "key",
      title,
      onpointerdown,
      onkeydown,
      onclick: () => this.choose(index),
    });
  }
}

/** @param {Field} field @param {(field: Field) => Node} rowOf @returns {{control: Node, below: Node[]}} */
export function curveControl(field, rowOf) {
  const curve = new CurveControl(field, rowOf);
  return {
    control: h("div", { class: "control trailing" }, repeatable(curve.add), repeatable(curve.drop)),
    below: [curve.plot, curve.details],
  };
}
