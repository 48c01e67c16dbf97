// The studio's shows: editing one on its timeline, previewing it, and keeping its schedule.

import assert from "node:assert/strict";
import { test } from "node:test";
import { describeSchedule, instantOf } from "../studio/shows/times.js";
import { decode, eventually, find } from "./support/index.js";
import { disc, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();
await server.call("PUT /v1/effects/red", disc("red"));
await server.call("PUT /v1/effects/lime", disc("lime"));

const hasState = (page, state) => page.locator(".toolbar").getByText(state, { exact: true }).waitFor();
const runsOf = async (scene) => (await server.call(`GET /v1/scenes/${scene}/runs`)).runs;
const cuesOf = async (show) => (await server.call(`GET /v1/shows/${show}`)).cues;
const secondsOf = (run) => (run.end_tick - run.start_tick) / 60;
/** An hour of the day that is far from now, in a zone so many hours ahead of UTC. */
const distantHour = (ahead) => (new Date().getUTCHours() + ahead + 12) % 24;

async function middleOf(control) {
  await control.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await control.boundingBox();
  return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
}

/** The pixels between two marks of the ruler. */
async function distance(page, ...marks) {
  const [from, to] = await Promise.all(
    marks.map((it) => page.locator(".ruler").getByText(it, { exact: true }).boundingBox()),
  );
  return Math.round(to.x - from.x);
}

test("a show is edited and scheduled daily, and its schedule follows a later save", async () => {
  const prepare = async (page) =>
    (await page.context().newCDPSession(page)).send("Emulation.setTimezoneOverride", { timezoneId: "Asia/Tokyo" });
  await inStudio("shows", { prepare }, async (page, the) => {
    await the("button", "New show").click();
    await the("textbox", "Name").fill("evening");
    await page.keyboard.press("Enter");
    const { x, y } = await middleOf(the("button", "finale at 0 s"));
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + (await distance(page, "0 s", "10 s")), y, { steps: 3 });
    await page.mouse.up();
    await the("button", "finale at 10 s").press("Shift+ArrowRight");
    await the("combobox", "Plays").selectOption("Repeating");

    await the("button", "Add cue").dblclick();
    await page.getByText("2 cues").waitFor();
    await the("combobox", "Effect").selectOption("wand");
    await the("textbox", "Parameter Color").fill("teal");
    await the("spinbutton", "Time (s)").fill("2");
    await the("spinbutton", "Position x").fill("-4");
    await the("button", "Add a move").click();
    // It is on for one second, and a move after that would not be seen.
    await the("button", "Move wand at 2.5 s").waitFor();

    await the("button", "Run…").click();
    await the("button", "Save and go on").click();
    await the("combobox", "Scene").selectOption("A new scene…");
    await the("textbox", "Its name").fill("plaza");
    await the("combobox", "When").selectOption("By a cron line");
    await the("textbox", "Cron line").fill("at eight");
    await the("button", "Schedule").click();
    await page.getByText("That is not a cron line").waitFor();
    await the("combobox", "When").selectOption("Every day");
    await page.getByText("That is not a cron line").waitFor({ state: "hidden" });
    const hour = distantHour(9);
    await the("textbox", "Time").fill(`${String(hour).padStart(2, "0")}:30`);
    await the("button", "Schedule").dblclick();
    await the("list", "Runs")
      .getByText(/^Every day at \d+:30.*Next (today|tomorrow) at \d+:30/)
      .waitFor();

    const wand = { type: "spawn", id: "wand", effect: "wand", params: { color: "teal" } };
    assert.deepEqual(await cuesOf("evening"), [
      { at: 11, type: "spawn", effect: "finale", position: [0, 0], schedule: { lifetime: 5, sleep: [0.45, 0.9] } },
      { at: 2, ...wand, position: [-4, 0], schedule: { active: 1, cycles: 1 } },
      { at: 2.5, type: "move", id: "wand", position: [-1, 0], glide: 1 },
    ]);
    const [run, ...others] = await runsOf("plaza");
    assert.deepEqual([run.show, run.repeat, run.zone, others], ["evening", `30 ${hour} * * *`, "Asia/Tokyo", []]);
    assert.match(run.next, new RegExp(`T0?${(hour + 15) % 24}:30:00Z$`));

    await the("button", "finale at 11 s").press("Shift+ArrowRight");
    await the("button", "Save").click();
    await page.getByText("1 scheduled run will play the saved version").waitFor();
    const [updated] = await runsOf("plaza");
    assert.deepEqual(
      [updated.id, updated.repeat, updated.zone, updated.next],
      [run.id, run.repeat, run.zone, run.next],
    );
    assert.deepEqual([secondsOf(run), secondsOf(updated)], [11, 12]);
  });
});

