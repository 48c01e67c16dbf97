// The browser's engine against the server's checksums and the native viewer's pictures, on both back ends.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { PerspectiveCamera } from "three";
import { follow, nativePicture, onEach, openViewer, pictureOf, snapshot, tallyAfterJoin } from "./engine/page.js";
import { PIXELS_PER_UNIT, assertClose, crop, difference, shelve } from "./engine/pictures.js";
import { STEERING, flipbook, looks, steered } from "./engine/scenes.js";
import { BACKENDS, decode, eventually, find, startBrowser, startServer } from "./support/index.js";

const SIZE = { width: 256, height: 144 };

/** Where viewers differ: in how they filter textures, and in rounding. Another seed's picture is over 0.2 away. */
const CLOSE = 0.06;

let server, browser, pages;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
});

after(() => Promise.all([browser?.close(), server?.close()]));

const onBoth = (check) => onEach(pages, check);

/** Starts an effect in a scene of its own, and joins that some seconds later. */
async function joinLate(scene, emitter, seconds) {
  const { start_tick } = await server.call(`POST /v1/scenes/${scene}/emitters`, { seed: 7, ...emitter });
  const expected = await server.checksum(scene, start_tick + Math.round(seconds * 60));
  return { expected, timeline: (await snapshot(pages[0], scene)).timeline };
}

describe("every gallery effect", () => {
  /** Each back end's effects: in their own scenes, and in one side by side, since starting a native viewer takes seconds. */
  const shelves = {};

  before(async () => {
    // The others are at their best after a few seconds.
    const brief = { beacon: 0.35, charge: 1.4, confetti: 1.2, explosion: 0.3, hit: 0.1 };
    const { effects } = await server.call("GET /v1/effects");
    const measure = async ({ name: effect }) => {
      const seconds = brief[effect] ?? 3.3;
      return { effect, seconds, ...(await server.call("POST /web/preview", { effect, seed: 7, seconds })).bounds };
    };
    const all = await Promise.all(effects.map(measure));
    assert.ok(all.length >= 24);
    const alone = async (it) => Object.assign(it, await joinLate(it.effect, { effect: it.effect }, it.seconds));
    await Promise.all(all.map(alone));
    // Nearly all of the time goes to compiling, so by default they take every other one.
    const shareOf = (turn) => all.filter((_, index) => process.env.SPARKCAST_THOROUGH || index % 2 === turn);
    await Promise.all(BACKENDS.map(async (backend, turn) => (shelves[backend] = await show(`gallery-${backend}`, shareOf(turn)))));
  });

  async function show(scene, effects) {
    const { cells, size } = shelve(effects);
    await server.call(`PUT /v1/scenes/${scene}`, { camera: { height: size.height / PIXELS_PER_UNIT } });
    const tick = (await server.tick(scene)) + 5 * 60;
    const start = ({ effect, seconds, position }) => {
      const start_at = new Date((tick / 60 - seconds) * 1000).toISOString();
      return server.call(`POST /v1/scenes/${scene}/emitters`, { effect, seed: 7, position, start_at });
    };
    await Promise.all(cells.map(start));
    const together = { expected: await server.checksum(scene, tick), ...(await snapshot(pages[0], scene)) };
    const native = nativePicture(server, scene, tick, size);
    // The second test reports a failure.
    native.catch(() => {});
    return { cells, size, together, native };
  }

  test("has the server's checksum after a late join", () =>
    onBoth(async (page, backend) => {
      for (const { effect, expected, timeline } of shelves[backend].cells) {
        assert.ok(expected.particles > 0, effect);
        assert.deepEqual(await tallyAfterJoin(page, timeline, expected.tick), expected, `${effect} on ${backend}`);
      }
    }));

  test("looks as it does natively", () =>
    onBoth(async (page, backend) => {
      const { cells, size, together, native } = shelves[backend];
      assert.deepEqual(
        await tallyAfterJoin(page, together.timeline, together.expected.tick),
        together.expected,
        backend,
      );
      const [picture, expected] = [await pictureOf(page, size), await native];
      for (const { effect, rectangle } of cells) {
        assertClose(crop(picture, rectangle), crop(expected, rectangle), CLOSE, `${effect} on ${backend}`);
      }
    }));
});

