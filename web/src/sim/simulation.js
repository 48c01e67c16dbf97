// The particles on the GPU. Births are listed into pages, and one kernel then brings every slot from wherever it was
// to the present. A frame, a late join and the repair after a late event differ only in how many slots are new.

import { Kernels } from "../gpu/kernels.js";
import { LEVEL } from "../timeline/level.js";
import { NEVER } from "../timeline/track.js";
import { ANCHOR_GRACE } from "./anchors.js";
import { Culler } from "./culler.js";
import { Groups } from "./groups.js";
import { LevelRows } from "./level-rows.js";
import { Pool } from "./pages.js";
import { Plan } from "./plan.js";
import { isPlainPose, isThrottled, poseAt } from "./pose.js";
import { Rings } from "./rings.js";
import { MAX_HALVINGS } from "./subset.js";
import { Table } from "./table.js";
import { hasRecurringSlots, makesBirths, variantOf } from "./variant.js";

/** @import { Asset } from '../client/assets.js' */
/** @import { Gpu } from '../gpu/gpu.js' */
/** @import { Sight } from '../sight.js' */
/** @import { Edition, EmitterHistory } from '../timeline/history.js' */
/** @import { Timeline } from '../timeline/timeline.js' */
/** @import { Rewrite } from '../timeline/types.js' */
/** @import { AnchorPath } from './anchors.js' */
/** @import { Variant } from './variant.js' */

/**
 * What it knows of an edition, computed or not.
 * @typedef {object} Known
 * @property {Culler} culler
 * @property {Variant[]} variants Those that it is expected to need.
 * @property {number} changes Its emitter's, when they were chosen.
 * @property {boolean} isAnchored Likewise.
 */

/**
 * Which particles are wanted.
 * @typedef {object} Demand
 * @property {number} halvings One in 2 to this power is kept.
 * @property {Sight[]} [sights] What none of them sees may be skipped. Without them nothing is.
 * @property {Map<string, Asset>} [assets] Where the level's colliders are, once they have come.
 * @property {boolean} [isCounted] Whether it is for a checksum, which has the confirmed emitters in place of the predicted.
 * @property {boolean} [isAudit] Whether it needs the deepest subset even of that.
 */

