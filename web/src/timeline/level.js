// What a scene's effects share: its solids and forces, which together are its props, and its wind.

import { NEVER, Track, partitionPoint } from "./track.js";

/** @import { Form, Wind } from './types.js' */

/**
 * A solid or a force, for as long as it keeps its form. Each change makes a new object.
 * @typedef {object} Prop
 * @property {number} serial
 * @property {string} id
 * @property {Form} form
 * @property {number} group
 * @property {number} from The first tick on which it is there.
 * @property {number} until The first on which it is not, or `NEVER`.
 * @property {Track} position
 * @property {Track} rotation
 * @property {string} [collider] The path of that asset.
 */

/** In a rewrite it stands for every emitter that reads the level. No emitter has this serial. */
export const LEVEL = 0;

/** Its recent past and announced future. */
export class Level {
  /** By serial, oldest first. @type {Map<number, Prop>} */
  props = new Map();
  /** The paths of the assets that its solids are made of. @type {Set<string>} */
  colliders = new Set();

  /** @param {{props?: any[], winds?: Wind[]}} wire */
  constructor({ props = [], winds = [] }) {
    /** In order of tick. Before the first the air is still. */
    this.winds = [...winds];
    for (const prop of props) this.#place(prop);
  }

  /** @param {any} event @returns {number | undefined} The first tick affected, if it is about the level. */
  apply({ type, prop, key, tick, wind }) {
    if (type === "placed") return this.#place(prop);
    if (type === "blown") {
      this.winds = [...this.winds.filter((it) => it.tick < wind.tick), wind];
      return wind.tick;
    }
    const old = this.props.get(prop);
    if (!old) return;
    if (type === "prop_moved") old.position.push(key);
    else if (type === "prop_turned") old.rotation.push(key);
    else if (type === "prop_ended") old.until = tick;
    else return;
    this.props.set(prop, { ...old });
    return tick ?? key.tick;
  }

  /** Drops what no tick from this one on depends on. @param {number} tick */
  trim(tick) {
    this.winds.splice(0, partitionPoint(this.winds, (it) => it.tick <= tick) - 1);
    this.colliders.clear();
    for (const { serial, until, position, rotation, collider } of this.props.values()) {
      if (until <= tick) this.props.delete(serial);
      else if (collider) this.colliders.add(collider);
      position.trim(tick);
      rotation.trim(tick);
    }
  }

  /** @param {any} wire @returns {number} */
  #place({ position, rotation = { start: [0, 0, 0, 2 ** 30, 0] }, ...rest }) {
    const collider = rest.form.source && `colliders/${rest.form.source[1]}`;
    const tracks = { position: new Track(position), rotation: new Track(rotation) };
    this.props.set(rest.serial, { group: 0, until: NEVER, ...rest, ...tracks, collider });
    if (collider) this.colliders.add(collider);
    return rest.from;
  }
}