describe("a scene that is steered, paused, edited and cleared", () => {
  /** All that a viewer was sent from the start, the server's checksums along the way, and a snapshot at the end. */
  let messages, checksums, late;

  before(async () => {
    const scene = "/v1/scenes/steered";
    await server.call("PUT /v1/effects/steered", steered(333.3));
    await server.call(`PUT ${scene}`, { audit: 1.5 });
    await pages[0].evaluate(async () => (window.stream = await window.listen("steered")));
    const { start_tick } = await server.call(`PUT ${scene}/emitters/a`, { effect: "steered", seed: 1, rotation: 10 });
    checksums = [await server.checksum("steered", start_tick + 10)];
    for (const [request, body] of STEERING) {
      if (request === "edit") await server.call("PUT /v1/effects/steered", steered(900));
      else await server.call(request.replace(" ", ` ${scene}`), body);
      checksums.push(await server.checksum("steered", (await server.tick("steered")) + 13));
    }
    late = (await snapshot(pages[0], "steered")).timeline;
    messages = await eventually("an audit has ended", async () => {
      const all = await pages[0].evaluate(() => window.stream.messages);
      return all.some(({ type, particles }) => type === "checksum" && particles > 0) && all;
    });
    await pages[0].evaluate(() => window.stream.socket.close());
    await server.call(`DELETE ${scene}`);
  });

  const ticks = () => checksums.map(({ tick }) => tick);

  test("agrees with the server tick by tick, and in its audits", () =>
    onBoth(async (page, backend) => {
      const { tallies, samples } = await page.evaluate(follow, [messages, ticks(), 1, 0]);
      assert.deepEqual(tallies, checksums, backend);
      const results = messages
        .filter(({ type }) => type === "checksum")
        .map(({ particles, checksum }) => ({ particles, checksum }));
      assert.ok(
        samples.some((sample) => sample?.particles > 0),
        `${backend} took no sample`,
      );
      samples.forEach((sample, index) => sample && assert.deepEqual(sample, results[index], backend));
    }));

  test("agrees when frames are rare and events come late", () =>
    onBoth(async (page, backend) => {
      assert.deepEqual((await page.evaluate(follow, [messages, ticks(), 5, 9])).tallies, checksums, backend);
    }));

  test("agrees after a late join, seeking backward", () =>
    onBoth(async (page, backend) => {
      const tallies = await page.evaluate(
        async ([timeline, ticks]) => {
          window.viewer.load(timeline);
          const tallies = [];
          for (const tick of ticks.toReversed()) tallies.unshift({ tick, ...(await window.viewer.tally(tick)) });
          return tallies;
        },
        [late, ticks()],
      );
      assert.deepEqual(tallies, checksums, backend);
    }));
});

describe("a scene with stored textures, every blend mode, sorting, bloom and a camera", () => {
  const shot = { ...SIZE, scene: "looks" };
  let timeline, expected, native;

  before(async () => {
    await server.call("PUT /v1/textures/frames", flipbook());
    const camera = { position: [2, 1.5, 7], fov: 50 };
    await server.call("PUT /v1/scenes/looks", { background: "#345", bloom: 0.5, tone_mapping: "filmic", camera });
    ({ timeline, expected } = await joinLate("looks", { effect: looks(), tint: "#fed" }, 0.5));
    native = await nativePicture(server, "looks", expected.tick, SIZE);
  });

  test("looks as it does natively", () =>
    onBoth(async (page, backend) => {
      assert.deepEqual(await tallyAfterJoin(page, timeline, expected.tick), expected, backend);
      assertClose(await pictureOf(page, shot), native, CLOSE / 2, `looks on ${backend}`);
    }));

  test("is the same in each tile of a wall as in the whole", () =>
    onBoth(async (page, backend) => {
      const whole = await pictureOf(page, shot);
      const [width, height] = [SIZE.width / 2, SIZE.height / 2];
      for (const [x, y] of [
        [0, 0],
        [width, 0],
        [0, height],
        [width, height],
      ]) {
        const tile = await pictureOf(page, { ...shot, width, height, tile: { ...SIZE, x, y } });
        assertClose(tile, crop(whole, { x, y, width, height }), 0.005, `tile on ${backend}`);
      }
    }));

  test("leaves the background out when asked to", () =>
    onBoth(async (page, backend) => {
      const { data } = await pictureOf(page, { ...shot, transparent: true });
      const alphas = data.filter((_, at) => at % 4 === 3);
      assert.ok(alphas[0] < 40 && alphas.includes(255), `${backend}: the corner's alpha is ${alphas[0]}`);
    }));

  test("is the same through a host's own matrices", () =>
    onBoth(async (page, backend) => {
      const eye = new PerspectiveCamera(50, SIZE.width / SIZE.height, 0.1, 100);
      eye.position.set(2, 1.5, 7);
      eye.lookAt(0, 0, 0);
      eye.updateMatrixWorld();
      const camera = { view: eye.matrixWorldInverse.elements, projection: eye.projectionMatrix.elements };
      assertClose(
        await pictureOf(page, { ...shot, camera }),
        await pictureOf(page, shot),
        0.005,
        `matrices on ${backend}`,
      );
    }));
});

