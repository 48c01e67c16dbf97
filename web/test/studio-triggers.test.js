// Triggers, their queue and an overlay, set up in the studio.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { eventually, openPage, slowScreen } from "./support/index.js";
import { startStudio, TOKEN } from "./support/studio.js";

const { server, browser, inStudio } = await startStudio();

const SPELL = { type: "spawn", effect: "name" };

const addressIn = (the, what) => the("group", what).locator("code").innerText();
const post = (address, body) => fetch(address, { method: "POST", body: JSON.stringify(body) });
const hasState = (page, state) => page.locator(".toolbar").getByText(state, { exact: true }).waitFor();

async function save(page, the) {
  await the("button", "Save").click();
  await hasState(page, "Saved");
}

async function chooseAction(the, label) {
  await the("button", "More actions").click();
  await the("menuitem", label).click();
}

/** Starts to listen, and gives a promise of the next so many emitters, each read as it is made. */
async function watchEmitters(scene, count) {
  const signal = AbortSignal.timeout(60_000);
  const { body } = await fetch(`${server.url}/v1/scenes/${scene}/events?type=created&token=${TOKEN}`, { signal });
  async function collect() {
    const emitters = [];
    for await (const { data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())) {
      emitters.push(await server.call(`GET /v1/scenes/${scene}/emitters/${JSON.parse(data).emitter}`));
      if (emitters.length === count) return emitters;
    }
  }
  return { emitters: collect() };
}

test("an overlay that is set up in the studio alone spells each donor's name in turn", async () => {
  await inStudio("triggers", {}, async (page, the) => {
    await the("button", "Set up an overlay").dblclick();
    const forObs = await addressIn(the, "The address for OBS");
    assert.ok(!forObs.includes(TOKEN));
    await the("button", "Test the alert").click();
    await the("status", "Outcome of the test").getByText("NightOwl").waitFor();
    await the("button", "Close").click();
    await the("button", "Address for OBS").click();
    assert.equal(await addressIn(the, "The address for OBS"), forObs);
    await the("button", "Close").click();

    await the("button", "New trigger").click();
    await the("combobox", "Start from").selectOption("Something else");
    await the("button", "Create").click();
    await the("button", "Paste a sample").click();
    await the("textbox", "Sample").fill('{"tip": {"donor": "Sam", "amount": 3}}');
    await the("button", "Use it").click();
    await the("combobox", "Effect").selectOption("name");
    await the("combobox", "Text").selectOption("tip › donor: Sam");
    await the("textbox", "Text: Wording").fill("Thanks, {}!");
    await the("switch", "Queue").check();
    await the("textbox", "Hold").fill("0.5");
    await save(page, the);
    const hook = await addressIn(the, "The webhook’s address");

    // It gets no frames, and so compiles no shaders.
    const prepare = (obs) => obs.addInitScript(`window.isAway = true; (${slowScreen})();`);
    const obs = await openPage(browser, forObs, { prepare });
    await eventually("OBS is watching, and the test's alert is over", async () => {
      const { viewers } = await server.call("GET /v1/scenes/overlay/viewers");
      return viewers.some(({ name }) => name === "obs") && !(await server.call("GET /v1/scenes/overlay/queue")).playing;
    });
    await obs.close();

    const watched = await watchEmitters("overlay", 3);
    for (const donor of ["Ada", "Zoë", "Grace"]) assert.equal((await post(hook, { tip: { donor } })).status, 200);
    const emitters = await watched.emitters;
    assert.deepEqual(
      emitters.map(({ effect, params }) => `${effect}: ${params.text}`),
      ["name: Thanks, Ada!", "name: Thanks, Zoë!", "name: Thanks, Grace!"],
    );
    const [first, second, third] = emitters.map((it) => it.start_tick);
    assert.ok(second - first >= 30 && third - second >= 30, `they began at ${[first, second, third]}`);
    assert.equal((await server.call("GET /v1/scenes/overlay")).camera.height, 12);
  });
});

test("an admin of one scene sees, skips and clears its queue, and an overlay overwrites nothing", async () => {
  const path = "/v1/scenes/club";
  await server.call(`PUT ${path}`, { bloom: 2 });
  await server.call("PUT /v1/scenes/elsewhere/triggers/hidden", { command: SPELL });
  // It never ends, so only the buttons move the queue on.
  const command = { ...SPELL, schedule: {} };
  const follow = await server.call(`PUT ${path}/triggers/follow`, {
    command,
    params: { text: { from: "/who" } },
    queue: true,
    hold: 3600,
  });
  for (const who of ["Ada", "<b>Bo</b>", "Cy", "Di"]) await post(server.url + follow.url, { who });
  const { token } = await server.call("POST /v1/tokens", { scenes: ["club"], role: "admin" });
  await inStudio("triggers", { token }, async (page, the) => {
    const shows = (...names) =>
      eventually(`the queue is ${names}`, async () => {
        const rows = await the("list", "Alerts").locator("strong").allInnerTexts();
        return rows.join() === names.map((name) => `Text: ${name}`).join();
      });
    await shows("Ada", "<b>Bo</b>", "Cy", "Di");
    assert.deepEqual(await page.getByRole("heading", { level: 3 }).allInnerTexts(), ["follow"]);
    await the("button", "Skip").dblclick();
    await shows("<b>Bo</b>", "Cy", "Di");
    await the("button", "Remove Text: Cy").click();
    await shows("<b>Bo</b>", "Di");
    await the("button", "Clear the queue").click();
    await the("button", "Clear").click();
    await shows();

    await the("button", "Set up an overlay").click();
    await page.getByText("which is as you left it").waitFor();
    assert.deepEqual(await server.call(`GET ${path}/triggers/follow`), follow);
    const { bloom, camera } = await server.call(`GET ${path}`);
    assert.deepEqual([bloom, camera], [2, null]);
  });
});

