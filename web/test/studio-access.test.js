// Signing in to the studio, and the tokens that it gives out.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { startServer } from "./support/index.js";
import { disc, jsonOf, startStudio, TOKEN } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const mint = (grant) => server.call("POST /v1/tokens", { scenes: ["*"], role: "view", ...grant });
const hasRole = (page, role) => page.locator("#account").getByText(role, { exact: true }).waitFor();

async function signIn(page, isRemembered) {
  await page.getByLabel("Token", { exact: true }).fill(TOKEN);
  await page.getByRole("switch").setChecked(isRemembered);
  await page.getByRole("button", { name: "Sign in" }).click();
  await hasRole(page, "admin");
}

test("signing out signs out every tab, also one that is away, and keeps their work", async () => {
  await server.call("PUT /v1/effects/kept", disc("red"));
  await inStudio("effects/kept", {}, async (page, the, openTab) => {
    await the("textbox", "Look Color").fill("blue");
    const [away, inAway] = await openTab("textures");
    await hasRole(away, "admin");
    await away.goto(`${server.url}/healthz`);
    const [, inOther] = await openTab("textures");
    await inOther("button", "Sign out").click();
    await inOther("heading", "Sign in").waitFor();
    await the("heading", "Sign in").waitFor();
    await away.goto(server.url);
    await inAway("heading", "Sign in").waitFor();

    await signIn(page, false);
    assert.deepEqual(await jsonOf(page), disc("blue"));
  });
});

test("a link's token erases no sign-in, even when it is refused", async () => {
  const { token, id } = await mint();
  await inStudio("textures", { token: "" }, async (page, the, openTab) => {
    await signIn(page, true);
    const [linked] = await openTab("textures", token);
    await linked.reload();
    await hasRole(linked, "view");
    await page.reload();
    await hasRole(page, "admin");
    await server.call(`DELETE /v1/tokens/${id}`);
    await linked.reload();
    await linked.getByText("back at your earlier sign-in").waitFor();
    await hasRole(linked, "admin");

    await the("button", "Sign out").click();
    await signIn(page, false);
    await page.goto(`${server.url}/?token=${(await mint()).token}#/textures`);
    await hasRole(page, "view");
    await the("button", "Back to your earlier sign-in").click();
    await hasRole(page, "admin");
  });
});

test("lasting tokens are listed page by page, and one is revoked with those that it minted", async () => {
  const parent = await mint({ role: "admin", subject: "<b>host</b>" });
  const asParent = { method: "POST", headers: { authorization: `Bearer ${parent.token}` } };
  const body = JSON.stringify({ scenes: ["hall"], role: "play", effects: ["hit", "wand"] });
  const child = await (await fetch(`${server.url}/v1/tokens`, { ...asParent, body })).json();
  await Promise.all(Array.from({ length: 100 }, () => mint()));
  const { length } = (await server.call("GET /v1/tokens?limit=200")).tokens;
  await inStudio("textures", {}, async (page, the) => {
    await the("link", "Tokens").click();
    await the("button", "Show more").click();
    await the("button", "Show more").waitFor({ state: "hidden" });
    assert.equal(await page.locator(".token").count(), length);
    assert.match(await page.locator(".token", { hasText: child.id }).innerText(), /hall.*play.*hit, wand.*Never/s);
    await page.getByText("<b>host</b>").waitFor();
    await the("button", `Revoke ${parent.id}`).click();
    await the("button", "Revoke").click();
    await page.getByText(child.id).waitFor({ state: "detached" });
    assert.equal(await page.locator(".token").count(), length - 2);
    assert.equal((await fetch(`${server.url}/v1/effects?token=${child.token}`)).status, 401);
  });
});

test("a play link fires only the effects that Share allowed it", async () => {
  await server.call("PUT /v1/scenes/party", {});
  const all = (await server.call("GET /v1/effects")).effects.map(({ name }) => name);
  await inStudio("scenes/party", {}, async (page, the) => {
    async function createLink() {
      await the("button", "Create the link").click();
      const token = new URL(await the("textbox", "Link").inputValue()).searchParams.get("token");
      const { effects } = await (await fetch(`${server.url}/v1/effects?token=${token}`)).json();
      return effects.map(({ name }) => name);
    }
    await the("button", "Share").click();
    await the("combobox", "Whoever has it can").selectOption("play");
    await the("combobox", "A tap starts").selectOption("wand");
    assert.deepEqual(await createLink(), ["wand"]);
    await the("combobox", "They can also fire").selectOption("some");
    await the("checkbox", "hit").check();
    assert.deepEqual(await createLink(), ["hit", "wand"]);
    await the("combobox", "They can also fire").selectOption("any");
    assert.deepEqual(await createLink(), all);
  });
});

test("it saves through a proxy that rewrites Host, also once the server has another secret", async (context) => {
  const successor = await startServer("--token", TOKEN);
  let upstream = server;
  const proxy = createServer((asked, answer) => {
    // Browsers send Sec-Fetch-Site on plain http only to a loopback address such as this.
    const headers = Object.entries(asked.headers).filter(([name]) => !/^(host|sec-fetch-.*)$/.test(name));
    const passed = request(upstream.url + asked.url, { method: asked.method, headers: Object.fromEntries(headers) });
    passed.on("response", (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers)));
    asked.pipe(passed).on("error", () => answer.destroy());
  });
  context.after(() => (proxy.close().closeAllConnections(), successor.close()));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  await server.call("PUT /v1/effects/proxied", disc("red"));
  await successor.call("PUT /v1/effects/proxied", disc("blue"));
  await inStudio("effects/proxied", { url: `http://127.0.0.1:${proxy.address().port}` }, async (page, the) => {
    for (const color of ["blue", "lime"]) {
      await the("textbox", "Look Color").fill(color);
      await the("button", "Save").click();
      await page.locator(".toolbar").getByText("Saved", { exact: true }).waitFor();
      assert.deepEqual(await upstream.call("GET /v1/effects/proxied"), disc(color));
      upstream = successor;
    }
  });
});
