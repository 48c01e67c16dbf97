// Takes the samples that a server's audits ask for, from the very textures that are drawn. An audit that cannot be
// trusted is dropped, and so never counts as failed.

/** @import { Timeline } from '../timeline/timeline.js' */
/** @import { Tally } from '../timeline/types.js' */
/** @import { Simulation } from './simulation.js' */

/** A server ends one audit before it announces the next, so more are never needed. */
const MAX_AUDITS = 4;

/** A viewer with more ticks between two frames sits audits out. */
const LONGEST_STRIDE = 30;

export class Auditor {
  /** By tick, oldest first. @type {Map<number, {halvings: number, taken?: Promise<Tally | null>}>} */
  #audits = new Map();

  /** @param {number} tick @param {number} halvings */
  expect(tick, halvings) {
    if (this.#audits.size >= MAX_AUDITS) this.#audits.delete(Math.min(...this.#audits.keys()));
    this.#audits.set(tick, { halvings });
  }

  /** Drops the samples that a late event has outdated. @param {number} from */
  rewrite(from) {
    for (const [tick, { taken }] of this.#audits) if (taken && tick >= from) this.#audits.delete(tick);
  }

  /**
   * Stops the simulation at each expected tick on its way to `present`.
   * @param {Simulation} simulation @param {Timeline} timeline @param {number} present
   * @param {(tick: number) => void} seek It computes the sample of what it skips, too.
   */
  pass(simulation, timeline, present, seek) {
    for (const [tick, audit] of this.#audits) {
      if (audit.taken) continue;
      // An audit is announced a second ahead, which is time to compile for it.
      const skipped = new Set(simulation.skipped.flatMap(({ variants }) => variants));
      simulation.kernels.canTally([...simulation.plan.batches, ...[...skipped].map((variant) => ({ variant }))]);
      if (tick > present) continue;
      const isInStride = present - LONGEST_STRIDE <= simulation.present && simulation.present <= tick;
      let sample;
      if (isInStride && !timeline.isIncomplete) {
        seek(tick);
        if (!simulation.plan.isBehind && !simulation.awaitsColliders)
          sample = simulation.kernels.tally(simulation.plan, Math.min(audit.halvings, 31) + 1);
      }
      audit.taken = Promise.resolve(sample ?? null).catch(() => null);
    }
  }

  /** @param {number} tick */
  async sample(tick) {
    const audit = this.#audits.get(tick);
    const tally = await audit?.taken;
    return (this.#audits.get(tick) === audit && tally) || null;
  }
}
