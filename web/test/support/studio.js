// The studio in Chromium, against a server with a token.

import assert from "node:assert/strict";
import { after } from "node:test";
import { PNG } from "pngjs";
import { openPage, slowScreen, startBrowser } from "./browser.js";
import { startServer } from "./server.js";

export const TOKEN = "the-admin-token-of-this-test";

export const disc = (color) => ({
  layers: [{ name: "disc", emit: { rate: 20 }, life: 0.2, look: { size: 4, color, texture: "disc" } }],
});

export const jsonOf = async (page) => JSON.parse(await page.locator(".code textarea").inputValue());

/** A browser on plain http with no GPU at all, in which all but the pictures must still work. */
function withoutGpuOrClipboard() {
  delete Navigator.prototype.gpu;
  delete Navigator.prototype.clipboard;
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (type, options) {
    return type === "2d" ? getContext.call(this, type, options) : null;
  };
}

/** Starts a server and a browser, which last until the file's tests are done. */
export async function startStudio() {
  const [server, browser] = await Promise.all([startServer("--token", TOKEN), startBrowser()]);
  after(() => Promise.all([browser.close(), server.close()]));

  /**
   * Runs `use(page, the, openTab)` in a fresh profile, whose pages must raise no error and breach no policy. Refused
   * requests are its own business. `openTab(route, token)` gives another `[page, the]` in that profile.
   */
  async function inStudio(route, options, use) {
    const { draws, isSlow, token = TOKEN, width = 1130, hasTouch, url = server.url, prepare, cutsLink } = options;
    const context = await browser.newContext({ viewport: { width, height: 520 }, reducedMotion: "reduce", hasTouch });
    if (!draws) await context.addInitScript(withoutGpuOrClipboard);
    if (isSlow) await context.addInitScript(slowScreen);
    const pages = [];

    async function openTab(route, token = TOKEN) {
      const page = await openPage(context, `${url}/${token && `?token=${token}`}#/${route}`, { prepare });
      page.on("dialog", (dialog) => dialog.accept());
      pages.push(page);
      return [page, (role, name) => page.getByRole(role, { name, exact: true })];
    }

    try {
      await use(...(await openTab(route, token)), openTab);
      const isFromCut = (text) => cutsLink && text.includes("net::ERR_CONNECTION_RESET");
      const problems = pages.flatMap((page) => page.problems).filter((text) => !isFromCut(text));
      assert.deepEqual(
        problems.filter((text) => !/the server responded with a status of 4/.test(text)),
        [],
      );
    } finally {
      await context.close();
    }
  }

  return { server, browser, inStudio };
}

/** Fails the page's requests to the API until what it gives is called. The page needs the option `cutsLink`. */
export async function cutLink(page) {
  const [pattern, fail] = [/\/v1\/|\/web\/preview/, (route) => route.abort("connectionreset")];
  await page.route(pattern, fail);
  return () => page.unroute(pattern, fail);
}

export function pngFile(name, byte) {
  const data = Buffer.alloc(4 * 4 * 4, byte);
  return { name, type: "image/png", bytes: [...PNG.sync.write({ width: 4, height: 4, data })] };
}

export function drop(page, ...files) {
  return page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const { name, type, bytes } of files)
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, files);
}
