// Real Chromium on its software GPU: `SPARKCAST_CHROMIUM`, or `chromium` on the PATH.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const BACKENDS = ["webgpu", "webgl2"];

/** How long a test waits for anything, in milliseconds. */
const PATIENCE = 60_000;

const FLAGS = {
  webgl2: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  // With fewer of these, drawing loses the device.
  webgpu: [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
  ],
};

// The address bar's two popups take over a second of CPU in each window. The rest are from Playwright's own list,
// which this one replaces.
const UNWANTED = `WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,DestroyProfileOnBrowserClose,HttpsUpgrades,\
LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch`;

/** Where a program is on the PATH. */
export function findProgram(name) {
  const path = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  if (!path) throw new Error(`${name} is missing: install it`);
  return path;
}

/** A "webgpu" browser has both back ends, and a "webgl2" one has no WebGPU adapter. */
export function startBrowser(backend = "webgpu") {
  const executablePath = process.env.SPARKCAST_CHROMIUM ?? findProgram("chromium");
const args = [
    "--disable-quic",
    `--disable-features=${UNWANTED}`,
    ...FLAGS.webgl2,
    ...(backend === "webgpu" ? FLAGS.webgpu : []),
  ];
  return chromium.launch({ executablePath, args });
}

/**
 * Opens a small page in a context of its own, which `page.close()` ends. `options` are Playwright's for a
 * context, and `prepare(page)` runs before it loads. `page.problems` collects uncaught errors and console
 * errors, which include breaches of the Content-Security-Policy.
 */
export async function openPage(browser, url, { prepare, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 320, height: 180 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(String(error.stack ?? error)));
  page.on("console", (message) => {
    const isFavicon = message.location().url.endsWith("/favicon.ico");
    if (message.type() === "error" && !isFavicon) page.problems.push(message.text());
  });
  await prepare?.(page);
  await page.goto(url);
  return page;
}

/**
 * For `page.addInitScript`: a screen of 12 frames a second, which leaves a software GPU time to compile. While
 * `window.isAway` the page gets none, like a hidden tab, and with `window.frameTime` they all have that time.
 */
export function slowScreen() {
  const request = requestAnimationFrame;
  window.requestAnimationFrame = function wait(callback) {
    return setTimeout(
      () => request((time) => (window.isAway ? wait(callback) : callback(window.frameTime ?? time))),
      70,
    );
  };
}

/** For `page.addInitScript`: `window.compiles` counts the pipelines that either back end is asked for. */
export function countCompiles() {
  window.compiles = 0;
  const makers = [
    [window.GPUDevice?.prototype ?? {}, "createRenderPipelineAsync"],
    [WebGL2RenderingContext.prototype, "linkProgram"],
  ];
  for (const [prototype, name] of makers) {
    const make = prototype[name];
    prototype[name] = function (...args) {
      window.compiles++;
      return make.apply(this, args);
    };
  }
}

/** Asks until the answer is truthy, and gives it. */
export async function eventually(what, ask, patience = PATIENCE) {
  const deadline = Date.now() + patience;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
