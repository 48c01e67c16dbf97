// Lays cues out in lanes, so that none covers another. An emitter's later cues stay right below its start.

import { inOrder } from "./cues.js";

/** @import { Cue } from './cues.js' */

/** @typedef {{cue: Cue, left: number, right: number, lane: number}} Place In pixels from the show's start. */

const GAP = 2;

/**
 * Takes the first run of lanes that are all free, and gives the first of those.
 * @param {number[]} ends How far each lane is taken. @param {{left: number, right: number}} span
 */
function takeLanes(ends, { left, right }, count = 1) {
  let first = 0;
  for (let lane = 0; lane < first + count; lane++) if (ends[lane] > left) first = lane + 1;
  for (let lane = first; lane < first + count; lane++) ends[lane] = right + GAP;
  return first;
}

/**
 * In order of time.
 * @param {Cue[]} cues @param {number} scale Pixels a second. @param {(cue: Cue) => number} widthOf @returns {Place[]}
 */
export function layOut(cues, scale, widthOf) {
  const places = cues.map((cue) => {
    const left = cue.at * scale;
    return { cue, left, right: Math.max(left + widthOf(cue), cue.end * scale), lane: 0 };
  });
  /** @type {number[]} */
  const ends = [];
  const sorted = inOrder(cues);
  for (const cue of sorted.filter(({ start }) => !start)) {
    const block = [cue, ...cue.followers].map(({ index }) => places[index]);
    /** @type {number[]} */
    const own = [];
    for (const place of block) place.lane = takeLanes(own, place);
    const first = takeLanes(ends, { left: block[0].left, right: Math.max(...own) - GAP }, own.length);
    for (const place of block) place.lane += first;
  }
  return sorted.map(({ index }) => places[index]);
}
