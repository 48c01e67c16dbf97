// A show's cues along a ruler, to choose and to drag, with the playhead. Only those in view have elements.

import { roundUp } from "../form/scale.js";
import { icon, iconButton, repeatable } from "../ui/buttons.js";
import { h, keyedList, setChildren, setText } from "../ui/dom.js";
import { arrowOf, followControlDrag, keyZoom, wheelZoom } from "../ui/gestures.js";
import { isFollower, labelOf, lengthOf, MAX_AT, tidy } from "./cues.js";
import { layOut } from "./lanes.js";
import { clockText } from "./times.js";

/** @import { IconName } from '../ui/buttons.js' */
/** @import { Cue } from './cues.js' */
/** @import { Place } from './lanes.js' */

/**
 * @typedef {object} TimelineActions
 * @property {(index: number) => void} choose
 * @property {(cue: Cue, at: number, gesture: string | null) => void} move
 * @property {(cue: Cue) => void} remove
 * @property {(seconds: number) => void} seek
 */

/** In pixels. `shows.css` has the margin too. */
const [MARGIN, LABEL_PADDING, LEAST_TICK_GAP, EDGE] = [14, 18, 64, 24];
/** Browsers cannot scroll much further. */
const MAX_WIDTH = 4_000_000;
/** In pixels a second. */
const MAX_SCALE = 800;
/** A show opens with at least this many pixels for each cue, so that a dense one is not a wall. */
const ROOM_PER_CUE = 12;
/** Seconds of room after the last cue. */
const TAIL = 6;
/** A short show opens with so many seconds in view, and any can be zoomed out this many times further. */
const [LEAST_SPAN, ROOM_TO_GROW] = [20, 8];
const TICK_STEPS = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 21_600, 43_200, 86_400, 172_800,
];

/** @type {Record<string, IconName>} */
const ICONS = { stop: "stop", burst: "burst", pause: "pause", resume: "play" };

/** Far from those before it, and never the red of an error. @param {number} index */
function hueAt(index) {
  return 65 + ((index * 103) % 270);
}

