// A compiled effect, and the chains of children in it.

import { INIT_KINDS, UPDATE_KINDS } from "./kinds.js";

/** @import { Child, Layer, Module } from './types.js' */

/** Each at its number in the shaders. */
export const TRIGGERS = ["death", "collision", "path"];

const MAX_MODULES = 8;
const MAX_GENERATIONS = 8;
const MAX_FANOUT = 2 ** 18;
const MAX_LINEAGES = 256;
const SOLID_COLLIDES = 2;
const SOLID_KILLS = 4;

/** @param {Child} child */
export function triggerOf(child) {
  return child.when?.type ?? "death";
}

/** Whether an update module has a trait of `kinds/src/facts.rs`. @param {Module} module @param {string} trait */
export function hasTrait({ kind }, trait) {
  return UPDATE_KINDS[kind]?.traits.includes(trait);
}

/** Whether its particles are placed along the line from the emitter to its target. @param {Layer} layer */
export function isTethered({ init }) {
  return init.some(({ kind }) => kind === "tether");
}

/** @param {Module} module @param {number} flag */
function isSolid(module, flag) {
  return (hasTrait(module, "Solid") || module.kind === "scene_solids") && (module.rows[2]?.[3] & flag) > 0;
}

/** @param {Module} module */
function canKill(module) {
  return hasTrait(module, "Homing") ? module.rows[2]?.[2] > 0 : isSolid(module, SOLID_KILLS);
}

/** Whether drawing needs more of a particle's path than its position and velocity. @param {Layer} layer */
function isTraced({ update, look }) {
  const hasHeading = look.facing?.type === "velocity" || Boolean(look.stretch);
  return look.facing?.type === "contact" || update.some((module) => hasHeading || isSolid(module, SOLID_COLLIDES));
}

/** One way for particles to come about: a root layer, and the triggers that lead on from it. */
export class Lineage {
  /** @param {Layer[]} all @param {number} root @param {Child[]} links The generations after the root's. */
  constructor(all, root, links) {
    const layers = [root, ...links.map((child) => child.layer)].map((index) => all[index]);
    const [{ life, emit }] = layers;
    const firstLife = emit?.population?.first_life ?? life;
    const isMortal = layers.map((layer) => layer.update.some(canKill));
    const isInLevel = layers.some(({ update }) => update.some((module) => hasTrait(module, "InLevel")));
    // Its slots then follow their ancestors from the start, so a frame needs no more of the level than its own ticks.
    const followsAncestors = isInLevel && links.length > 0;
    /** Whether any generation reads the scene's solids, forces or wind. */
    this.isInLevel = isInLevel;
    this.root = root;
    this.links = links;
    /** Tells it from the others of its program. */
    this.path = [root, ...links.map((child, parent) => layers[parent].children.indexOf(child))].join();
    /** The same in the program without an edition's steps, which has the same shaders. @type {Lineage} */
    this.original = this;
    /** Each generation's, the root's first. */
    this.layers = layers;
    /** The layer at its end, and that one's index. */
    this.last = layers[links.length];
    this.index = links.at(-1)?.layer ?? root;
    /** Whether it takes the simulation, and not hashes alone, to tell when its particles live. */
    this.isFated = followsAncestors || isMortal.includes(true) || links.some((child) => triggerOf(child) === "collision");
    /** Whether anything can stand in the way of a generation. */
    this.isSwept = isMortal.includes(true) || layers.some(({ update }) => update.some((it) => isSolid(it, SOLID_COLLIDES)));
    this.isTraced = isTraced(this.last);
    /** The most particles at its end that one root leads to. */
    this.fanout = links.reduce((product, child) => product * child.count[1], 1);
    /** The most ticks from a root's death to that of its last descendant here. */
    this.afterlife = layers.slice(1).reduce((sum, layer) => sum + layer.life[1], 0);
    /** The most from its birth. */
    this.reach = Math.max(life[1], firstLife[1]) + this.afterlife;
    /** The fewest ticks from a root's birth to that of a particle at the end. */
    this.gestation = 0;
    links.forEach((child, parent) => {
      if (triggerOf(child) !== "death" || isMortal[parent] || followsAncestors) return;
      this.gestation += parent ? layers[parent].life[0] : Math.min(life[0], firstLife[0]);
    });
  }
}

/**
 * A program's lineages in drawing order. Every layer is a root, since a manual burst may name any. It throws if
 * this version cannot run the program.
 * @param {Layer[]} layers
 */
export function lineagesOf(layers) {
  /** @type {Lineage[]} */
  const found = [];
  /** @param {number} root @param {Child[]} links */
  const visit = (root, links) => {
    const lineage = new Lineage(layers, root, links);
    const { init, update, children } = lineage.last;
    const unknown = [
      ...init.map((module) => module.kind).filter((kind) => !Object.hasOwn(INIT_KINDS, kind)),
      ...update.map((module) => module.kind).filter((kind) => !Object.hasOwn(UPDATE_KINDS, kind)),
      ...children.map(triggerOf).filter((trigger) => !TRIGGERS.includes(trigger)),
    ];
    if (unknown.length) throw new Error(`this version does not know "${unknown[0]}"`);
    const isTooLong = Math.max(init.length, update.length) > MAX_MODULES || links.length >= MAX_GENERATIONS;
    if (isTooLong || lineage.fanout > MAX_FANOUT || found.push(lineage) > MAX_LINEAGES) {
      throw new Error("it has more modules or children than this version can run");
    }
    for (const child of children) if (child.count[1]) visit(root, [...links, child]);
  };
  layers.forEach((_, root) => visit(root, []));
  return found.sort((a, b) => a.index - b.index);
}
