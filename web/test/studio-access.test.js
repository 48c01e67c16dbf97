// Signing in to the studio, and the tokens that it gives out.

import assert from "node:assert/strict";
import { test } from "node:test";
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
