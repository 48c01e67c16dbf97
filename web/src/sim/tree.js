// Boxes within boxes, laid out so that a shader needs no stack to search them. See protocol/src/tree.rs.

import { hullOf } from "../timeline/track.js";

/** @typedef {{box: number[][], item: number}} Leaf Its lowest corner and its highest, and the row that it stands for. */

/** So many are listed with no node around them. */
const FEW_LEAVES = 3;

/** Appends a tree of some leaves to a list of words. @param {Leaf[]} leaves @param {number[]} words */
export function writeTree(leaves, words) {
  const list = (/** @type {Leaf} */ { box: [low, high], item }) => words.push(...low, 2, ...high, item);
  if (leaves.length <= FEW_LEAVES) return leaves.forEach(list);
  const [least, most] = hullOf(leaves.map(({ box: [low, high] }) => low.map((part, axis) => part + high[axis])));
  const spreads = most.map((part, axis) => (part - least[axis]) / 2);
  const axis = spreads.indexOf(Math.max(...spreads));
  const first = words.length;
  list({ box: hullOf(leaves.flatMap(({ box }) => box)), item: 0 });
  // One that reaches across all the others would widen every node around it.
  const rest = leaves.filter((it) => it.box[1][axis] - it.box[0][axis] <= spreads[axis] || !list(it));
  rest.sort(({ box: a }, { box: b }) => a[0][axis] + a[1][axis] - b[0][axis] - b[1][axis]);
  writeTree(rest.splice(0, rest.length >> 1), words);
  writeTree(rest, words);
  words[first + 3] = (words.length - first) / 4;
}
