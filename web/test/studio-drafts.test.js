// Unsaved work in the studio, across tabs, reloads and other people's saves.

import assert from "node:assert/strict";
import { test } from "node:test";
import { disc, jsonOf, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const colorOf = (page) => page.getByRole("textbox", { name: "Look Color", exact: true });
const othersOf = (page) => page.locator(".other-drafts li");
const close = (page) => Promise.all([page.waitForEvent("close"), page.close({ runBeforeUnload: true })]);

async function save(page) {
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.locator(".toolbar").getByText("Saved", { exact: true }).waitFor();
}

test("unsaved work outlasts a reload, and a save does not overwrite another's", async () => {
  await server.call("PUT /v1/effects/shared", disc("red"));
  await inStudio("effects/shared", {}, async (page, the) => {
    await colorOf(page).fill("blue");
    await Promise.all([page.waitForEvent("dialog"), page.reload()]);
    assert.deepEqual(await jsonOf(page), disc("blue"));
    await server.call("PUT /v1/effects/shared", disc("gold"));
    await the("button", "Save").click();
    await the("button", "Load theirs").click();
    await page.getByText("Saved", { exact: true }).waitFor();
    assert.deepEqual([await jsonOf(page), await server.call("GET /v1/effects/shared")], [disc("gold"), disc("gold")]);

    await the("button", "Undo").click();
    await server.call("PUT /v1/effects/shared", disc("teal"));
    await the("button", "Save").click();
    await the("button", "Overwrite").click();
    await page.locator(".toast", { hasText: /^Saved/ }).waitFor();
    assert.deepEqual(await server.call("GET /v1/effects/shared"), disc("blue"));
    await the("link", "All effects").click();
    await page.locator(".card", { hasText: "shared" }).getByText("Stored").waitFor();
  });
});

test("a tab that changed nothing leaves another's work alone", async () => {
  await server.call("PUT /v1/effects/idle", disc("red"));
  await inStudio("effects/idle", {}, async (page, the, openTab) => {
    await colorOf(page).fill("blue");
    const [idle] = await openTab("effects/idle");
    await colorOf(idle).waitFor();
    await colorOf(page).fill("lime");
    await othersOf(idle).waitFor();
    await the("link", "All effects").click();
    await page.getByText("This browser keeps your changes").waitFor();
    await close(idle);
    await page.goBack();
    assert.deepEqual([await jsonOf(page), await othersOf(page).count()], [disc("lime"), 0]);
  });
});

test("two tabs that edit one effect each keep their work", async () => {
  await server.call("PUT /v1/effects/both", disc("red"));
  await inStudio("effects/both", {}, async (first, _, openTab) => {
    await colorOf(first).fill("blue");
    const [second] = await openTab("effects/both");
    await colorOf(second).fill("lime");
    await close(first);
    await colorOf(second).fill("teal");
    await close(second);

    const [page, the] = await openTab("effects/both");
    assert.deepEqual(await jsonOf(page), disc("teal"));
    await colorOf(page).fill("gold");
    await the("button", "Open").click();
    assert.deepEqual(await jsonOf(page), disc("blue"));
    await the("button", "Open").click();
    assert.deepEqual(await jsonOf(page), disc("gold"));
    await save(page);
    await othersOf(page).getByRole("button", { name: "Discard" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Discard" }).click();
    await othersOf(page).waitFor({ state: "detached" });
    await the("link", "All effects").click();
    await page.locator(".card", { hasText: "both" }).getByText("Stored").waitFor();
  });
});

test("a stale tab's draft hides no saved effect, and outlasts its deletion", async () => {
  await inStudio("effects", {}, async (stale, inStale, openTab) => {
    await inStale("button", "New effect").click();
    await inStale("button", "Create").click();
    await inStale("textbox", "JSON").fill(JSON.stringify(disc("blue")));
    const [page, the] = await openTab("effects/untitled");
    await colorOf(page).fill("lime");
    await save(page);
    await close(stale);

    await page.reload();
    assert.deepEqual([await jsonOf(page), await othersOf(page).count()], [disc("lime"), 1]);
    await the("link", "All effects").click();
    await the("button", "Actions for untitled").click();
    await the("menuitem", "Delete").click();
    await the("button", "Delete").click();
    await page.getByText("Only in this browser").click();
    assert.deepEqual(await jsonOf(page), disc("blue"));
  });
});

test("with the storage full, the tab keeps the work and asks before it closes", async () => {
  await server.call("PUT /v1/effects/full", disc("red"));
  await inStudio("effects/full", {}, async (page, the) => {
    await page.evaluate(() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try {
          localStorage.filler = (localStorage.filler ?? "") + "x".repeat(size);
        } catch {
          // A smaller piece may fit.
        }
      }
    });
    await colorOf(page).fill("blue");
    await the("link", "All effects").click();
    await page.getByText("only this tab keeps your changes").waitFor();
    await Promise.all([page.waitForEvent("dialog"), page.reload()]);
    await page.locator(".card", { hasText: "full" }).getByText("Unsaved").click();
    assert.deepEqual(await jsonOf(page), disc("blue"));
  });
});
