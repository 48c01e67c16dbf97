// All that the backend asks of Sparkcast.

import { createClient } from "sparkcast";
import { EFFECTS } from "./effects.js";
import { PLAYER, TORCHES, WALLS } from "./level.js";

/** @import { Command } from "sparkcast" */
/** @import { Place, Team } from "./level.js" */

const scene = "arena";
/** The most commands in one request. */
const BULK = 1000;

const bodyAt = (/** @type {Place} */ [x, z]) => [x, PLAYER.height / 2, z];
const markerAt = (/** @type {Place} */ [x, z]) => [x, PLAYER.height + 0.3, z];

/** @param {string} url @param {string} token An admin's. */
export async function createMatch(url, token) {
  const server = createClient(url, { token });

  /** @param {Command[]} commands */
  async function send(commands) {
    for (let from = 0; from < commands.length; from += BULK) {
      const answers = await server.send(commands.slice(from, from + BULK).map((command) => ({ ...command, scene })));
      for (const { problem } of answers) if (problem) throw new Error(problem.detail);
    }
  }

  for (const [name, body] of Object.entries(EFFECTS)) await server.put("/v1/effects/{name}", { path: { name }, body });
  await server.put("/v1/scenes/{scene}", { path: { scene }, body: {} });
  await send([{ type: "solid", id: "floor", shape: "plane" }]);
  await send(WALLS.map((wall, at) => ({ type: "solid", id: `wall-${at}`, shape: "box", ...wall })));
  await send(TORCHES.map((position, at) => ({ type: "spawn", id: `torch-${at}`, effect: "torch", position })));

  return {
    view: `${url}/view/${scene}`,
    /** Each has the team that was hit as its `solid`. */
    hits: await server.events({ scenes: [scene], types: ["collided"] }),

    /** Gives a token that can fire bolts, and sees its own team's marker. @param {Team} team */
    async mint(team) {
      const rights = { effects: ["bolt"], groups: [team], expires_in: 86_400 };
      return (await server.post("/v1/tokens", { body: { scenes: [scene], role: "play", subject: team, ...rights } })).token;
    },

    /** @param {Team} team @param {Place} place */
    enter: (team, place) =>
      send([
        { type: "solid", id: team, shape: "capsule", ...PLAYER, group: "players", position: bodyAt(place) },
        { type: "spawn", id: `marker-${team}`, effect: "marker", audience: [team], position: markerAt(place) },
      ]),

    /** @param {Team} team @param {Place} place */
    move: (team, place) =>
      send([
        { type: "move_solid", id: team, position: bodyAt(place) },
        { type: "move", id: `marker-${team}`, position: markerAt(place) },
      ]),

    /** @param {Team} team */
    leave: (team) =>
      send([
        { type: "remove_solid", id: team },
        { type: "stop", id: `marker-${team}` },
      ]),
  };
}
