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

  /** Whether the same request may work in a moment. */
  get isPassing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }

  /** The detail without the pointer that it starts with, for showing at that place. */
  get reason() {
    return this.message.startsWith(`${this.pointer}: `) ? this.message.slice(this.pointer.length + 2) : this.message;
  }
}

/**
 * Has an `unauthorized` event when the token is missing or has ended, `answered` when a request succeeds, and then
 * `changed` if that request changed something.
 */
export const serverEvents = new EventTarget();

/** A cut link may never refuse a request, so one without a file is given up after this many milliseconds. */
const PATIENCE_MS = 30_000;

/** What shows the server that a request is its own page's, where a proxy hides that. @type {Promise<string> | null} */
let pass = null;

/** Empty if it cannot be had, and then asked for again next time. */
function readPass() {
  return (pass ??= fetch("/web/pass", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) })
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

/** The server explains tokens to whoever writes a client. @param {number} status @param {string} [detail] */
function plainDetail(status, detail) {
  if (status === 401) return "Sign in to do this.";
  const role = status === 403 && /Needs the role `(\w+)`(.*)/.exec(detail ?? "");
  if (role) return `Your sign-in does not allow this. It needs the role “${role[1]}”${role[2].replace(" (`*`)", "")}`;
  return detail ?? `The server answered ${status}.`;
}

/**
 * @param {string} method @param {string} path
 * @param {{body?: unknown, headers?: Record<string, string>, token?: string}} [options]
 *   A Blob or a form is sent as it is, and any other body as JSON. `token` is tried in place of the session's.
 * @throws {Problem}
 */
export async function send(method, path, { body, headers, token } = {}) {
  const bearer = token ?? currentToken();
  const [isFile, patience] = [body instanceof Blob || body instanceof FormData, new AbortController()];
  const timer = isFile ? undefined : setTimeout(() => patience.abort(), PATIENCE_MS);
  const response = await (method === "GET" ? fetch : fetchWithPass)(path, {
    method,
    signal: patience.signal,
    cache: "no-store",
    headers: { ...(bearer && { Authorization: `Bearer ${bearer}` }), ...headers },
    body: isFile ? /** @type {BodyInit} */ (body) : JSON.stringify(body),
  }).catch(() => null);
  clearTimeout(timer);
  if (!response) throw new Problem(0, { detail: "The server cannot be reached." });
  if (response.ok) {
    serverEvents.dispatchEvent(new Event("answered"));
    if (method !== "GET" && path.startsWith("/v1/")) serverEvents.dispatchEvent(new Event("changed"));
    return response;
  }
  if (response.status === 401 && !token && bearer === currentToken())
    serverEvents.dispatchEvent(new Event("unauthorized"));
  const problem = await response.json().catch(() => null);
  throw new Problem(response.status, { ...problem, detail: plainDetail(response.status, problem?.detail) });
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

/**
 * Null if there is none.
 * @param {string} section Such as `shows`. @param {string} name @returns {Promise<{definition: any, etag: string} | null>}
 */
export async function readDefinition(section, name) {
  try {
    const response = await send("GET", `/v1/${section}/${name}`);
    return { definition: await response.json(), etag: etagOf(response) };
  } catch (error) {
    if (error instanceof Problem && error.status === 404) return null;
    throw error;
  }
}

/** @param {string} name */
export function readEffect(name) {
  return readDefinition("effects", name);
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
