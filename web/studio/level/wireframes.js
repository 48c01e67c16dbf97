// The lines that show a solid or a force about its own origin. They come from the form that the shaders read, which
// protocol/src/form.rs describes, so they show what particles meet.

import { cross3 } from "../../src/camera.js";
import { ENDLESS, FORM_ATTRACTOR } from "../../src/sim/level-rows.js";

/** @import { Form } from '../../src/timeline/types.js' */

/** @typedef {number[][]} Line Points, each joined to the next. */

const [FORM_PLANE, FORM_BLOCKS] = [0, 1];
const ONE = 2 ** 30;
const CIRCLE_STEPS = 48;
/** A mesh with more is shown by cuts through it. */
const MOST_TRIANGLES = 600;
/** The lines each way across a plane, a heightmap or such a mesh, and the most points on one of a heightmap's. */
const [GRID_LINES, GRID_POINTS] = [13, 96];
const [X, Y, Z] = [0, 1, 2].map((own) => [0, 1, 2].map((axis) => +(axis === own)));

/** So many numbers from 0 to 1. @param {number} count */
function shares(count) {
  return Array.from({ length: count }, (_, at) => at / (count - 1));
}

/** A sum of multiples of vectors. @param {[number[], number][]} terms */
function sum(...terms) {
  return [0, 1, 2].map((axis) => terms.reduce((total, [vector, times]) => total + vector[axis] * times, 0));
}

/** Two directions across one, from the first to the second anticlockwise. @param {number[]} way */
function acrossOf(way) {
  const side = cross3(way, Math.abs(way[2]) < 0.9 ? Z : Y);
  const first = sum([side, 1 / Math.hypot(...side)]);
  return [first, cross3(way, first)];
}

/** @param {number[][]} axes @param {number} radius @param {number} y Of its middle. @returns {Line} */
function arc([first, second], radius, y = 0, turns = 1) {
  const angles = shares(CIRCLE_STEPS * Math.abs(turns) + 1).map((share) => share * turns * 2 * Math.PI);
  return angles.map((it) => sum([first, radius * Math.cos(it)], [second, radius * Math.sin(it)], [Y, y]));
}

/** @param {number[]} tail @param {number[]} step @param {number[]} side The way that its head spreads. @returns {Line[]} */
function arrow(tail, step, side) {
  const [tip, spread] = [sum([tail, 1], [step, 1]), Math.hypot(...step) / 5];
  const [left, right] = [-1, 1].map((sign) => sum([tail, 1], [step, 0.7], [side, sign * spread]));
  return [
    [tail, tip],
    [left, tip, right],
  ];
}

/** A sphere, or with a half length a capsule. @param {number} radius @param {number} half @returns {Line[]} */
function capsuleLines(radius, half) {
  const upright = [X, Z].map((side) => {
    const [top, bottom] = [arc([side, Y], radius, half, 0.5), arc([side, Y], radius, -half, -0.5)];
    return [...top, ...bottom.reverse(), top[0]];
  });
  return [...upright, ...[...new Set([half, -half])].map((y) => arc([X, Z], radius, y))];
}

/** A box, or a polygon's edges. What is endless along z shows as its cut at 0. @param {Form} form @param {number} unit */
function blockLines({ rows: [[, , count, radius], [, , depth], ...rest] }, unit) {
  if (radius) return capsuleLines(radius * unit, rest[0][3] * unit);
  return Array.from({ length: count }, (_, at) => {
    const [x, y, length, width] = rest[2 * at].map((it) => it * unit);
    const [cosine, sine] = rest[2 * at + 1].map((it) => it / ONE);
    const ring = (/** @type {number} */ z) =>
      [0, 1, 3, 2, 0].map((corner) => {
        const [along, across] = [corner & 1 ? length : -length, corner & 2 ? width : -width];
        return [x + along * cosine - across * sine, y + along * sine + across * cosine, z];
      });
    if (depth === ENDLESS) return [ring(0)];
    const [front, back] = [ring(depth * unit), ring(-depth * unit)];
    return [front, back, ...front.slice(1).map((corner, index) => [corner, back[index + 1]])];
  }).flat();
}

