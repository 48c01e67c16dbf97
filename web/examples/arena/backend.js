// The game's own server: it seats two players, passes their places on, and keeps the score.

import { randomUUID } from "node:crypto";
import { homeOf, isFree, TEAMS } from "./level.js";
import { createMatch } from "./match.js";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Place, Team } from "./level.js" */

const teams = /** @type {Team[]} */ (Object.keys(TEAMS));

/** Gives the handler of the requests below /game/. @param {string} url Sparkcast's. @param {string} token */
export async function startGame(url, token) {
  const match = await createMatch(url, token);
  /** @type {Map<Team, {key: string, place: Place, stream: ServerResponse}>} */
  const seats = new Map();
  const score = { red: 0, blue: 0 };

  /** @param {ServerResponse} stream @param {string} type @param {object} data */
  const tell = (stream, type, data) => stream.write(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);

  function broadcast() {
    const places = Object.fromEntries([...seats].map(([team, { place }]) => [team, place]));
    for (const { stream } of seats.values()) tell(stream, "state", { places, score });
  }

  async function countHits() {
    for await (const event of match.hits) {
      if (event.type === "missed") console.warn("Some hits may not have been counted");
      else score[event.solid === "red" ? "blue" : "red"]++;
      broadcast();
    }
  }

  /** A seat is taken for as long as its stream is open. @param {ServerResponse} stream */
  async function join(stream) {
    const team = teams.find((it) => !seats.has(it));
    if (!team) return stream.writeHead(409).end();
    const [key, place] = [randomUUID(), homeOf(team)];
    const closed = new Promise((resolve) => stream.on("close", resolve));
    seats.set(team, { key, place, stream });
    stream.writeHead(200, { "content-type": "text/event-stream" });
    try {
      await match.enter(team, place);
      tell(stream, "seat", { team, key, view: match.view, token: await match.mint(team) });
      broadcast();
      await closed;
      await match.leave(team);
    } finally {
      seats.delete(team);
      broadcast();
    }
  }

  /** @param {URLSearchParams} query @param {ServerResponse} response */
  async function move(query, response) {
    const [team, seat] = [...seats].find(([, { key }]) => key === query.get("key")) ?? [];
    const place = /** @type {Place} */ (["x", "z"].map((axis) => parseFloat(query.get(axis) ?? "")));
    if (!team || !seat || !isFree(place)) return response.writeHead(400).end();
    await match.move(team, place);
    seat.place = place;
    broadcast();
    response.writeHead(204).end();
  }

  countHits();
  return async (/** @type {IncomingMessage} */ request, /** @type {ServerResponse} */ response) => {
    const [path, query] = (request.url ?? "").split("?");
    try {
      if (path === "/game/join") await join(response);
      else if (path === "/game/move" && request.method === "POST") await move(new URLSearchParams(query), response);
      else response.writeHead(404).end();
    } catch (error) {
      console.error(error);
      response.destroy();
    }
  };
}
