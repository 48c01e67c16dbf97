// In Chromium, the slowest frame as a preloaded effect first fires, against that of its second firing.
// Arguments: gallery effects (default: all), --backend webgpu|webgl2 (default: both), --cold to preload nothing, --json.
// It runs `SPARKCAST_BIN`, and needs `npm --prefix web ci`.

import { parseArgs } from "node:util";
import { BACKENDS, countCompiles, openPage, startBrowser, startServer } from "../web/test/support/index.js";

const FIRING_MILLISECONDS = 2500;
const CAMERA = { position: [0, 3, 12], look_at: [0, 2, 0] };

/** Runs in the page. A browser paces frames by its GPU, so their gaps include what a driver does. */
async function fire([effect, milliseconds]) {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
  for (let idle = 0; idle < 30; idle++) await frame();
  const [cast, compiles, start] = [window.sparkcast, window.compiles, await frame()];
  const spawned = cast.spawn(effect, { id: "it", seed: 1 });
  let slowest = 0;
  for (let last = start, now; last - start < milliseconds; last = now) {
    now = await frame();
    slowest = Math.max(slowest, now - last);
  }
  await spawned;
  await cast.send({ type: "stop", id: "it", particles: "clear" });
  return { slowest, compiles: window.compiles - compiles };
}

/** Each effect gets a browser of its own, since a driver's caches outlast a page. */
async function measure(server, backend, effect, isCold) {
  const browser = await startBrowser(backend);
  try {
    await server.call("PUT /v1/scenes/s", { camera: CAMERA, bloom: 1, preload: isCold ? [] : [effect] });
    const prepare = (page) => page.addInitScript(countCompiles);
    const page = await openPage(browser, `${server.url}/view/s?backend=${backend}&all-particles`, { prepare });
    await page.waitForFunction(() => window.sparkcast);
    const preloading = await page.evaluate(() => window.sparkcast.preload().then(() => performance.now()));
    const first = await page.evaluate(fire, [effect, FIRING_MILLISECONDS]);
    const second = await page.evaluate(fire, [effect, FIRING_MILLISECONDS]);
    const times = { ready_ms: preloading, first_ms: first.slowest, second_ms: second.slowest };
    return { effect, backend, ...times, ratio: first.slowest / second.slowest, compiles: first.compiles };
  } finally {
    await browser.close();
  }
}

const options = { backend: { type: "string" }, cold: { type: "boolean" }, json: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const server = await startServer();
try {
  const gallery = (await server.call("GET /v1/effects")).effects.map(({ name }) => name);
  if (!values.json) {
    console.log("| Effect | Back end | Ready after, ms | First firing, ms | Second, ms | Ratio | Compiled |");
    console.log("|---|---|---|---|---|---|---|");
  }
  for (const backend of values.backend ? [values.backend] : BACKENDS) {
    for (const effect of positionals.length ? positionals : gallery) {
      const row = await measure(server, backend, effect, values.cold);
      const times = [row.ready_ms, row.first_ms, row.second_ms].map(Math.round);
      const cells = [effect, backend, ...times, row.ratio.toFixed(2), row.compiles];
      console.log(values.json ? JSON.stringify(row) : `| ${cells.join(" | ")} |`);
    }
  }
} finally {
  await server.close();
}
