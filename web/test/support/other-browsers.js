// Firefox and WebKit, on a screen of their own: neither has WebGL2 without one. Each gives `visit`, `evaluate` and `close`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import puppeteer from "puppeteer-core";
import { eventually, findProgram } from "./browser.js";

async function stop(child) {
  if (child.exitCode === null && child.kill()) await once(child, "exit");
}

/** Gives the environment for a program that is to use it. */
export async function startScreen() {
  const args = ["-displayfd", "1", "-screen", "0", "640x480x24"];
  const xvfb = spawn(findProgram("Xvfb"), args, { stdio: ["ignore", "pipe", "ignore"] });
  const [number] = await once(xvfb.stdout, "data");
  return { env: { ...process.env, DISPLAY: `:${parseInt(number)}` }, close: () => stop(xvfb) };
}

export async function startFirefox(env) {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.SPARKCAST_FIREFOX ?? findProgram("firefox-esr"),
    headless: false,
    defaultViewport: { width: 320, height: 180 },
    env,
  });
  const page = await browser.newPage();
  return { visit: (url) => page.goto(url), evaluate: (code) => page.evaluate(code), close: () => browser.close() };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startWebKit(env) {
  const port = await freePort();
  // Its sandbox needs namespaces, which containers lack.
  const options = { env: { ...env, WEBKIT_DISABLE_SANDBOX_THIS_IS_DANGEROUS: "1" }, stdio: "ignore" };
  const driver = spawn(findProgram("WebKitWebDriver"), [`--port=${port}`], options);
  const call = async (method, path, body) => {
    const answer = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await answer.json();
    if (!answer.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  };
  try {
    await eventually("WebKit's driver listens", () => call("GET", "/status").catch(() => {}));
    const capabilities = { alwaysMatch: { timeouts: { script: 120_000 } } };
    const session = `/session/${(await call("POST", "/session", { capabilities })).sessionId}`;
    return {
      visit: (url) => call("POST", `${session}/url`, { url }),
      evaluate: (code) => call("POST", `${session}/execute/sync`, { script: `return ${code}`, args: [] }),
      close: () => call("DELETE", session).finally(() => stop(driver)),
    };
  } catch (error) {
    await stop(driver);
    throw error;
  }
}
