// The list of a scene's solids, or of its forces. The chosen one shows its fields.

import { call } from "../api.js";
import { titleOf } from "../form/field.js";
import { counted } from "../names.js";
import { reveal, shortId } from "../scenes/emitters.js";
import { RemoteForm } from "../scenes/remote-form.js";
import { iconButton } from "../ui/buttons.js";
import { copyAsCurl } from "../ui/clipboard.js";
import { h, keyedList, setChildren, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { CHOOSERS, schemaOf, usualFields } from "./varieties.js";

/** @import { Subject } from '../form/field.js' */

/** @typedef {{id: string, position: number[]} & Record<string, any>} ListedProp A solid or a force, as the API gives it. */

export class PropList {
  /** @type {string | null} */
  chosen = null;
  /** @type {ListedProp[]} */
  props = [];
  onChoose = () => {};
  #up = 1;
  #list = h("ul", { class: "emitters", tabindex: -1 });
  #count = h("p", { class: "actions" });
  element = h("div", {}, this.#list, this.#count);
  #showRows = keyedList(
    this.#list,
    (/** @type {ListedProp} */ it) => `${it.id} ${this.captionOf(it)}`,
    (prop) => this.#row(prop),
  );

  /**
   * @param {"solid" | "force"} noun @param {string} scenePath @param {() => Promise<void>} refresh
   * @param {(subject: Subject) => string[]} assetNames
   */
  constructor(noun, scenePath, refresh, assetNames) {
    this.noun = noun;
    this.path = `${scenePath}/${noun}s`;
    this.refresh = refresh;
    this.assetNames = assetNames;
    this.#list.ariaLabel = titleOf(`${noun}s`);
    this.#list.classList.add(noun);
  }

  /** Its shape or its kind. @param {ListedProp} prop @returns {string} */
  captionOf(prop) {
    return prop[CHOOSERS[this.noun]];
  }

  /** @param {ListedProp} prop */
  nameOf(prop) {
    return `${this.captionOf(prop)} ${shortId(prop.id)}`;
  }

  /** @param {ListedProp[]} props @param {boolean} hasMore @param {{y_down: boolean}} scene */
  show(props, hasMore, { y_down }) {
    this.#up = y_down ? -1 : 1;
    this.#showRows((this.props = props));
    this.element.hidden = !props.length;
    setText(this.#count, `${hasMore ? "The first " : ""}${counted(props.length, this.noun)}`);
  }

  /** @param {string | null} id */
  choose(id) {
    this.chosen = id;
    if (id) this.onChoose();
    this.#showRows(this.props);
  }

  /** @param {string} id */
  async remove(id) {
    const hadFocus = this.#list.contains(document.activeElement);
    await call("DELETE", `${this.path}/${id}`);
    await this.refresh();
    if (hadFocus) this.#list.focus();
  }

  /** @param {ListedProp} prop */
  #row(prop) {
    const [{ id }, name, variety] = [prop, this.nameOf(prop), this.captionOf(prop)];
    const [path, schema] = [`${this.path}/${id}`, schemaOf(variety)];
    const keys = Object.keys(schema.properties);
    const onclick = () => this.choose(this.chosen === id ? null : id);
    const opener = h("button", { type: "button", class: "opener", "aria-label": name, onclick });
    setChildren(opener, h("strong", {}, variety), h("code", {}, shortId(id)));
    const given = () => Object.fromEntries([CHOOSERS[this.noun], ...keys].flatMap((key) => (prop[key] === null ? [] : [[key, prop[key]]])));
    const more = withMenu(iconButton("more", `More for ${name}`), () => [
      { label: "Copy as curl: place", choose: () => copyAsCurl("PUT", path, given()) },
      { label: "Copy as curl: move", choose: () => copyAsCurl("PATCH", path, { position: prop.position, glide: 1 }) },
      { label: "Copy as curl: delete", choose: () => copyAsCurl("DELETE", path) },
    ]);
    const remove = iconButton("trash", `Delete ${name}`, () => this.remove(id));
    const details = h("div");
    const element = h("li", { class: "emitter prop" }, h("header", {}, opener, remove, more), details);
    /** An empty group is none. @param {Record<string, any>} patch */
    const send = (patch) => call("PATCH", path, patch.group === "" ? { ...patch, group: null } : patch).then(this.refresh);
    /** @type {RemoteForm | undefined} */
    let form;

    /** @param {ListedProp} next */
    const update = (next) => {
      const [wasChosen, isChosen, usual] = [!!form, this.chosen === id, usualFields(this.#up)];
      prop = next;
      opener.ariaExpanded = String(isChosen);
      form = isChosen ? (form ?? new RemoteForm(schema, send, this.assetNames)) : undefined;
      form?.show(Object.fromEntries(keys.map((key) => [key, prop[key] ?? usual[key]])));
      if (isChosen === wasChosen) return;
      setChildren(details, form?.element);
      if (isChosen) reveal(element);
    };
    return { element, update };
  }
}
