// A scene's page, `http://host:7878/view/NAME`, from which its other addresses follow.

/**
 * @typedef {object} Address
 * @property {string} root The server, with any path that a proxy adds.
 * @property {string} scene
 * @property {string} api The scene's own route.
 * @property {string} [token] Renewal replaces it.
 * @property {string} [name] The viewer's.
 * @property {string} [page] What shows a server behind a proxy that the page is its own.
 * @property {number} [reported] The last tick of which all particles' events have been heard.
 */

/** The version of the simulation, which must be the server's. */
export const SIMULATION = 2;

const NAME_PATTERN = /^[\w-]{1,64}$/;

/** @param {string | URL} page @param {{token?: string, name?: string}} options @returns {Address} */
export function parseAddress(page, { token, name }) {
  let url;
  try {
    url = new URL(page, globalThis.document?.baseURI);
  } catch {
    // Refused below, without repeating an address that may hold a token.
  }
  const [, root, scene] = (url && /^(https?:.+)\/view\/([^/]+)\/?$/.exec(url.origin + url.pathname)) ?? [];
  if (!url || !root) throw new TypeError("expected a scene's page, such as http://127.0.0.1:7878/view/NAME");
  for (const text of [scene, name ?? scene]) {
    if (!NAME_PATTERN.test(text)) throw new TypeError(`"${text}" is not a name: use 1 to 64 letters, digits, _ and -`);
  }
  token ??= url.searchParams.get("token") ?? undefined;
  return { root, scene, api: `${root}/v1/scenes/${scene}`, token, name };
}

/** @param {Address} address */
export function streamUrl({ api, token, name, page, reported }) {
  const snapshot = globalThis.DecompressionStream && "gzip";
  const given = Object.entries({ simulation: SIMULATION, snapshot, token, name, page, reported }).filter(([, value]) => value);
  return `ws${api.slice(4)}/stream?${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`;
}

/**
 * A GET with the address's token.
 * @param {Pick<Address, "token">} address @param {string} url @param {number} patience In ms.
 */
export function authorizedFetch({ token }, url, patience) {
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  return fetch(url, { headers, signal: AbortSignal.timeout(patience) });
}
