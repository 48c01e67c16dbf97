// The particles on the GPU. Births are listed into pages, and one kernel then brings every slot from wherever it was
// to the present. A frame, a late join and the repair after a late event differ only in how many slots are new.

import { Kernels } from "../gpu/kernels.js";
import { NEVER } from "../timeline/track.js";
import { ANCHOR_GRACE } from "./anchors.js";
import { Groups } from "./groups.js";
import { Pool } from "./pages.js";
import { Plan } from "./plan.js";
import { isPlainPose, poseAt } from "./pose.js";
import { Rings } from "./rings.js";
import { Table } from "./table.js";
import { hasRecurringSlots, variantOf } from "./variant.js";

/** @import { Gpu } from '../gpu/gpu.js' */
/** @import { Edition, EmitterHistory } from '../timeline/history.js' */
/** @import { Timeline } from '../timeline/timeline.js' */
/** @import { Rewrite } from '../timeline/types.js' */
/** @import { AnchorPath } from './anchors.js' */
/** @import { Variant } from './variant.js' */

export class Simulation {
  /** The tick that the particles are at. */
  present = -NEVER;
  /** Whether the next advance has to write the table, even on the same tick. */
  isStale = false;
  /** What emitters that have just been heard of will need, for a renderer to compile early. @type {Set<Variant>} */
  foreseen = new Set();
  /** A renderer says whether its shaders are ready. @type {(variant: Variant) => boolean} */
  isDrawable = () => true;
  #halvings = 0;
  #pool = new Pool();
  #table = new Table();
  #rings = new Rings();
  /** Each lineage's groups, for the editions that have been computed. @type {Map<Edition, Groups[]>} */
  #editions = new Map();

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.kernels = new Kernels(gpu);
    this.plan = new Plan(this.#table, 0, 0, () => false);
  }

  /** Forgets every particle. */
  reset() {
    this.#pool = new Pool();
    this.#rings = new Rings();
    this.#editions.clear();
    this.present = -NEVER;
  }

  /**
   * Forgets an emitter's particles if they were computed from what has since changed.
   * @param {Timeline} timeline @param {Rewrite} rewrite
   */
  rewrite(timeline, { emitter, from }) {
    if (from > this.present) return;
    const history = timeline.emitters.get(emitter);
    if (history) this.#rings.forget(history);
    for (const edition of history?.editions ?? []) this.#forget(edition);
    this.isStale = true;
  }

  /**
   * Brings the particles to a tick, earlier or later, keeping one in 2 to the power of `halvings`.
   * @param {Timeline} timeline @param {number} present @param {Map<string, AnchorPath>} anchors
   * @param {number} halvings
   */
  advance(timeline, present, anchors, halvings) {
    if (present < this.present || halvings !== this.#halvings) this.reset();
    if (present === this.present && !this.isStale && !this.plan.isBehind) return;
    const [table, kernels] = [this.#table, this.kernels];
    const plan = new Plan(table, this.present, present, (variant, toDraw) => {
      const isDrawable = !toDraw || this.isDrawable(variant);
      return !!kernels.pipeline(variant) && isDrawable;
    });
    [this.plan, this.present, this.isStale, this.#halvings] = [plan, present, false, halvings];

    const shown = [...timeline.emitters.values()].filter((history) => present < history.cleared);
    // The dead go before any emitter takes pages, so that the scene's budget bounds the pool.
    const editions = new Set(shown.flatMap((history) => history.editions));
    for (const [edition, lineages] of this.#editions) {
      if (editions.has(edition)) for (const groups of lineages) groups.releaseDead(present);
      else this.#forget(edition);
    }
    this.#rings.advance(timeline, shown, present, table);
    table.restart([...timeline.programs.values()]);
    const placed = new Map();
    for (const [name, path] of anchors) {
      placed.set(name, path.write(table, present, timeline.stage.y_down));
      path.kept = ANCHOR_GRACE;
    }
    for (const history of shown) {
      const path = anchors.get(history.anchor ?? "");
      if (path) path.kept = Math.max(path.kept, timeline.reach(history) + ANCHOR_GRACE);
      for (const edition of history.editions) {
        const lineages = this.#editions.get(edition) ?? this.#start(timeline, history, edition, !!path);
        for (const groups of lineages) groups.admit(present);
        plan.add(lineages, timeline.programOf(edition).reach, placed.get(history.anchor), this.#rings.lanes.get(history));
      }
    }
    plan.finish();
    try {
      kernels.advance(table, this.#pool, plan);
    } catch (error) {
      this.reset();
      [plan.runs, this.#table] = [[], new Table()];
      throw error;
    }
  }

  /** @param {Timeline} timeline @param {EmitterHistory} history @param {Edition} edition @param {boolean} isAnchored */
  #start(timeline, history, edition, isAnchored) {
    const lineages = timeline.programOf(edition).lineages.map((lineage) => {
      if (lineage.layers[0].emit) {
        const isPosed = !isPlainPose(poseAt(history, this.present));
        const variant = variantOf(lineage, hasRecurringSlots(lineage), isPosed, isAnchored);
        this.kernels.pipeline(variant);
        this.foreseen.add(variant);
      }
      return new Groups(history, edition, lineage, this.#pool, this.#halvings);
    });
    this.#editions.set(edition, lineages);
    return lineages;
  }

  /** @param {Edition} edition */
  #forget(edition) {
    for (const groups of this.#editions.get(edition) ?? []) groups.releaseDead();
    this.#editions.delete(edition);
  }
}