export class Timeline {
  /** @type {Cue[]} */
  #cues = [];
  /** @type {Place[]} */
  #places = [];
  #chosen = -1;
  #faulty = -1;
  /** Pixels a second, or 0 until it has been laid out. */
  #scale = 0;
  #time = 0;
  #laneHeight = 0;
  /** @type {{cue: Cue, at: number} | null} */
  #drag = null;
  #isScrubbing = false;
  /** @type {Map<string, number>} */
  #widths = new Map();
  /** Each effect keeps its colour while the page lasts. @type {Map<string, number>} */
  #hues = new Map();
  #pen = h("canvas").getContext("2d");
  #ruler = h("div", { class: "ruler", "aria-hidden": "true" });
  #lanes = h("div", { class: "lanes", role: "group", "aria-label": "Cues" });
  #playhead = h("div", { class: "playhead" });
  #readout = h("div", { class: "readout", hidden: true });
  #sheet = h(
    "div",
    { class: "sheet" },
    h("div", { class: "ruler-bar" }, this.#ruler, this.#readout),
    this.#lanes,
    this.#playhead,
  );
  #scroller = h("div", { class: "timeline-scroller", tabindex: -1, onscroll: () => this.#draw() }, this.#sheet);
  #showChips = keyedList(
    this.#lanes,
    (/** @type {Place} */ it) => String(it.cue.index),
    (place) => this.#chip(place),
  );

  /** @param {TimelineActions} actions @param {HTMLElement[]} tools For its header. @param {AbortSignal} signal */
  constructor(actions, tools, signal) {
    this.actions = actions;
    const zoom = h(
      "div",
      { class: "tools" },
      repeatable(iconButton("minus", "Zoom out", () => this.#zoom(this.#scale / 1.6))),
      repeatable(iconButton("plus", "Zoom in", () => this.#zoom(this.#scale * 1.6))),
      iconButton("frame", "Fit the whole show", () => this.#zoom(this.#fitting, 0)),
    );
    this.element = h(
      "section",
      { class: "timeline", "aria-label": "Timeline" },
      h("header", {}, tools, zoom),
      this.#scroller,
    );
    this.#ruler.addEventListener("pointerdown", (down) => this.#scrub(down));
    // A browser sends no click for a touch that scrolls.
    this.#sheet.addEventListener("click", (event) => {
      if (event.target === this.#ruler || event.target === this.#lanes) this.#seekTo(event.clientX);
    });
    this.#scroller.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoom(this.#scale / wheelZoom(event) ** 2, this.#timeAt(event.clientX));
    });
    const resizes = new ResizeObserver(() => this.#layOut());
    resizes.observe(this.#scroller);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  /** @param {Cue[]} cues @param {number} chosen */
  show(cues, chosen) {
    const hadFocus = this.#lanes.contains(document.activeElement);
    const hasMoved = chosen !== this.#chosen || cues[chosen]?.at !== this.#cues[chosen]?.at;
    const isSame = cues === this.#cues;
    [this.#cues, this.#chosen] = [cues, chosen];
    for (const { effect } of cues) if (!this.#hues.has(effect)) this.#hues.set(effect, hueAt(this.#hues.size));
    if (isSame) this.#draw();
    else this.#layOut();
    // A cue must not slip from under the pointer.
    if (hasMoved && !this.#drag) this.#revealChosen();
    if (hadFocus) this.focus();
  }

  /** @param {number} index Of the cue that has an error, or -1. */
  showFault(index) {
    if (index === this.#faulty) return;
    this.#faulty = index;
    this.#draw();
  }

  /** Moves the playhead, and turns the page when that goes out of view. @param {number} seconds */
  showTime(seconds) {
    if (seconds === this.#time) return;
    const { scrollLeft, clientWidth } = this.#scroller;
    const isInView = (/** @type {number} */ it) =>
      it * this.#scale >= scrollLeft - MARGIN && it * this.#scale < scrollLeft + clientWidth - MARGIN;
    const hasJumped = Math.abs(seconds - this.#time) > 0.3;
    const follows = !this.#drag && !this.#isScrubbing && !isInView(seconds) && (hasJumped || isInView(this.#time));
    this.#time = seconds;
    this.#playhead.style.translate = `${seconds * this.#scale}px`;
    if (follows) this.#scroller.scrollLeft = seconds * this.#scale - EDGE;
  }

  focus() {
    /** @type {HTMLElement} */ (this.#lanes.querySelector('[aria-pressed="true"]') ?? this.#scroller).focus({
      preventScroll: true,
    });
  }

  get #span() {
    return lengthOf(this.#cues) + TAIL;
  }

  /** The scale at which all is in view. */
  get #fitting() {
    return (this.#scroller.clientWidth - 2 * MARGIN) / Math.max(this.#span, LEAST_SPAN);
  }

  /** @param {number} scale */
  #withinLimits(scale) {
    return Math.min(Math.max(scale, this.#fitting / ROOM_TO_GROW), MAX_SCALE, MAX_WIDTH / this.#span);
  }

  /** @param {number} x On the screen. */
  #timeAt(x) {
    return (x - this.#lanes.getBoundingClientRect().left) / this.#scale;
  }

  /** To a round number, about as fine as a pixel. @param {number} seconds */
  #snap(seconds) {
    const step = Math.max(roundUp(1 / this.#scale), this.#scale > 200 ? 0.01 : 0.1);
    return tidy(Math.round(seconds / step) * step);
  }

  /** @param {number} scale @param {number} [anchor] The time that stays where it is. */
  #zoom(scale, anchor) {
    const { scrollLeft, clientWidth } = this.#scroller;
    const offsetOf = (/** @type {number} */ it) => it * this.#scale - scrollLeft;
    const seen = [this.#cues[this.#chosen]?.at, this.#time].find(
      (it) => offsetOf(it) >= 0 && offsetOf(it) <= clientWidth,
    );
    const kept = anchor ?? seen ?? (scrollLeft + clientWidth / 2) / this.#scale;
    const offset = offsetOf(kept);
    this.#scale = this.#withinLimits(scale);
    this.#layOut();
    this.#scroller.scrollLeft = kept * this.#scale - Math.max(offset, 0);
  }

  /** @param {Cue} cue */
  #widthOf(cue) {
    if (cue.start) return this.#laneHeight - 4;
    const label = labelOf(cue);
    if (!this.#widths.has(label)) this.#widths.set(label, (this.#pen?.measureText(label).width ?? 0) + LABEL_PADDING);
    return this.#widths.get(label) ?? 0;
  }

  #layOut() {
    if (!this.#scroller.clientWidth) return;
    const style = getComputedStyle(this.#lanes);
    if (this.#pen) this.#pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    this.#laneHeight = parseFloat(style.getPropertyValue("--lane"));
    this.#scale ||= this.#withinLimits(
      Math.max(this.#fitting, (this.#cues.length * ROOM_PER_CUE) / Math.max(this.#span, LEAST_SPAN)),
    );
    this.#scale = Math.min(this.#scale, MAX_WIDTH / this.#span);
    this.#places = layOut(this.#cues, this.#scale, (cue) => this.#widthOf(cue));
    const width = Math.max(this.#span * this.#scale, ...this.#places.map(({ right }) => right));
    this.#sheet.style.width = `${Math.floor(width + 2 * MARGIN)}px`;
    this.#lanes.style.minHeight = `${Math.max(0, ...this.#places.map(({ lane }) => lane + 1)) * this.#laneHeight + 12}px`;
    this.#playhead.style.translate = `${this.#time * this.#scale}px`;
    this.#draw();
  }

  #draw() {
    if (!this.#scale) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.#scroller;
    const [from, to] = [scrollLeft - MARGIN, scrollLeft + clientWidth];
    const [top, bottom] = [scrollTop / this.#laneHeight - 2, (scrollTop + clientHeight) / this.#laneHeight];
    const isWanted = (/** @type {Place} */ { cue, left, right, lane }) =>
      cue.index === this.#chosen || (right >= from && left <= to && lane >= top && lane <= bottom);
    // In the list's order, since an element that changed places would lose the focus.
    this.#showChips(this.#places.filter(isWanted).sort((one, other) => one.cue.index - other.cue.index));
    const step = TICK_STEPS.find((it) => it * this.#scale >= LEAST_TICK_GAP) ?? 4 * MAX_AT;
    const gap = step * this.#scale;
    const ticks = [];
    // One whose number would reach past the end is left out.
    const last = Math.min(to, this.#lanes.offsetWidth - LEAST_TICK_GAP / 2) / gap;
    for (let count = Math.max(Math.floor(from / gap), 0); count <= last; count++) {
      const tick = h("span", {}, clockText(count * step));
      tick.style.left = `${count * gap}px`;
      ticks.push(tick);
    }
    setChildren(this.#ruler, ticks);
    this.#lanes.style.backgroundSize = `${gap}px`;
  }

  #revealChosen() {
    const place = this.#places.find(({ cue }) => cue.index === this.#chosen);
    if (!place) return;
    const scroller = this.#scroller;
    const [right, top] = [place.left + this.#widthOf(place.cue) + 2 * MARGIN, place.lane * this.#laneHeight];
    const bottom = top + this.#laneHeight + this.#lanes.offsetTop + 12;
    scroller.scrollLeft = Math.min(Math.max(scroller.scrollLeft, right - scroller.clientWidth), place.left);
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, bottom - scroller.clientHeight), top);
  }

  /** @param {Place} place */
  #chip({ cue }) {
    const element = h("button", {
      type: "button",
      "data-repeats": true,
      "aria-description": "Left and right move it, up and down choose another, and Delete removes it.",
      onclick: () => this.actions.choose(cue.index),
      onpointerdown: (/** @type {PointerEvent} */ down) => this.#grab(cue, down),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(cue, event),
    });
    let shown = "";
    /** @param {Place} place */
    const update = (place) => {
      cue = place.cue;
      const drag = this.#drag;
      const isDragged =
        drag?.cue.index === cue.index || (!cue.isFixed && !!drag && drag.cue.index === cue.start?.index);
      const shift = drag && isDragged ? (drag.at - drag.cue.at) * this.#scale : 0;
      const [label, isChosen] = [labelOf(cue), cue.index === this.#chosen];
      const isAmiss = cue.index === this.#faulty || (isFollower(cue) && !cue.start);
      if (shown !== `${label} ${!cue.start}`)
        setChildren(element, cue.start ? (cue.type in ICONS ? icon(ICONS[cue.type]) : "→") : label);
      shown = `${label} ${!cue.start}`;
      element.className = `cue${cue.start ? " follower" : ""}${isAmiss ? " faulty" : ""}${cue.isFixed ? " fixed" : ""}`;
      element.ariaLabel = element.title = `${label} at ${clockText(cue.at)}`;
      element.ariaPressed = String(isChosen);
      element.tabIndex = isChosen ? 0 : -1;
      element.style.translate = `${place.left + shift}px ${place.lane * this.#laneHeight}px`;
      element.style.setProperty("--hue", String(this.#hues.get((cue.start ?? cue).effect)));
      element.style.setProperty("--length", `${(cue.end - cue.at) * this.#scale}px`);
    };
    return { element, update };
  }

  /** @param {Cue} cue @param {number} seconds */
  #allowed(cue, seconds) {
    // On its start's own tick, it would come first if it is written first.
    const earliest = cue.start ? cue.start.at + (cue.index < cue.start.index ? 0.1 : 0) : 0;
    return tidy(Math.min(Math.max(seconds, earliest), MAX_AT));
  }

  /** The show changes once, when the cue is let go. @param {Cue} cue @param {PointerEvent} down */
  #grab(cue, down) {
    if (down.button || cue.isFixed || this.#drag) return;
    const grip = this.#timeAt(down.clientX) - cue.at;
    let x = down.clientX;
    const follow = () => {
      const at = this.#allowed(cue, this.#snap(this.#timeAt(x) - grip));
      this.#drag = { cue, at };
      const { scrollLeft, clientWidth } = this.#scroller;
      // There is always room to drag further.
      this.#sheet.style.minWidth = `${Math.max(scrollLeft + clientWidth, at * this.#scale + 4 * EDGE)}px`;
      this.#readout.hidden = false;
      setText(this.#readout, clockText(at));
      const furthest = scrollLeft + clientWidth - this.#readout.offsetWidth - MARGIN;
      this.#readout.style.left = `${Math.max(Math.min(at * this.#scale, furthest), scrollLeft - MARGIN)}px`;
      this.#draw();
    };
    const scrollAtEdges = () => {
      if (!this.#drag || !this.element.isConnected) return;
      const { left, right } = this.#scroller.getBoundingClientRect();
      const depth = Math.min(x - left - EDGE, 0) + Math.max(x - right + EDGE, 0);
      this.#scroller.scrollLeft += Math.max(Math.min(depth, EDGE), -EDGE) / 2;
      if (depth) follow();
      requestAnimationFrame(scrollAtEdges);
    };
    /** @param {PointerEvent} event */
    const move = (event) => {
      const isFirst = !this.#drag;
      x = event.clientX;
      follow();
      if (!isFirst) return;
      this.actions.choose(cue.index);
      requestAnimationFrame(scrollAtEdges);
    };
    followControlDrag(down, move, (_, { type }) => {
      const at = this.#drag?.at;
      this.#drag = null;
      this.#readout.hidden = true;
      // An undo during the drag may have put another cue in its place.
      if (at !== undefined && type === "pointerup" && this.#cues[cue.index] === cue) this.actions.move(cue, at, null);
      this.#sheet.style.minWidth = "";
      this.#draw();
    });
    // Or the click that ends a drag could land on the lanes, and move the playhead.
    /** @type {Element} */ (down.currentTarget).setPointerCapture(down.pointerId);
  }

  /** @param {number} x */
  #seekTo(x) {
    this.actions.seek(Math.max(this.#snap(this.#timeAt(x)), 0));
  }

  /** @param {PointerEvent} down */
  #scrub(down) {
    if (down.button) return;
    this.#isScrubbing = true;
    followControlDrag(
      down,
      ({ clientX }) => this.#seekTo(clientX),
      () => (this.#isScrubbing = false),
    );
  }

  /** @param {Cue} cue @param {KeyboardEvent} event */
  #onKey(cue, event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [[right, up] = [0, 0], zoom] = [arrowOf(event), keyZoom(event)];
    const place = this.#places.findIndex((it) => it.cue === cue);
    const next = up ? place - up : { Home: 0, End: this.#places.length - 1 }[event.key];
    if (right && !cue.isFixed)
      this.actions.move(cue, this.#allowed(cue, cue.at + right * (event.shiftKey ? 1 : 0.1)), `nudge ${cue.index}`);
    else if (next !== undefined) this.actions.choose((this.#places[next]?.cue ?? cue).index);
    else if (zoom) this.#zoom(this.#scale / zoom ** 2);
    else if (event.key === "Delete" || event.key === "Backspace") this.actions.remove(cue);
    else return;
    event.preventDefault();
  }
}
