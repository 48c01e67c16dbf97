// Reading and storing triggers.

import { claimsOf } from "../../src/client/token.js";
import { call, Problem, send, unchangedSince } from "../api.js";
import { currentToken } from "../session.js";

/**
 * @typedef {object} Rule Where a parameter gets its value.
 * @property {string} [from]
 * @property {number} [times]
 * @property {unknown} [default]
 * @property {number} [min]
 * @property {number} [max]
 * @property {string} [format]
 * @property {string[]} [origins]
 */

/**
 * @typedef {object} Settings What is stored of a trigger. Keys that the studio does not know are kept.
 * @property {Record<string, any>} command
 * @property {Record<string, Rule>} params
 * @property {Record<string, any>[]} when
 * @property {boolean} [queue]
 * @property {number | null} [hold]
 * @property {number} [cooldown]
 * @property {boolean} [allow_get]
 * @property {{type: string, secret: string} | null} [signature]
 */

/** @typedef {{scene: string, name: string}} Names */
/** @typedef {Settings & Names & {url: string}} Trigger As the API gives it. */

/** @param {Names} names */
export function pathOf({ scene, name }) {
  return `/v1/scenes/${scene}/triggers/${name}`;
}

/** @param {Names} names */
export function pageOf({ scene, name }) {
  return `#/triggers/${scene}/${name}`;
}

/** A copy, without what the server adds. @param {Trigger} trigger @returns {Settings} */
export function settingsOf(trigger) {
  const entries = Object.entries(structuredClone(trigger)).filter(([key]) => !["name", "scene", "url"].includes(key));
  return /** @type {Settings} */ (Object.fromEntries(entries));
}

/** Null if the server refuses it with that status. @template T @param {number} status @param {Promise<T>} request */
export function nullOn(status, request) {
  return request.catch((error) => (error instanceof Problem && error.status === status ? null : Promise.reject(error)));
}

/** The names and prefixes that this tab is signed in for, or null for all scenes. */
export function ownScenes() {
  const { scenes = ["*"] } = claimsOf(currentToken());
  return scenes.includes("*") ? null : scenes;
}

/** Those that exist, and those that the token names. @returns {Promise<string[]>} */
export async function listSceneNames() {
  /** @type {{name: string}[]} */
  const scenes = (await call("GET", "/v1/scenes")).scenes;
  const named = ownScenes()?.filter((it) => !it.endsWith("*")) ?? [];
  return [...new Set([...scenes.map(({ name }) => name), ...named])];
}

/** @param {string} [scene] Without it, those of all scenes that the token covers. @returns {Promise<Trigger[]>} */
export async function listTriggers(scene) {
  if (scene) return (await call("GET", `/v1/scenes/${scene}/triggers`)).triggers;
  if (!ownScenes()) return (await call("GET", "/v1/triggers")).triggers;
  return (await Promise.all((await listSceneNames()).map((it) => listTriggers(it)))).flat();
}

/** Null if the name is taken. @param {Names} names @param {Settings} settings @returns {Promise<Trigger | null>} */
export async function createTrigger(names, settings) {
  const response = await nullOn(412, send("PUT", pathOf(names), { body: settings, headers: unchangedSince(null) }));
  return response && response.json();
}

/** @param {Settings} settings */
export function describeAction({ command: { type, effect, show } }) {
  if (type === "spawn") return typeof effect === "string" ? `Plays the effect “${effect}”` : "Plays an effect";
  if (type === "run") return typeof show === "string" ? `Plays the show “${show}”` : "Plays a show";
  if (type === "skip") return "Skips the alert";
  return type === "clear_queue" ? "Clears the queue" : `Sends the command “${type}”`;
}
