// The list of a scene's emitters, each with its timers and actions. The chosen one shows its setup.

import { call } from "../api.js";
import { counted } from "../names.js";
import { button, iconButton, relabel } from "../ui/buttons.js";
import { copyAsCurl } from "../ui/clipboard.js";
import { h, keyedList, setChildren, setText, svg } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { ParamsForm } from "./params.js";
import { fixedObject, RemoteForm, vectorSchema } from "./remote-form.js";
import { describeTimer, FUTURE, PAST, stripPath } from "./timers.js";

/** @import { Window } from '../../src/timeline/history.js' */

/**
 * @typedef {object} Emitter As the API gives it.
 * @property {string} id
 * @property {string | null} effect
 * @property {string} state
 * @property {number} start_tick
 * @property {number[]} position
 * @property {number | number[]} rotation
 * @property {number} scale
 * @property {number} intensity
 * @property {string} tint
 * @property {number | null} visible_within
 * @property {Record<string, unknown>} params
 * @property {boolean} shared
 * @property {Record<string, string>} labels
 * @property {string[] | null} audience
 */

const BURST = { count: 100 };
const SETUP = fixedObject({
  position: vectorSchema("Where it is."),
  rotation: { description: "Degrees about z.", type: "number" },
  scale: { description: "Multiplies its lengths.", type: "number", minimum: 0.001, maximum: 1000 },
  intensity: { description: "Multiplies its births.", type: "number", minimum: 0, maximum: 10 },
  tint: { description: "A CSS colour that multiplies that of its particles.", type: "string" },
  visible_within: {
    description: "The distance from a camera at which it has faded out. At 0 it never does.",
    type: "number",
    minimum: 0,
  },
  shared: { description: "Whether anyone with a play link can drag it.", type: "boolean" },
});

/** @param {Emitter} emitter */
function nameOfEmitter({ effect, id }) {
  return `${effect ?? "A definition"} ${shortId(id)}`;
}

/** The ids that the server makes differ at their end. @param {string} id */
export function shortId(id) {
  return /^[0-9a-f]{22}$/.test(id) ? id.slice(-6) : id;
}

/** @param {Emitter} emitter */
function setupOf({ position, rotation, scale, intensity, tint, visible_within, shared }) {
  return { position, rotation, scale, intensity, tint, ...(visible_within && { visible_within }), shared };
}

/** What a slider has as 0 is null in the API. @param {Record<string, any>} patch */
function withoutZeroDistance(patch) {
  return patch.visible_within === 0 ? { ...patch, visible_within: null } : patch;
}

/** Scrolls a row's list alone, since the stage must not move under a drag. @param {HTMLElement} row */
export function reveal(row) {
  const scroller = row.closest(".scroller");
  if (!scroller) return;
  const [box, within] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollTop += Math.min(box.top - within.top, Math.max(box.bottom - within.bottom, 0));
}

class EmitterRow {
  #timer = h("span", { class: "timer" });
  #bars = svg("path");
  #details = h("div");
  /** @type {RemoteForm | undefined} */
  #form;
  /** @type {ParamsForm | undefined} */
  #params;

