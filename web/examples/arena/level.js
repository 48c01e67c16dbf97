// The arena's shape, which the backend gives to Sparkcast and the page to three.js.

/** @typedef {"red" | "blue"} Team */
/** @typedef {[x: number, z: number]} Place */

/** `side` is the sign of z at its end. @type {Record<Team, {side: number, color: string}>} */
export const TEAMS = { red: { side: 1, color: "#ff3860" }, blue: { side: -1, color: "#30a8ff" } };

export const PLAYER = { radius: 0.5, height: 2 };
/** How far a player can go from the middle, along each axis. */
export const REACH = 8;

export const WALLS = [
  { position: [0, 1.5, 0], size: [6, 3, 1] },
  { position: [-5.5, 1, 3.5], size: [2, 2, 1] },
  { position: [5.5, 1, -3.5], size: [2, 2, 1] },
];

/** Ten rising rings of 200. */
export const TORCHES = Array.from({ length: 2000 }, (_, index) => {
  const ring = Math.floor(index / 200);
  const [radius, angle] = [19 + 1.6 * ring, ((index + ring / 2) / 200) * 2 * Math.PI];
  return [radius * Math.cos(angle), 1 + 0.7 * ring, radius * Math.sin(angle)];
});

/** @param {Team} team @returns {Place} */
export const homeOf = (team) => [0, 6 * TEAMS[team].side];

/** Whether a player can stand there. @param {Place} place */
export function isFree([x, z]) {
  const isClearOf = (/** @type {typeof WALLS[0]} */ { position, size }) =>
    Math.abs(x - position[0]) > size[0] / 2 + PLAYER.radius || Math.abs(z - position[2]) > size[2] / 2 + PLAYER.radius;
  return Math.abs(x) <= REACH && Math.abs(z) <= REACH && WALLS.every(isClearOf);
}