export class Simulation {
  /** The tick that the particles are at. */
  present = -NEVER;
  /** Whether the next advance has to write the table, even on the same tick. */
  isStale = false;
  /** What emitters that have just been heard of will need, for a renderer to compile early. @type {Set<Variant>} */
  foreseen = new Set();
  /** A renderer says whether its shaders are ready. @type {(variant: Variant) => boolean} */
  isDrawable = () => true;
  /** The editions that the last advance left out, or only sampled. @type {Known[]} */
  skipped = [];
  /** Whether the last advance left out those that read the level, for lack of a collider. */
  awaitsColliders = false;
  /** @type {Demand} */
  #demand = { halvings: 0 };
  #hasPredictions = false;
  #pool = new Pool();
  #table = new Table();
  #level = new LevelRows();
  #rings = new Rings();
  /** @type {WeakMap<Edition, Known>} */
  #known = new WeakMap();
  /** The editions that have been computed. @type {Map<Edition, {lineages: Groups[], halvings: number}>} */
  #editions = new Map();
  /** Around each anchor's placements. @type {Map<string, number[][]>} */
  #hulls = new Map();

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
    const readers = [...(emitter === LEVEL ? this.#editions.keys() : [])].filter((it) => timeline.programOf(it).levelReach);
    for (const edition of history?.editions ?? readers) this.#forget(edition);
    this.isStale = true;
  }

  /**
   * Brings the particles to a tick, earlier or later.
   * @param {Timeline} timeline @param {number} present @param {Map<string, AnchorPath>} anchors @param {Demand} demand
   */
  advance(timeline, present, anchors, demand) {
    if (present < this.present || demand.halvings !== this.#demand.halvings) this.reset();
    const [{ level }, { assets = new Map() }] = [timeline, demand];
    const isLacking = [...level.colliders].some((path) => !assets.has(path));
    this.isStale ||= this.awaitsColliders && !isLacking;
    if (present === this.present && !this.isStale && !this.plan.isBehind && this.#meets(demand)) return;
    const [table, kernels, { y_down }] = [this.#table, this.kernels, timeline.stage];
    const plan = new Plan(table, this.present, present, (variant, toDraw) => {
      const isDrawable = !toDraw || this.isDrawable(variant);
      return !!kernels.pipeline(variant) && isDrawable;
    });
    [this.plan, this.present, this.isStale, this.#demand] = [plan, present, false, demand];
    this.#hulls = new Map([...anchors].map(([name, path]) => [name, path.hull(y_down)]));

    const wanted = this.#choose(timeline, anchors, isLacking);
    // The dead go before any emitter takes pages, so that the scene's budget bounds the pool.
    for (const [edition, { lineages, halvings }] of this.#editions) {
      if (wanted.get(edition)?.halvings === halvings) for (const groups of lineages) groups.releaseDead(present);
      else this.#forget(edition);
    }
    const running = [...wanted.values()].map(({ culler: { history, edition, program }, halvings }) => {
      const lineages =
        this.#editions.get(edition)?.lineages ??
        program.lineages.map((lineage) => new Groups(history, edition, lineage, this.#pool, halvings));
      this.#editions.set(edition, { lineages, halvings });
      for (const groups of lineages) groups.admit(present);
      return { history, edition, program, lineages };
    });
    // While nothing reads the level its rows stay as they are, ready for the next short effect.
    if (!level.props.size || running.some(({ program }) => program.levelReach))
      this.#level.keep(table, level, assets, present - timeline.levelReach);
    this.#rings.advance(timeline, [...new Set(running.map(({ history }) => history))], present, table, this.#level.rows);
    const heads = table.restart(running, present);
    const placed = new Map([...anchors].map(([name, path]) => [name, path.write(table, present, y_down)]));
    running.forEach((it, at) => plan.add(it, heads[at], placed.get(it.history.anchor ?? ""), this.#rings.lanes.get(it.history)));
    plan.finish(this.#level);
    try {
      kernels.advance(table, this.#pool, plan);
    } catch (error) {
      this.reset();
      [plan.runs, this.#table, this.#level] = [[], new Table(), new LevelRows()];
      throw error;
    }
  }

  /** Whether what it has computed for the present will do. @param {Demand} demand */
  #meets(demand) {
    const { sights, isAudit, isCounted } = this.#demand;
    if (this.#hasPredictions && isCounted !== demand.isCounted) return false;
    if (sights === demand.sights && isAudit === demand.isAudit) return true;
    this.#demand = demand;
    return !this.skipped.length || (isAudit === demand.isAudit && this.skipped.every((it) => this.#maySkip(it.culler)));
  }

  /** @param {Culler} culler */
  #maySkip(culler) {
    const { sights } = this.#demand;
    const { anchor } = culler.history;
    return !!sights && culler.maySkip(sights, this.present, anchor ? this.#hulls.get(anchor) : undefined);
  }

  /**
   * The editions to compute, in drawing order.
   * @param {Timeline} timeline @param {Map<string, AnchorPath>} anchors @param {boolean} lacksColliders
   */
  #choose(timeline, anchors, lacksColliders) {
    /** @type {Map<Edition, {culler: Culler, halvings: number}>} */
    const wanted = new Map();
    [this.skipped, this.awaitsColliders, this.#hasPredictions] = [[], false, false];
    for (const path of anchors.values()) path.kept = ANCHOR_GRACE;
    for (const history of timeline.emitters.values()) {
      this.#hasPredictions ||= !!history.standing;
      if (this.present >= history.cleared || history.standing === (this.#demand.isCounted ? "early" : "confirmed")) continue;
      const path = history.anchor === undefined ? undefined : anchors.get(history.anchor);
      if (path) path.kept = Math.max(path.kept, timeline.reach(history) + ANCHOR_GRACE);
      for (const edition of history.editions) {
        const known = this.#foresee(timeline, history, edition, !!path);
        const { culler } = known;
        if (culler.isSpent(this.present)) continue;
        if (lacksColliders && culler.program.levelReach) {
          this.awaitsColliders = true;
          continue;
        }
        const isSkipped = this.#maySkip(culler);
        if (isSkipped) this.skipped.push(known);
        if (!isSkipped || this.#demand.isAudit)
          wanted.set(edition, { culler, halvings: isSkipped ? MAX_HALVINGS : this.#demand.halvings });
      }
    }
    return wanted;
  }

  /**
   * Starts compiling what an edition needs, in view or not, so that it can show in the frame that first sees it.
   * @param {Timeline} timeline @param {EmitterHistory} history @param {Edition} edition @param {boolean} isAnchored
   */
  #foresee(timeline, history, edition, isAnchored) {
    let known = this.#known.get(edition);
    if (known?.changes === history.changes && known.isAnchored === isAnchored) return known;
    // The plan asks for the shaders of what is computed.
    if (known && this.#editions.has(edition)) return known;
    const culler = known?.culler ?? new Culler(history, edition, timeline.programOf(edition));
    const isPosed = [this.present, NEVER].some((tick) => !isPlainPose(poseAt(history, tick)));
    const variants = culler.program.lineages.flatMap((lineage) => {
      const { emit } = lineage.layers[0];
      const isPopulation = hasRecurringSlots(lineage);
      const isBurst = edition.bursts.some(({ layer }) => (layer === undefined ? emit : layer === lineage.root));
      const isListed = isBurst || (emit && (!isPopulation || makesBirths(emit)));
      return [
        ...(isPopulation ? [variantOf(lineage, true, isPosed || isThrottled(history, NEVER), isAnchored)] : []),
        ...(isListed ? [variantOf(lineage, false, isPosed, isAnchored)] : []),
      ];
    });
    for (const variant of variants) {
      this.kernels.pipeline(variant);
      this.foreseen.add(variant);
    }
    this.#known.set(edition, (known = { culler, variants, changes: history.changes, isAnchored }));
    return known;
  }

  /** @param {Edition} edition */
  #forget(edition) {
    for (const groups of this.#editions.get(edition)?.lineages ?? []) groups.releaseDead();
    this.#editions.delete(edition);
  }
}
