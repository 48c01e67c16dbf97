// The REST API for a backend. types.d.ts describes it.

import createFetcher from "openapi-fetch";
import { linkFailure, refusal } from "./errors.js";
import { openEvents } from "./events.js";

/** @import { Client } from "./types.js" */

/** @type {typeof import("./types.js").createClient} */
export function createClient(url, { token } = {}) {
  const root = rootOf(url);
  /** @type {any} Its types let a request have keys that the route lacks, so the client has its own. */
  const fetcher = createFetcher({ baseUrl: root });

  /** @returns {Promise<Record<string, string>>} */
  async function credentials() {
    const text = typeof token === "function" ? await token() : token;
    return text ? { authorization: `Bearer ${text}` } : {};
  }

  /** @param {string} method @param {string} route @param {any} request @returns {Promise<any>} */
  async function call(method, route, { body, signal, ...params } = {}) {
    for (const [, name] of route.matchAll(/\{(\w+)\}/g)) {
      // An empty name or a dot would lead to another route, such as that which deletes all.
      if (/^\.*$/.test(params.path?.[name] ?? "")) throw new TypeError(`expected a name in path.${name} for ${route}`);
    }
    const headers = await credentials();
    const isFile = body instanceof Uint8Array || body instanceof Blob;
    if (isFile) headers["content-type"] = "application/octet-stream";
    const bodySerializer = isFile ? () => body : undefined;
    let answer;
    try {
      answer = await fetcher.request(method, route, { params, body, bodySerializer, headers, signal, parseAs: "stream" });
      if (answer.response.ok) return await contentOf(answer.response);
    } catch (error) {
      throw signal?.aborted ? error : linkFailure(root, error);
    }
    throw refusal(answer.response.status, answer.error);
  }

  /** @param {string} method @returns {any} */
  const caller = (method) => call.bind(null, method);

  /** @type {Client} */
  const client = {
    get: caller("GET"),
    put: caller("PUT"),
    post: caller("POST"),
    patch: caller("PATCH"),
    delete: caller("DELETE"),
    spawn(scene, effect, { id, ...fields } = {}) {
      const [route, request] = ["/v1/scenes/{scene}/emitters", { path: { scene, id }, body: { ...fields, effect } }];
      return id == null ? call("POST", route, request) : call("PUT", `${route}/{id}`, request);
    },
    async send(commands, { atomic, idempotencyKey, signal } = {}) {
      const header = { "Idempotency-Key": idempotencyKey };
      return (await call("POST", "/v1/commands", { header, body: { atomic, commands }, signal })).answers;
    },
    events: (options) => openEvents(root, credentials, options),
  };
  return client;
}

/** It keeps a path, under which a proxy may have the server. @param {string | URL} url */
function rootOf(url) {
  if (!/^https?:\/\/[^?#]+$/.test(String(url))) {
    throw new TypeError("expected a server's address with no query, such as http://127.0.0.1:7878");
  }
  return new URL(url).href.replace(/\/+$/, "");
}

/** @param {Response} response */
async function contentOf(response) {
  if (response.status === 204) return undefined;
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  return isJson ? response.json() : new Uint8Array(await response.arrayBuffer());
}