  /** @param {Emitter} emitter @param {EmitterList} list */
  constructor(emitter, list) {
    const [path, name] = [`${list.path}/${emitter.id}`, nameOfEmitter(emitter)];
    this.emitter = emitter;
    this.list = list;
    this.path = path;
    const act = (/** @type {string} */ action, /** @type {unknown} */ body = undefined) =>
      call("POST", `${path}/${action}`, body).then(list.refresh);
    const onclick = () => list.choose(list.chosen === emitter.id ? null : emitter.id);
    const title = h("strong", {}, emitter.effect ?? "A definition");
    this.opener = h(
      "button",
      { type: "button", class: "opener", "aria-label": name, onclick },
      title,
      h("code", {}, shortId(emitter.id)),
    );
    this.pause = iconButton("pause", "", () => act(this.emitter.state === "paused" ? "resume" : "pause"));
    this.burst = iconButton("burst", `Burst ${name}`, () => act("burst", BURST));
    const stop = iconButton("stop", `Stop ${name}`, () => list.remove(emitter.id));
    const more = withMenu(iconButton("more", `More for ${name}`), () => this.#menuItems());
    const now = svg("line", { x1: PAST, x2: PAST, y1: -0.5, y2: 1.5 });
    const strip = svg(
      "svg",
      { class: "strip", viewBox: `0 0 ${PAST + FUTURE} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
      this.#bars,
      now,
    );
    const head = h("header", {}, this.opener, this.pause, this.burst, stop, more);
    this.element = h(
      "li",
      { class: "emitter" },
      head,
      h("div", { class: "timing" }, strip, this.#timer),
      this.#details,
    );
  }

  /** @param {Emitter} emitter */
  update = (emitter) => {
    const wasChosen = !!this.#form;
    const [isChosen, isPaused] = [this.list.chosen === emitter.id, emitter.state === "paused"];
    this.emitter = emitter;
    this.opener.ariaExpanded = String(isChosen);
    relabel(this.pause, isPaused ? "play" : "pause", `${isPaused ? "Resume" : "Pause"} ${nameOfEmitter(emitter)}`);
    this.pause.disabled = this.burst.disabled = emitter.state === "expired";
    this.#form = isChosen
      ? (this.#form ?? new RemoteForm(SETUP, (patch) => call("PATCH", this.path, withoutZeroDistance(patch))))
      : undefined;
    this.#form?.show({ visible_within: 0, ...setupOf(emitter) });
    this.#params = isChosen ? (this.#params ?? new ParamsForm(this.path, emitter.effect)) : undefined;
    this.#params?.show(emitter.params);
    if (isChosen === wasChosen) return;
    const notes = Object.entries(emitter.labels).map(([key, value]) => `${key}: ${value}`);
    if (emitter.audience) notes.unshift(`Only for ${emitter.audience.join(", ")}`);
    const labels = notes.map((text) => h("li", { class: "badge" }, text));
    setChildren(
      this.#details,
      isChosen && [
        this.#form?.element,
        this.#params?.element,
        labels.length > 0 && h("ul", { class: "labels", "aria-label": "Labels" }, labels),
      ],
    );
    if (isChosen) reveal(this.element);
  };

  /** @param {Window[]} windows @param {number} now */
  showTime(windows, now) {
    const { state, text } = describeTimer(this.emitter, windows, now);
    const bars = stripPath(windows, now);
    setText(this.#timer, text);
    if (this.element.dataset.state !== state) this.element.dataset.state = state;
    if (this.#bars.getAttribute("d") !== bars) this.#bars.setAttribute("d", bars);
  }

  #menuItems() {
    const { emitter, path, list } = this;
    const { effect, position, params } = emitter;
    return [
      !!effect && { label: "Edit its effect", choose: () => (location.hash = `#/effects/${effect}`) },
      !!effect && {
        label: "Copy as curl: start",
        hint: "Its effect, with this setup",
        choose: () => copyAsCurl("POST", list.path, { effect, ...setupOf(emitter), ...(Object.keys(params).length > 0 && { params }) }),
      },
      { label: "Copy as curl: move", choose: () => copyAsCurl("PATCH", path, { position, glide: 1 }) },
      { label: "Copy as curl: burst", choose: () => copyAsCurl("POST", `${path}/burst`, BURST) },
      { label: "Copy as curl: stop", choose: () => copyAsCurl("DELETE", path) },
    ];
  }
}

export class EmitterList {
  /** @type {string | null} */
  chosen = null;
  /** @type {Emitter[]} */
  emitters = [];
  onChoose = () => {};
  onStopAll = async () => {};
  /** @type {WeakMap<Element, EmitterRow>} */
  #rows = new WeakMap();
  #list = h("ul", { class: "emitters", "aria-label": "Emitters", tabindex: -1 });
  #count = h("span");
  #footer = h(
    "div",
    { class: "actions" },
    this.#count,
    button("Stop all", () => this.onStopAll(), { look: "quiet" }),
  );
  #empty = h(
    "div",
    { class: "empty" },
    h("h2", {}, "Nothing here yet"),
    h("p", {}, "Choose an effect, and click the stage to place it."),
  );
  element = h("div", {}, this.#list, this.#footer, this.#empty);
  #showRows = keyedList(
    this.#list,
    (/** @type {Emitter} */ it) => `${it.id} ${it.effect}`,
    (emitter) => {
      const row = new EmitterRow(emitter, this);
      this.#rows.set(row.element, row);
      return row;
    },
  );

  /** @param {string} path Of the scene's emitters. @param {() => Promise<void>} refresh */
  constructor(path, refresh) {
    this.path = path;
    this.refresh = refresh;
  }

  /**
   * @param {Emitter[]} emitters @param {number} total Of which those are the first.
   * @param {boolean} hasShow Whether a show is running, which may have no emitter just now.
   */
  show(emitters, total, hasShow) {
    this.#showRows((this.emitters = emitters));
    this.#empty.hidden = emitters.length > 0 || hasShow;
    this.#footer.hidden = !this.#empty.hidden;
    setText(
      this.#count,
      `${total > emitters.length ? `The first ${emitters.length} of ` : ""}${counted(Math.max(total, emitters.length), "emitter")}`,
    );
  }

  /** @param {(id: string) => Window[]} windowsOf @param {number} now */
  showTime(windowsOf, now) {
    for (const element of this.#list.children) {
      const row = this.#rows.get(element);
      row?.showTime(windowsOf(row.emitter.id), now);
    }
  }

  /** @param {string | null} id */
  choose(id) {
    this.chosen = id;
    if (id) this.onChoose();
    this.#showRows(this.emitters);
  }

  nameOf = nameOfEmitter;

  /** @param {Emitter} emitter */
  captionOf({ effect }) {
    return effect ?? "";
  }

  /** @param {string} id */
  async remove(id) {
    const hadFocus = this.#list.contains(document.activeElement);
    await call("DELETE", `${this.path}/${id}`);
    await this.refresh();
    if (hadFocus) this.#list.focus();
  }
}