/** A patch of it, one unit from its middle to each side. @param {number[]} normal @returns {Line[]} */
function planeLines(normal) {
  const axes = acrossOf(normal);
  const grid = [axes, axes.toReversed()].flatMap(([along, across]) =>
    shares(GRID_LINES).map((share) => [-1, 1].map((end) => sum([along, end], [across, 2 * share - 1]))),
  );
  return [...grid, ...arrow([0, 0, 0], sum([normal, 0.12]), axes[0])];
}

/** From 0 to 1 along each axis. @param {Int32Array} words @returns {Line[]} */
function heightmapLines(words) {
  const [columns, lines] = words;
  const heights = new Uint16Array(words.buffer, words.byteOffset + 16);
  /** @param {number} across @param {number} deep */
  const summit = (across, deep) => {
    const [x, z] = [Math.round(across * (columns - 1)), Math.round(deep * (lines - 1))];
    return [x / (columns - 1), heights[x + z * columns] / 65535, z / (lines - 1)];
  };
  return shares(GRID_LINES).flatMap((line) => [
    shares(Math.min(columns, GRID_POINTS)).map((share) => summit(share, line)),
    shares(Math.min(lines, GRID_POINTS)).map((share) => summit(line, share)),
  ]);
}

/** Likewise. @param {Int32Array} words @returns {Line[]} */
function meshLines(words) {
  // The triangles lie between the words of the grid's cells and the first node.
  const first = 1 + Math.ceil((words[0] * words[1] * words[2] + 1) / 4);
  const corner = (/** @type {number} */ row) => [0, 1, 2].map((axis) => words[4 * row + axis] / ONE);
  const triangles = Array.from({ length: Math.floor((words[4] - first) / 3) }, (_, at) =>
    [0, 1, 2, 0].map((index) => corner(first + 3 * at + index)),
  );
  if (triangles.length <= MOST_TRIANGLES) return triangles;
  return [0, 2].flatMap((axis) => {
    const extent = triangles.reduce((most, [a, b, c]) => Math.max(most, a[axis], b[axis], c[axis]), 0);
    // The outer cuts are just inside it.
    const cuts = shares(GRID_LINES).map((share) => extent * (0.001 + 0.998 * share));
    return cuts.flatMap((cut) =>
      triangles
        .filter((it) => it.some((point) => point[axis] < cut !== it[0][axis] < cut))
        .map((it) =>
          it.slice(1).flatMap((end, at) => {
            const share = (cut - it[at][axis]) / (end[axis] - it[at][axis]);
            return end[axis] < cut === it[at][axis] < cut ? [] : [sum([it[at], 1 - share], [end, share])];
          }),
        ),
    );
  });
}

/** How far it reaches, and arrows for its push. @param {Form} form @param {number} unit @returns {Line[]} */
function forceLines({ rows: [[kind, , , reach], axis, [push]] }, unit) {
  const [radius, sign, way] = [reach * unit, Math.sign(push), sum([axis, 1 / ONE])];
  const [first, second] = acrossOf(way);
  const arrows = [0, 1, 2, 3].flatMap((quarter) => {
    const [cosine, sine] = [Math.cos((quarter * Math.PI) / 2), Math.sin((quarter * Math.PI) / 2)];
    const [outward, around] = [sum([first, cosine], [second, sine]), sum([first, -sine], [second, cosine])];
    const [along, side] = kind === FORM_ATTRACTOR ? [sum([outward, -1]), around] : [around, outward];
    const step = sum([along, 0.3 * radius * sign]);
    return arrow(sum([outward, 0.65 * radius], [step, -0.5]), step, side);
  });
  return [arc([first, second], radius), arc([first, way], radius), arc([second, way], radius), ...arrows];
}

/** Whether it has no end, so that its lines are to be scaled to the view. @param {Form} form */
export function isPlane({ rows }) {
  return rows[0][0] === FORM_PLANE;
}

/** @param {Form} form @param {Int32Array} [collider] Its own, if it has a source. @returns {Line[]} */
export function wireframeOf(form, collider) {
  const [[kind, bits], first, second] = form.rows;
  const unit = 2 ** -bits;
  if (isPlane(form)) return planeLines(sum([first, 1 / ONE]));
  if (kind === FORM_BLOCKS) return blockLines(form, unit);
  if (!collider) return forceLines(form, unit);
  const lines = collider[2] ? meshLines(collider) : heightmapLines(collider);
  return lines.map((line) => line.map((point) => point.map((share, axis) => (second[axis] + share * first[axis]) * unit)));
}
