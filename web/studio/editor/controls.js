// The controls of an effect: a tab for each layer, and one for the rest.

import { Field } from "../form/field.js";
import { markProblems, rebuildKeepingFocus } from "../form/marks.js";
import { addKeyButton, memberRows, reorderItems, rowOf } from "../form/rows.js";
import { isRecord } from "../json/pointer.js";
import { freeName } from "../names.js";
import { iconButton } from "../ui/buttons.js";
import { h, setChildren, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { tabList } from "../ui/tabs.js";
import { FIRST_LAYER } from "./library.js";
import { layerNames, Renamer } from "./renames.js";

/** @import { Change, Form, Subject } from '../form/field.js' */
/** @import { Schema } from '../form/schema.js' */
/** @import { Draft } from './draft.js' */

/** The tab of a pointer: 0 for the effect's own keys, and then the layers. @param {string} pointer */
function tabOf(pointer) {
  return Number(/^\/layers\/(\d+)/.exec(pointer)?.[1] ?? -1) + 1;
}

export class ControlsPane {
  /** The stored ones, by their kinds' nouns. @type {Record<string, {name: string}[]>} */
  assets = {};
  /** Told the pointer of the tab that the user has chosen. @type {(pointer: string) => void} */
  onTab = () => {};
  #tab = 1;
  /** @type {HTMLElement[]} */
  #tabs = [];
  /** @type {{pointer: string, reason: string} | null} */
  #problem = null;
  /** Parameters that go in with the next change. @type {Record<string, any> | null} */
  #newParams = null;
  #renamer = new Renamer();
  #bar = h("div", { class: "layer-bar" });
  #body = h("div", { class: "form scroller", role: "tabpanel", "aria-label": "Controls" });
  element = h("section", { class: "controls-pane", "aria-label": "Controls" }, this.#bar, this.#body);

  /** @param {Draft} draft @param {Schema} schema */
  constructor(draft, schema) {
    this.draft = draft;
    /** @type {Form} */
    const form = {
      schema,
      names: (subject) => this.#names(subject),
      paramDefault: (name) => draft.value.params?.[name]?.default,
      declareParam: (key, value) => {
        const name = freeName(key, this.#names("param"));
        this.#newParams = { ...draft.value.params, [name]: { default: value } };
        return name;
      },
      chosenKeys: new Map(),
    };
    this.root = new Field(
      form,
      schema.root,
      () => draft.value,
      (value, change) => this.#write(value, change),
    );
  }

  /** Builds the controls again. @param {string} [pointer] Where the focus goes, if it is among them. */
  rebuild(pointer) {
    this.#renamer.reset();
    const hadFocus = this.#bar.contains(document.activeElement);
    // Controls would overwrite text that does not parse.
    this.element.inert = !!this.draft.syntaxError;
    this.#tab = Math.min(this.#tab, this.#layers.length);
    this.#buildBar();
    this.#buildBody(pointer);
    if (hadFocus) this.#tabs[this.#tab].focus();
  }

  /** @param {{pointer: string, reason: string} | null} problem */
  showProblem(problem) {
    this.#problem = problem;
    const tab = problem ? tabOf(problem.pointer) : -1;
    this.#tabs.forEach((it, index) => it.classList.toggle("faulty", index === tab));
    markProblems(this.#body, problem && tab === this.#tab ? [problem] : []);
  }

  revealProblem() {
    if (!this.#problem) return;
    this.#tab = tabOf(this.#problem.pointer);
    this.rebuild();
    const place = this.#body.querySelector(".fault")?.parentElement;
    /** @type {HTMLElement | null | undefined} */ (place?.querySelector("input, select, button"))?.focus();
  }

  /** @returns {any[]} */
  get #layers() {
    return Array.isArray(this.draft.value?.layers) ? this.draft.value.layers : [];
  }

  /** @param {Subject} subject @returns {string[]} */
  #names(subject) {
    if (subject === "layer") return layerNames(this.#layers);
    if (subject === "param") return Object.keys(this.draft.value.params ?? {});
    return this.assets[subject ?? ""]?.map(({ name }) => name) ?? [];
  }

  /** @param {any} value @param {Change} change */
  #write(value, { pointer, reshapes }) {
    if (Array.isArray(value?.layers)) value = { ...value, layers: this.#renamer.follow(this.#layers, value.layers) };
    const whole = this.#newParams ? { ...value, params: this.#newParams } : value;
    this.#newParams = null;
    this.draft.setValue(this.root.form.schema.ordered(whole), "controls", reshapes ? null : pointer);
    if (reshapes && tabOf(pointer)) this.#tab = tabOf(pointer);
    if (reshapes) this.rebuild(pointer);
    else this.#names("layer").forEach((name, index) => setText(this.#tabs[index + 1], name));
  }

  /** @param {any} layer */
  #addLayer(layer) {
    const layers = this.root.child("layers");
    const name = freeName(typeof layer.name === "string" ? layer.name : "layer", this.#names("layer"));
    layers.reshape([...this.#layers, { ...layer, name }], `${layers.pointer}/${this.#layers.length}`);
  }

  #buildBar() {
    const { element, tabs } = tabList("Layers", ["Effect", ...this.#names("layer")], this.#tab, (index) => {
      this.#tab = index;
      this.#buildBody();
      this.#body.scrollTop = 0;
      this.onTab(index ? `/layers/${index - 1}` : "");
    });
    this.#tabs = tabs;
    const add = iconButton("plus", "Add a layer", () => this.#addLayer(FIRST_LAYER));
    setChildren(this.#bar, element, this.#layers.length > 0 && add);
    element.scrollLeft = tabs[this.#tab].offsetLeft - element.clientWidth / 2;
  }

  /** @param {string} [pointer] */
  #buildBody(pointer) {
    const layers = this.root.child("layers");
    const field = this.#tab ? layers.child(this.#tab - 1, "") : this.root;
    if (this.#tab) field.fullLabel = "";
    const layerItems = () => [
      { label: "Duplicate", choose: () => this.#addLayer(field.read()) },
      ...reorderItems(layers, this.#tab - 1),
      this.#layers.length > 1 && {
        label: "Remove",
        isDanger: true,
        choose: () => layers.optionalChild(this.#tab - 1).remove?.(),
      },
    ];
    const build = () => {
      if (!isRecord(field.read())) return setChildren(this.#body, rowOf(field));
      const hidden = ["$schema", "version", ...(this.#layers.length ? ["layers"] : [])];
      const [title, owner] = this.#tab ? ["Layer", "this layer"] : ["All layers", "this effect"];
      const options = this.#tab > 0 && withMenu(iconButton("more", "Options for this layer"), layerItems);
      const head = h("header", {}, h("span", { class: "name" }, title), addKeyButton(field, hidden, owner), options);
      const rows = memberRows(field, hidden);
      const hint =
        !rows.length &&
        h("p", { class: "hint" }, "Add a schedule to make it pulse or end, or parameters that each emitter can set.");
      setChildren(this.#body, h("div", { class: "section top", "data-pointer": field.pointer }, head, rows, hint));
    };
    rebuildKeepingFocus(this.#body, build, pointer);
    this.showProblem(this.#problem);
  }
}