test("the last call gives the fields, a test says what it would do, and the address can be revoked", async () => {
  const path = "/v1/scenes/shop/triggers/tip";
  const { url } = await server.call(`PUT ${path}`, {
    command: { type: "spawn", effect: "confetti", schedule: { cycles: 1 } },
  });
  await inStudio("triggers/shop/tip", {}, async (page, the) => {
    await page.getByText("No call has come").waitFor();
    const data = JSON.stringify({ amount: "4.50", items: [{ kind: "mug" }] });
    await fetch(server.url + url, { method: "POST", body: new URLSearchParams({ data }) });
    await the("status", "Last call").getByText("Fired").waitFor();
    await the("button", "Use the last call").click();
    await the("group", "Fields of the sample").getByText("data › items › each › kind").waitFor();
    await the("combobox", "Count").selectOption("data › amount: 4.50");
    await the("textbox", "Count: Times").fill("20");
    await the("combobox", "Scale").selectOption("data › amount: 4.50");
    await the("button", "Save and check").click();
    const outcome = the("status", "Outcome of the test");
    await outcome.getByText("It would fire").waitFor();
    assert.match(await outcome.innerText(), /Count\s+90\s+Scale\s+4$/);

    await the("button", "Add a condition").click();
    await the("combobox", "Condition 1: Field").selectOption("data › amount: 4.50");
    await the("combobox", "Condition 1: Test").selectOption("Is at least");
    await the("textbox", "Condition 1: Value").fill("5");
    await the("button", "Save and test").click();
    await outcome.getByText("Skipped", { exact: true }).waitFor();

    await chooseAction(the, "Revoke the address");
    await the("button", "Revoke").click();
    await page.getByText("The old address no longer works").waitFor();
    assert.equal((await post(server.url + url, {})).status, 404);
    assert.equal((await post(await addressIn(the, "The webhook’s address"), {})).status, 200);
    await chooseAction(the, "Delete the trigger");
    await the("button", "Delete").click();
    await the("heading", "Triggers").waitFor();
    await assert.rejects(server.call(`GET ${path}`), /404/);
  });
});

test("a save keeps what has no control, a refusal stays unsaved, and no one's work is lost", async () => {
  const path = "/v1/scenes/hall/triggers/odd";
  const stored = await server.call(`PUT ${path}`, {
    command: { ...SPELL, position: [{ param: "x" }, 1], seed: 7, labels: { from: "chat" }, params: { color: "teal" } },
    params: { x: { from: "x", default: 0, min: -5, max: 5 }, text: { from: "/user/name", format: "Hi {}" } },
    when: [{ from: "/tier", is_not: [0, "free"], max: 9 }],
    signature: { type: "github", secret: "a secret" },
  });
  await inStudio("triggers/hall/odd", {}, async (page, the) => {
    await the("textbox", "Cooldown").fill("soon");
    await the("button", "Save").click();
    await page.locator('[data-pointer="/cooldown"] .fault').waitFor();
    await hasState(page, "Unsaved");
    await the("textbox", "Cooldown").fill("7");
    await page.locator(".form .fault").waitFor({ state: "detached" });

    await the("combobox", "Effect").selectOption("confetti");
    await the("combobox", "Count").waitFor();
    await the("combobox", "Effect").selectOption("name");
    await the("combobox", "Text").waitFor();
    await the("link", "All triggers").click();
    await the("region", "hall").getByText("Unsaved").waitFor();
    await page.reload();
    await the("heading", "odd").click();
    await server.call(`PUT ${path}`, { command: SPELL });
    await the("button", "Save").click();
    await the("button", "Overwrite").click();
    await hasState(page, "Saved");
    assert.deepEqual(await server.call(`GET ${path}`), { ...stored, cooldown: 7 });
  });
});

/** In the page: the texts that do not fit their box or the screen. */
function cutOff() {
  const isCut = (it) =>
    it.scrollWidth > it.clientWidth + 1 ||
    (it.matches("textarea, select") && it.scrollHeight > it.clientHeight + 1) ||
    it.getBoundingClientRect().right > innerWidth;
  const parts = document.querySelectorAll("h1, h2, h3, a, p, code, dt, dd, .name, .button, .amount, textarea, select");
  return [...parts].filter((it) => it.clientWidth && isCut(it)).map((it) => it.value || it.textContent);
}

test("every starting point is accepted and fits its sample, and at 320 pixels nothing is cut off", async () => {
  const scene = "a_very_long_name_for_the_scene_that_is_shown_over_the_stream";
  await inStudio(`triggers/${scene}`, { width: 320 }, async (page, the) => {
    await the("button", "New trigger").click();
    for (const title of await the("combobox", "Start from").locator("option").allTextContents()) {
      await the("combobox", "Start from").selectOption(title);
      await the("button", "Create").click();
      // A dry run fetches no picture.
      await the("button", "Check only").click();
      await the("status", "Outcome of the test").getByText("It would fire").waitFor();
      assert.deepEqual(await page.evaluate(cutOff), [], title);
      await page.goBack();
      await the("button", "New trigger").click();
    }
    await the("button", "Cancel").click();
    await the("button", "Set up an overlay").click();
    await the("button", "Test the alert").waitFor();
    assert.deepEqual(await page.evaluate(cutOff), []);
  });
});