test("what has no control is kept, an error is never saved, and unsaved work comes back", async () => {
  const show = {
    params: { hue: { default: "gold" }, late: { default: 9 } },
    cues: [
      { at: 1, type: "spawn", id: "pen", effect: "red", scale: 2, tint: { param: "hue" }, labels: { act: "one" } },
      { at: 3, type: "stop", id: "pen" },
      { at: { param: "late" }, type: "wind", wind: [1, 0] },
    ],
  };
  await server.call("PUT /v1/shows/mixed", show);
  await inStudio("shows/mixed", {}, async (page, the) => {
    await the("spinbutton", "Scale").fill("-1");
    await the("button", "Wind at 9 s").click();
    await the("button", "Save").click();
    await page.locator('[data-pointer="/cues/0/scale"] .fault').waitFor();
    await hasState(page, "Unsaved");
    await the("button", "Undo").click();
    await page.locator(".banner.failure").waitFor({ state: "hidden" });

    await the("button", "red · pen at 1 s").press("ArrowRight");
    await the("button", "Duplicate this cue").click();
    await the("button", "Stop pen2 at 3.1 s").press("Delete");
    await page.reload();
    await hasState(page, "Unsaved");
    await server.call("PUT /v1/shows/mixed", { cues: show.cues.slice(1, 2) });
    await the("button", "Save").click();
    await the("button", "Overwrite").click();
    await hasState(page, "Saved");
    const [start, stop, wind] = show.cues;
    const cues = [{ ...start, at: 1.1 }, { ...stop, at: 3.1 }, wind, { ...start, at: 1.1, id: "pen2" }];
    assert.deepEqual(await server.call("GET /v1/shows/mixed"), { ...show, cues });

    await page.evaluate(() => (location.hash = "#/shows/fireworks"));
    await the("button", "finale at 0 s").press("Delete");
    await the("button", "Save").click();
    await the("dialog", "Replace the built-in show “fireworks”?").getByRole("button", { name: "Save as…" }).click();
    await the("textbox", "Name").press("Enter");
    await the("heading", "fireworks-2").waitFor();
    assert.equal((await cuesOf("fireworks")).length - (await cuesOf("fireworks-2")).length, 1);
  });
});

test("a save cuts no playing run off unasked, and the list stops and cancels runs", async () => {
  const cues = [{ at: 3000, type: "spawn", effect: "red", tint: { param: "hue" } }];
  await server.call("PUT /v1/shows/long", { params: { hue: { default: "gold" } }, cues });
  const begin = (scene, run) => server.call(`POST /v1/scenes/${scene}/runs`, { show: "long", ...run });
  const playing = await begin("hall", { repeat: "* * * * * *" });
  // Its tick is on no whole millisecond.
  const start_at = new Date(Date.now() + 7_200_000).toISOString().replace(/\d+Z/, "420Z");
  const later = await begin("yard", { start_at, params: { hue: "teal" }, audience: ["staff"] });
  await eventually("it plays", async () => (await server.tick("hall")) > playing.start_tick);
  await inStudio("shows/long", {}, async (page, the) => {
    await the("spinbutton", "Time (s)").fill("4000");
    await the("button", "Save").click();
    await the("button", "Let it play").click();
    await page.getByText("1 scheduled run will play the saved version").waitFor();
    const [[kept], [moved]] = [await runsOf("hall"), await runsOf("yard")];
    assert.deepEqual([kept.start_tick, secondsOf(kept), secondsOf(moved)], [playing.start_tick, 3000, 4000]);
    assert.deepEqual([moved.start_at, moved.params, moved.audience], [later.start_at, { hue: "teal" }, ["staff"]]);

    await the("link", "All shows").click();
    await the("button", "Update").click();
    await the("button", "Stop it and update").click();
    await the("button", "Update").waitFor({ state: "hidden" });
    assert.equal(secondsOf((await runsOf("hall"))[0]), 4000);
    await the("button", "Cancel the show long in hall").click();
    await the("button", "End the schedule").click();
    await the("link", "hall").waitFor({ state: "detached" });
    assert.deepEqual(await runsOf("hall"), []);

    await the("button", "Run or schedule long").click();
    await the("combobox", "Scene").selectOption("yard");
    await the("textbox", "Hue").fill("pink");
    await the("button", "Run now").click();
    await page.getByText("1 playing", { exact: true }).waitFor();
    assert.deepEqual((await runsOf("yard")).map(({ params }) => params.hue).sort(), ["pink", "teal"]);
    await the("button", "Stop all").click();
    await page.getByRole("dialog").getByRole("button", { name: "Stop all" }).click();
    await page.getByText("1 playing", { exact: true }).waitFor({ state: "hidden" });
    assert.deepEqual(
      (await runsOf("yard")).map(({ id }) => id),
      [later.id],
    );

    await the("button", "Actions for long").click();
    await the("menuitem", "Delete").click();
    await the("button", "Delete").click();
    await the("heading", "long").waitFor({ state: "detached" });
  });
});