describe("a small cloud", () => {
  const effect = { layers: [{ ...looks().layers[6], emit: { burst: 4000 }, look: { size: 0.2 } }] };
  const shot = { ...SIZE, ortho: 9 };
  const preview = () => server.call("POST /web/preview", { effect, seed: 3, seconds: 1 });

  test("is drawn at its anchor as it would be at that place", async () => {
    const setup = { position: [-2, 1], rotation: 70, scale: 1.5 };
    const [placed, anchored] = await Promise.all([
      joinLate("placed", { effect, ...setup }, 0.1),
      joinLate("anchored", { effect, anchor: "hand" }, 0.1),
    ]);
    await onBoth(async (page, backend) => {
      await tallyAfterJoin(page, placed.timeline, placed.expected.tick);
      const expected = await pictureOf(page, shot);
      await page.evaluate((setup) => window.viewer.setAnchor("hand", setup), setup);
      assert.deepEqual(await tallyAfterJoin(page, anchored.timeline, anchored.expected.tick), anchored.expected);
      assertClose(await pictureOf(page, shot), expected, 0.01, `anchor on ${backend}`);
      await page.evaluate(() => window.viewer.removeAnchor("hand"));
      assert.ok(difference(await pictureOf(page, shot), expected) > 1);
    });
  });

  test("does not blink when it first turns, and is exact once the shaders for that are ready", async () => {
    const slowing = { ...effect.layers[0], emit: { rate: 600 }, update: [{ type: "drag", per_second: 1 }] };
    const { timeline, expected: first } = await joinLate("turning", { effect: { layers: [slowing] } }, 0.5);
    const { tick } = await server.call(`PATCH /v1/scenes/turning/emitters/${timeline.emitters[0].id}`, {
      rotation: 90,
    });
    const expected = await server.checksum("turning", tick + 5);
    const turned = {
      type: "turned",
      emitter: timeline.emitters[0].serial,
      key: { tick, glide: 0, to: [0, 0, 0, 2 ** 30, 2 ** 30] },
    };
    await onBoth(async (page, backend) => {
      await tallyAfterJoin(page, timeline, first.tick);
      await pictureOf(page, shot);
      const [wasCatchingUp, meanwhile, tally] = await page.evaluate(
        async ([turned, tick]) => {
          const { viewer, canvas, cameras } = window;
          viewer.apply(turned);
          viewer.advance(tick);
          viewer.draw(cameras.flatCamera([0, 0, 0], 9));
          return [viewer.isCatchingUp, canvas.toDataURL().split(",")[1], { tick, ...(await viewer.tally()) }];
        },
        [turned, expected.tick],
      );
      assert.ok(
        wasCatchingUp && find(decode(Buffer.from(meanwhile, "base64")), (red) => red > 100).count > 300,
        backend,
      );
      assert.deepEqual(tally, expected, backend);
    });
  });

  test("has the server's bounds, and a quarter of its particles when thinned twice", async () => {
    const { timeline, bounds } = await preview();
    await onBoth(async (page, backend) => {
      await tallyAfterJoin(page, timeline, 30);
      const found = await page.evaluate(() => window.viewer.bounds());
      for (const corner of ["low", "high"]) {
        found[corner].forEach((at, axis) =>
          assert.ok(Math.abs(at - bounds[corner][axis]) < 0.05, JSON.stringify([found, bounds])),
        );
      }
      const counts = await page.evaluate(async ({ viewer } = window) => {
        viewer.thin(2);
        const counts = [(await viewer.tally()).particles, (await viewer.tally(30)).particles];
        viewer.thin(0);
        return counts;
      });
      assert.ok(Math.abs(counts[0] - 1000) < 100 && counts[1] === 4000, `${backend}: ${counts}`);
    });
  });

  test("is still shown beside an emitter from a newer server, which is left out with a warning", async () => {
    const { timeline } = await preview();
    const [[known], [program]] = [timeline.emitters, Object.values(timeline.programs)];
    const newer = { layers: [{ ...program.layers[0], update: [{ kind: "wormhole", rows: [] }] }] };
    const emitters = [known, { ...known, serial: known.serial + 1, id: "new", program: "newer" }];
    await onBoth(async (page) => {
      const both = await tallyAfterJoin(page, { ...timeline, programs: { ...timeline.programs, newer }, emitters }, 30);
      assert.match(page.problems.shift(), /leaves out the emitter "new".*wormhole/);
      assert.deepEqual(both, await tallyAfterJoin(page, timeline, 30));
    });
  });
});

