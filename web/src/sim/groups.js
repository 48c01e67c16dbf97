// Turns an emitter's windows and bursts into pages.

import { NEVER, partitionPoint } from "../timeline/track.js";
import { birthsDuring, manualBirths } from "./births.js";
import { PAGE_SLOTS } from "./pages.js";
import { hashed } from "./random.js";
import { isInSubset, subsetOf } from "./subset.js";

/** @import { Edition, EmitterHistory, Window } from '../timeline/history.js' */
/** @import { Lineage } from '../timeline/program.js' */
/** @import { Burst } from '../timeline/types.js' */
/** @import { Births, Born } from './births.js' */
/** @import { Page, Pool } from './pages.js' */
/** @import { Variant } from './variant.js' */

/**
 * Pages that share a source: a lineage, a place of birth and perhaps a window.
 * @typedef {object} Group
 * @property {Page[]} pages
 * @property {number} [from] For a ribbon, which breaks between windows, its window's first tick.
 * @property {Burst} [burst]
 * @property {Window} [window] Where a population's slots are reborn.
 * @property {number} [copy] Which copy of the population they are.
 * @property {Variant} [variant] What it was last planned with.
 * @property {boolean} [isRough] Whether that was a stand-in.
 */

/** One lineage of one edition of an emitter. */
export class Groups {
  /** @type {Group[]} */
  #scheduled = [];
  /** @type {Group[]} */
  #populations = [];
  /** @type {Group[]} */
  #bursts = [];
  /** The tick that it has been listed up to. */
  #last = -NEVER;
  #pool;
  #halvings;

  /**
   * @param {EmitterHistory} history @param {Edition} edition @param {Lineage} lineage
   * @param {Pool} pool @param {number} halvings
   */
  constructor(history, edition, lineage, pool, halvings) {
    this.history = history;
    this.edition = edition;
    this.lineage = lineage;
    this.#pool = pool;
    this.#halvings = halvings;
  }

  /** In drawing order, which does not depend on when the viewer joined. */
  all() {
    return [...this.#scheduled, ...this.#populations, ...this.#bursts];
  }

  /** Gives back the pages that hold nothing from a tick on: by default, all. */
  releaseDead(present = NEVER) {
    const windows = this.#populations.length && present < NEVER ? this.#windows(this.#ticks(-NEVER, present)) : [];
    for (const group of this.all()) {
      // A pause may have ended the window since.
      group.window &&= windows.find((births) => births.window.from === group.window?.from)?.window;
      if (group.window) continue;
      group.pages = group.pages.filter((page) => page.ends > present || this.#pool.release(page));
    }
    this.#scheduled = this.#scheduled.filter((group) => group.pages.length);
    this.#populations = this.#populations.filter((group) => group.window);
    this.#bursts = this.#bursts.filter((group) => group.pages.length);
  }

  /** Takes slots for what can have been born since the last time. @param {number} present */
  admit(present) {
    const { edition, lineage } = this;
    if (edition.veiledUntil <= present) {
      // A prewarmed emitter's particles all appear at once.
      const ticks = this.#ticks(edition.veiledUntil <= this.#last ? this.#last : -NEVER, present);
      for (const births of this.#windows(ticks)) this.#admitWindow(births, present);
    }
    const [start, end] = this.#ticks(this.#last, present);
    const { bursts } = edition;
    for (let at = partitionPoint(bursts, (burst) => burst.tick < start); bursts[at]?.tick < end; at++) {
      const group = { pages: [], burst: bursts[at] };
      manualBirths(group.burst, lineage.root, lineage.layers[0], this.#lister(group, present));
      this.#bursts.push(group);
    }
    this.#last = present;
  }

  /**
   * The ticks whose root births can have a particle alive at `present`, and were still to come at `last`.
   * @param {number} last @param {number} present
   */
  #ticks(last, present) {
    const { reach, gestation } = this.lineage;
    return [Math.max(present - reach, last - gestation) + 1, present - gestation + 1];
  }

  /** @param {number[]} ticks */
  #windows([start, end]) {
    return birthsDuring(this.history, this.edition, this.lineage.root, this.lineage.layers[0], start, end);
  }

  /** @param {Births} births @param {number} present */
  #admitWindow(births, present) {
    const [{ links, last }, { window }] = [this.lineage, births];
    const isRibbon = !links.length && last.look.facing?.type === "ribbon";
    const from = isRibbon ? window.from : 0;
    let group = this.#scheduled.at(-1);
    if (!group || group.from !== from) this.#scheduled.push((group = { pages: [], from }));
    const list = this.#lister(group, present);
    const copies = births.populationCopies();
    // A child outlives its parent's stay in a population's slot, so each parent is listed.
    if (isRibbon || (links.length && copies)) {
      /** @type {Parameters<Born>[]} */
      const found = [];
      births.scheduled((...birth) => found.push(birth));
      births.reborn((...birth) => found.push(birth));
      for (const birth of found.sort((a, b) => a[0] - b[0] || b[3] - a[3])) list(...birth);
      return;
    }
    births.scheduled(list);
    for (let copy = 0; copy < copies; copy++) {
      if (this.#populations.some((it) => it.window?.from === window.from && it.copy === copy)) continue;
      const [halvings] = subsetOf(this.#halvings, this.lineage);
      /** @type {Page[]} */
      const pages = [];
      births.slots(copy, (key, firstLife, period) => {
        if (isInSubset(key, halvings)) this.#pool.list(pages, window.from, key, firstLife | (period << 16));
      });
      this.#populations.push({ pages, window, copy });
    }
  }

  /**
   * What gives a birth its slots, unless all of its descendants are dead by `present`.
   * @param {Group} group @param {number} present @returns {Born}
   */
  #lister({ pages, burst }, present) {
    const { fanout, afterlife } = this.lineage;
    const [ofRoots, ofFamilies] = this.#halvings ? subsetOf(this.#halvings, this.lineage, burst?.count) : [0, 0];
    const block = ofFamilies ? PAGE_SLOTS : fanout;
    return (tick, key, life, phase) => {
      const ends = tick + life + afterlife;
      if (ends <= present || !isInSubset(key, ofRoots)) return;
      for (let first = 0; first < fanout; first += block) {
        if (ofFamilies && !isInSubset(hashed(key, first), ofFamilies)) continue;
        this.#pool.list(
          pages,
          tick,
          key,
          (phase << 8) | (life << 16),
          ends,
          first,
          Math.min(first + block, fanout),
          fanout,
        );
      }
    };
  }
}
