import assert from "node:assert/strict";
import { test } from "node:test";
import { Governor } from "../src/governor.js";

/** Frames take `fixed` seconds and a fifth of a microsecond a particle. Gives how often the halvings changed. */
function run(governor, measurements, fixed, particles) {
  let changes = 0;
  while (measurements--) {
    const [before, shown] = [governor.halvings, particles >> governor.halvings];
    governor.observe(Math.min(1 / (fixed + shown / 5e6), 60), shown);
    if (governor.halvings !== before) changes++;
  }
  return changes;
}

test("a heavy scene is thinned just enough, and whole again once it is light", () => {
  const governor = new Governor();
  assert.equal(run(governor, 1000, 0.004, 4e6), 1);
  assert.equal(governor.halvings, 5);
  run(governor, 30, 0.004, 20000);
  assert.equal(governor.halvings, 0);
});

test("a light scene on a slow device, and one slow moment, thin nothing", () => {
  const governor = new Governor();
  assert.equal(run(governor, 100, 1, 40000), 0);
  for (let round = 0; round < 10; round++) assert.equal(run(governor, 1, 1, 1e5) + run(governor, 1, 0, 1e5), 0);
});

test("a device that only just fails is tried again ever more seldom", () => {
  const governor = new Governor();
  let changes = 0;
  for (let measurement = 0; measurement < 2000; measurement++)
    changes += run(governor, 1, governor.halvings ? 0 : 1, 9e4);
  assert.ok(changes > 4 && changes < 20, String(changes));
});
