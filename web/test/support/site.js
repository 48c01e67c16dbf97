// Another origin: it serves the files of web/, and pages that a test gives it.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = { ".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

/** `site.files[path]` is a text to serve, and `site.policies[path]` its Content-Security-Policy. */
export async function startSite() {
  const [files, policies] = [{}, {}];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://site");
    const body = files[pathname] ?? (await readFile(new URL(`../..${pathname}`, import.meta.url)).catch(() => null));
    if (policies[pathname]) response.setHeader("content-security-policy", policies[pathname]);
    response.writeHead(body === null ? 404 : 200, { "content-type": TYPES[extname(pathname)] ?? "text/plain" });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    files,
    policies,
    url: `http://localhost:${port}`,
    otherUrl: `http://127.0.0.1:${port}`,
    close: () => server.close(),
  };
}
