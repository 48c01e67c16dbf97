// Hands out pages of slots, and keeps the records that say who is in them.

import { LINE_WORDS, withRoom } from "./sheet.js";

export const PAGE_SLOTS = 64;

/** The most ticks that one page's births span: a slot keeps its birth tick in 8 bits. */
const PAGE_TICKS = 256;

/**
 * Slots with one source.
 * @typedef {object} Page
 * @property {number} index Its place in the textures.
 * @property {number} base Its first root birth. The others count from here.
 * @property {number} ends The first tick on which none of its particles can be alive.
 * @property {number} used
 * @property {number} settled How many slots were in use at the last advance.
 * @property {number} firstOrdinal Which of its root's descendants the first slot holds.
 */

export class Pool {
  /** Two words for each slot. */
  records = new Int32Array(LINE_WORDS);
  /** A flag for each line of them that the GPU has yet to be sent. @type {boolean[]} */
  changed = [];
  /** How many pages the textures must hold. */
  extent = 0;
  /** @type {number[]} */
  #free = [];

  /** @param {Page} page */
  release(page) {
    this.#free.push(page.index);
  }

  /**
   * Adds a slot for each of a birth's descendants from `ordinal` up to `end`, which are all dead by `ends`.
   * @param {Page[]} pages @param {number} tick @param {number} key
   * @param {number} detail The record's second word. A birth's tick within its page is added to it.
   */
  list(pages, tick, key, detail, ends = tick, ordinal = 0, end = 1, fanout = 1) {
    while (ordinal < end) {
      let page = pages[pages.length - 1];
      const hasRoom = page?.used < PAGE_SLOTS && tick >= page.base && tick - page.base < PAGE_TICKS;
      if (!hasRoom || (page.firstOrdinal + page.used) % fanout !== ordinal) {
        const index = this.#free.pop() ?? this.extent++;
        this.records = withRoom(this.records, this.extent * PAGE_SLOTS * 2);
        pages.push((page = { index, base: tick, ends, used: 0, settled: 0, firstOrdinal: ordinal }));
      }
      const first = page.index * PAGE_SLOTS * 2;
      for (; ordinal < end && page.used < PAGE_SLOTS; ordinal++, page.used++) {
        this.records[first + page.used * 2] = key;
        this.records[first + page.used * 2 + 1] = detail + (tick - page.base);
      }
      page.ends = Math.max(page.ends, ends);
      this.changed[(first / LINE_WORDS) | 0] = true;
    }
  }
}
