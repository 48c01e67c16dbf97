// The clock and the playhead over simulated links, in virtual time. Times are microseconds.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock } from "../src/client/clock.js";
import { microsAt, momentAt, Playhead } from "../src/client/playhead.js";

const SECOND = 1e6;
const EPOCH = 1.8e9 * SECOND;
const FRAME = 7000;

function uniform(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return (low, high) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return low + ((high - low) * state) / 2 ** 32;
  };
}

/** The clock's error on each frame of 150 seconds but the first five. No frame may go back in time. */
function errors(seed, delay, { hasStalls = false, grain = 100, suspend = 0 } = {}) {
  const draw = uniform(seed);
  const [apart, drift] = [draw(-600, 600) * SECOND, seed % 2 ? 1e-4 : -1e-4];
  const server = (local) => Math.round(EPOCH + apart + local * (1 + drift) + (local > 50 * SECOND ? suspend : 0));
  const coarse = (local) => Math.floor(local / grain) * grain;
  const stall = hasStalls ? draw(0.2, 1.5) * SECOND : 0;
  // Like TCP, each direction keeps its order.
  const last = [0, 0];
  const carry = (direction, sent) => {
    const due = sent + draw(...delay);
    return (last[direction] = Math.max(last[direction], due, due - (due % (15 * SECOND)) + stall));
  };
  const [clock, playhead, answers, found] = [new Clock(), new Playhead(), [], []];
  let [probes, nextProbe, shown] = [0, 0, 0];
  for (let now = 0; now < 150 * SECOND; now += FRAME) {
    if (now >= nextProbe) {
      const sent = now + draw(0, grain);
      const arrived = carry(0, sent);
      answers.push({ sent: coarse(sent), server: server(arrived), received: coarse(carry(1, arrived)) });
      nextProbe = now + (++probes < 40 ? SECOND / 20 : SECOND);
    }
    while (answers[0]?.received <= now) {
      const probe = answers.shift();
      clock.observe(probe);
      // An event that left with the answer, 50 ms ahead of its tick.
      playhead.observe(server(probe.received), momentAt(probe.server).tick + 2);
    }
    const estimate = clock.read(now);
    if (estimate === undefined) continue;
    const time = playhead.read(estimate);
    assert.ok(time >= shown, "time ran backwards");
    shown = time;
    if (now >= 5 * SECOND) found.push({ now, error: Math.abs(estimate - server(now)) });
  }
  return found;
}

const SEEDS = [...Array(10).keys()];

test("on a LAN it is always within two milliseconds, also where the browser rounds its clock", () => {
  for (const grain of [100, 1000]) {
    for (const seed of SEEDS) assert.ok(errors(seed, [100, 2000], { grain }).every(({ error }) => error <= 2000));
  }
});

test("on a slow link with stalls it is within half a tick 99 times in 100", () => {
  const all = SEEDS.flatMap((seed) => errors(seed, [110e3, 190e3], { hasStalls: true }));
  const misses = all.filter(({ error }) => error > SECOND / 120).length;
  assert.ok(misses * 100 < all.length, `${misses} of ${all.length}`);
});

test("it jumps at the first probe after a suspend", () => {
  const late = errors(1, [20e3, 50e3], { suspend: 3600 * SECOND }).filter(({ now }) => now > 51.2 * SECOND);
  assert.ok(late.every(({ error }) => error < 20e3));
});

test("a small correction is slewed", () => {
  const clock = new Clock();
  clock.observe({ sent: 0, server: EPOCH + 190e3, received: 200e3 });
  let last = clock.read(200e3);
  clock.observe({ sent: 200e3, server: EPOCH + 200e3, received: 200e3 });
  for (let now = 201e3; now < 3 * SECOND; now += 1000) {
    const step = clock.read(now) - last;
    assert.ok(step >= 949 && step <= 1001, String(step));
    last += step;
  }
  assert.deepEqual([clock.read(3 * SECOND), clock.error], [EPOCH + 3 * SECOND, 0]);
});

test("events that are always late stop causing replays until the link recovers, and one delays nothing", () => {
  const playhead = new Playhead();
  const shownAt = (tick) => momentAt(playhead.read(microsAt(tick) - 1)).tick;
  const replays = (from, until, lateness) => {
    let count = 0;
    for (let tick = from; tick < until; tick++) {
      if (tick - lateness <= shownAt(tick)) count++;
      playhead.observe(microsAt(tick) - 1, tick - lateness);
    }
    return count;
  };
  replays(1, 2, 30);
  replays(2, 60, -3);
  assert.equal(shownAt(60), 60);
  assert.ok(replays(61, 120, 6) > 0);
  assert.equal(replays(120, 600, 6), 0);
  assert.ok(shownAt(600) >= 592);
  replays(601, 1400, -3);
  assert.equal(shownAt(1400), 1400);
});

test("a moment between ticks lies behind the later one", () => {
  const { tick, behind } = momentAt(EPOCH + 12500);
  assert.equal(tick, 1.8e9 * 60 + 1);
  assert.ok(Math.abs(behind - 0.25) < 1e-3);
});