test("a finger drags one of 2,000 cues at 320 pixels, and nothing is too wide", async () => {
  const name = "a_very_long_name_for_the_grand_finale_of_the_evening";
  const cues = Array.from({ length: 2000 }, (_, at) => ({
    at,
    type: "spawn",
    effect: "red",
    schedule: { lifetime: 0.1 },
  }));
  await server.call(`PUT /v1/shows/${name}`, { cues });
  const tooWide = () =>
    [...document.querySelectorAll("main, main :is(h1, h2, header, .row, .cue), dialog, dialog input")]
      .filter((it) => it.scrollWidth > it.clientWidth + 1)
      .map((it) => it.outerHTML.slice(0, 80));
  await inStudio(`shows/${name}`, { width: 320, hasTouch: true }, async (page, the) => {
    const { x, y } = await middleOf(the("button", "red at 1 s"));
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
    const right = await distance(page, "0 s", "10 s");
    await touch("touchStart", { x, y });
    for (const share of [0.3, 0.6, 1]) await touch("touchMove", { x: x + share * right, y });
    await touch("touchEnd");
    await page.locator('[aria-pressed="true"][aria-label="red at 11 s"]').press("End");
    await the("button", "red at 33:19").waitFor();
    assert.ok((await page.locator(".cue").count()) < 100);
    assert.deepEqual(await page.evaluate(tooWide), []);
    await the("button", "Run…").press("Enter");
    await the("button", "Save and go on").press("Enter");
    await the("combobox", "When").selectOption("Once, at a date and time");
    assert.deepEqual(await page.evaluate(tooWide), []);
    assert.deepEqual(await cuesOf(name), cues.with(1, { ...cues[1], at: 11 }));
  });
});

test("the preview shows the moment at the playhead", async () => {
  const cue = (at, effect) => ({ at, type: "spawn", effect, schedule: { lifetime: 4 } });
  await server.call("PUT /v1/shows/lights", { cues: [cue(0, "red"), cue(8, "lime")] });
  await inStudio("shows/lights", { draws: true, isSlow: true, width: 400 }, async (page) => {
    const shows = async (isColor) => find(decode(await page.locator(".stage").screenshot()), isColor).count > 100;
    await eventually("it is red", () => shows((r, g, b) => r > 150 && g < 80 && b < 80));
    const mark = page.locator(".ruler").getByText("10 s", { exact: true });
    const { y } = await middleOf(mark);
    await page.mouse.click((await mark.boundingBox()).x, y);
    await page
      .locator(".clock")
      .getByText(/^(9\.9|10\.[01])0 s$/)
      .waitFor();
    await eventually("it is green", () => shows((r, g, b) => g > 150 && r < 80 && b < 80));
  });
});

test("a date and time is read by its zone's clocks, and a schedule is put in words", () => {
  const inBerlin = (wall) => new Date(instantOf(wall, "Europe/Berlin")).toISOString().slice(0, 16);
  // In summer, skipped in spring, and twice in autumn.
  const walls = ["2030-07-01T20:00", "2030-03-31T02:30", "2030-10-27T02:30"];
  assert.deepEqual(walls.map(inBerlin), ["2030-07-01T18:00", "2030-03-31T01:30", "2030-10-27T00:30"]);
  assert.match(describeSchedule({ repeat: "5 9 * * 1,6-7" }), /^Every Monday, Saturday and Sunday at /);
  assert.equal(describeSchedule({ repeat: "*/5 9 * * *" }), "By the cron line “*/5 9 * * *”.");
});