test("a lost device is replaced, and the picture and the checksum come back", async () => {
  await server.call("PUT /v1/textures/frames", flipbook());
  const { timeline, expected } = await joinLate("lost", { effect: { layers: looks().layers.slice(0, 1) } }, 0.1);
  const shot = { ...SIZE, ortho: 6, scene: "lost" };
  await onBoth(async (page, backend) => {
    await tallyAfterJoin(page, timeline, expected.tick);
    const earlier = await pictureOf(page, shot);
    const tallies = await page.evaluate(async (tick) => {
      const { viewer, canvas } = window;
      const asked = viewer.tally();
      if (viewer.backend === "webgpu") {
        const { device } = canvas.getContext("webgpu").getConfiguration();
        device.destroy();
        await device.lost;
      } else {
        const switches = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
        switches.loseContext();
        await new Promise((resolve) => canvas.addEventListener("webglcontextlost", resolve));
        setTimeout(() => switches.restoreContext());
      }
      viewer.advance(tick);
      viewer.draw(window.cameras.flatCamera([0, 0, 0], 6));
      return [
        { tick, ...(await asked) },
        { tick, ...(await viewer.tally()) },
      ];
    }, expected.tick);
    assert.deepEqual(tallies, [expected, expected], backend);
    assertClose(await pictureOf(page, shot), earlier, 0, `recovery on ${backend}`);
    page.problems = page.problems.filter((problem) => !/context.lost|lose.?context/i.test(problem));
  });
});

test("a canvas that neither back end can have is refused with both reasons", async () => {
  const message = await pages[0].evaluate(() => {
    const canvas = document.createElement("canvas");
    canvas.getContext("2d");
    return window.createViewer(canvas).catch((error) => error.message);
  });
  assert.match(message, /cannot show particles: .*WebGPU.*, and WebGL2/);
});

test("the modules that Godot's scenes need have the server's checksum on a turned emitter", async () => {
  const init = [
    { type: "points", points: [[1, 0], [0, 2], [-1, 0, 1]] },
    { type: "directions", directions: [[1, 0], [0, 1], [0, 0, 1]], speed: [1, 2] },
    { type: "velocity_3d", elevation: [-120, 120], speed: 1 },
  ];
  const update = [
    { type: "vortex", center: [1, 2, 3], acceleration: 2 },
    { type: "orbit", center: [-2, 1], speed: [30, 90] },
    { type: "thrust", acceleration: [-6, 1] },
  ];
  const effect = { layers: [{ emit: { rate: 200 }, life: 1, init, update }] };
  const { expected, timeline } = await joinLate("godot", { effect, rotation: 40, scale: 2 }, 1.5);
  assert.ok(expected.particles > 100);
  await onBoth(async (page) => assert.deepEqual(await tallyAfterJoin(page, timeline, expected.tick), expected));
});
