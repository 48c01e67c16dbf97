// Requests to the server that served the page.

import { currentToken } from "./session.js";

/** A refusal, or with status 0 a server that could not be reached. */
export class Problem extends Error {
  /** @param {number} status @param {{detail: string, pointer?: string}} body */
  constructor(status, { detail, pointer = "" }) {
    super(detail);
    this.status = status;
    this.pointer = pointer;
  }

  /** The detail without the pointer that it starts with, for showing at that place. */
  get reason() {
    return this.message.startsWith(`${this.pointer}: `) ? this.message.slice(this.pointer.length + 2) : this.message;
  }
}

/** Has an `unauthorized` event when the token is missing or has ended. */
export const serverEvents = new EventTarget();

/** What shows the server that a request is its own page's, where a proxy hides that. @type {Promise<string> | null} */
let pass = null;

/** Empty if it cannot be had, and then asked for again next time. */
function readPass() {
  return (pass ??= fetch("/web/pass", { cache: "no-store" })
    .then(async (response) => (response.ok ? (await response.json()).pass : Promise.reject()))
    .catch(() => {
      pass = null;
      return "";
    }));
}

/**
 * The pass changes with the server's secret, so a refusal has it read again.
 * @param {string} path @param {RequestInit} request
 */
async function fetchWithPass(path, request) {
  /** @param {string} page */
  const attempt = (page) => {
    const address = new URL(path, location.href);
    if (page) address.searchParams.set("page", page);
    return fetch(address, request);
  };
  const used = await readPass();
  const response = await attempt(used);
  if (response.status !== 403) return response;
  pass = null;
  const fresh = await readPass();
  return fresh && fresh !== used ? attempt(fresh) : response;
}

/**
 * @param {string} method @param {string} path
 * @param {{body?: unknown, headers?: Record<string, string>, token?: string}} [options]
 *   A Blob or a form is sent as it is, and any other body as JSON. `token` is tried in place of the session's.
 * @throws {Problem}
 */
export async function send(method, path, { body, headers, token } = {}) {
  const bearer = token ?? currentToken();
  const response = await (method === "GET" ? fetch : fetchWithPass)(path, {
    method,
    cache: "no-store",
    headers: { ...(bearer && { Authorization: `Bearer ${bearer}` }), ...headers },
    body: body instanceof Blob || body instanceof FormData ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Problem(0, { detail: "The server cannot be reached." });
  });
  if (response.ok) return response;
  if (response.status === 401 && !token && bearer === currentToken())
    serverEvents.dispatchEvent(new Event("unauthorized"));
  const problem = await response.json().catch(() => null);
  throw new Problem(response.status, { detail: `The server answered ${response.status}.`, ...problem });
}

/**
 * Likewise, giving the answer's JSON.
 * @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const response = await send(method, path, { body });
  return response.status === 204 ? null : response.json();
}

/** @typedef {{name: string, built_in: boolean, peak_particles: number}} EffectSummary */
/**
 * @typedef {Record<"name" | "hash" | "media_type", string>
 *   & Partial<Record<"width" | "height" | "triangles", number>>} AssetSummary
 */

/** @returns {Promise<EffectSummary[]>} */
export async function listEffects() {
  return (await call("GET", "/v1/effects")).effects;
}

/** @param {string} section Such as `textures`. @returns {Promise<AssetSummary[]>} */
export async function listAssets(section) {
  return (await call("GET", `/v1/${section}`))[section];
}

/** Null if there is none. @param {string} name @returns {Promise<{definition: any, etag: string} | null>} */
export async function readEffect(name) {
  try {
    const response = await send("GET", `/v1/effects/${name}`);
    return { definition: await response.json(), etag: etagOf(response) };
  } catch (error) {
    if (error instanceof Problem && error.status === 404) return null;
    throw error;
  }
}

/** A proxy that compresses marks the tag as weak, which `If-Match` would never accept. @param {Response} response */
export function etagOf(response) {
  return response.headers.get("ETag")?.replace(/^W\//, "") ?? "";
}

/**
 * The header that lets a change through only if the thing still has this tag, or still is not there.
 * @param {string | null} etag @returns {Record<string, string>}
 */
export function unchangedSince(etag) {
  return etag ? { "If-Match": etag } : { "If-None-Match": "*" };
}
