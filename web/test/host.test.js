// Particles in a host's own WebGL2 context: three.js, Pixi, and the call below both. The tests of each share a page,
// since every context compiles its shaders anew.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { PNG } from "pngjs";
import { openPage, startBrowser, startServer, startSite } from "./support/index.js";

const [BLACK, RED, GREEN, BLUE] = [[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]];
/** The mark's colour. A wrong curve or colour space would show in each of its parts. */
const ORANGE = [200, 120, 60];
let server, site, browser;

/** Runs in the page, whose canvases are 64 pixels square. */
function helpers() {
  /** Of the canvas, from its top left. */
  window.pixel = (gl, x, y) => {
    const [bytes, bound] = [new Uint8Array(4), gl.getParameter(gl.READ_FRAMEBUFFER_BINDING)];
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, null);
    gl.readPixels(x, 63 - y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, bound);
    return [...bytes.slice(0, 3)];
  };
  window.pause = () => new Promise((resolve) => setTimeout(resolve, 40));
  window.until = async (holds) => {
    for (const deadline = performance.now() + 60000; !(await holds()); await window.pause())
      if (performance.now() > deadline) throw new Error(`gave up waiting until ${holds}`);
  };
}

before(async () => {
  [site, browser] = await Promise.all([startSite(), startBrowser("webgl2")]);
  server = await startServer("--allow-origin", site.url);
  const imports = {
    three: "/node_modules/three/build/three.module.js",
    "three/addons/": "/node_modules/three/examples/jsm/",
    "pixi.js": "/node_modules/pixi.js/dist/pixi.mjs",
  };
  site.files["/host.html"] = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script><body>`;
  const look = { size: 2, color: "#c8783c", texture: "square", blend: "alpha" };
  await server.call("PUT /v1/effects/mark", { layers: [{ emit: { rate: 10 }, life: 0.45, look }] });
});
after(() => Promise.all([browser?.close(), server?.close(), site?.close()]));

async function open() {
  const page = await openPage(browser, `${site.url}/host.html`, { prepare: (page) => page.addInitScript(helpers) });
  // WebGL's errors are warnings.
  page.on("console", (it) => /INVALID_|Sparkcast/.test(it.text()) && page.problems.push(it.text()));
  return page;
}

function assertColors(actual, expected) {
  const isNear = actual.flat().every((part, at) => Math.abs(part - expected.flat()[at]) <= 3);
  assert.ok(isNear && actual.length === expected.length, `${JSON.stringify(actual)} is not ${JSON.stringify(expected)}`);
}

/* global pixel, pause, until, THREE, PIXI, host, makeHost */

describe("in three.js", () => {
  let page;
  before(async () => {
    await server.call("PUT /v1/scenes/three", {});
    await server.call("PUT /v1/scenes/three/emitters/mark", { effect: "mark" });
    page = await open();
    await page.evaluate(async (url) => {
      window.THREE = await import("three");
      const { SparkcastObject } = await import(`${url}/sparkcast-three.js`);
      // At the origin a unit is 8 pixels.
      window.makeHost = (options) => {
        const renderer = new THREE.WebGLRenderer(options);
        renderer.setSize(64, 64);
        document.body.append(renderer.domElement);
        const [effects, camera] = [new SparkcastObject(`${url}/view/three`), new THREE.PerspectiveCamera(90, 1, 0.1, 50)];
        camera.position.z = 4;
        const [scene, gl] = [new THREE.Scene().add(effects), renderer.getContext()];
        const look = (spots, eye = camera) => (renderer.render(scene, eye), spots.map(([x, y]) => pixel(gl, x, y)));
        const wall = (color, x, y, z) => {
          const mesh = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), new THREE.MeshBasicMaterial({ color, side: THREE.DoubleSide }));
          mesh.position.set(x, y, z);
          scene.add(mesh);
          return mesh;
        };
        const shown = (spot = [32, 32]) => until(() => look([spot])[0][0] > 150);
        return { renderer, effects, camera, scene, gl, look, wall, shown };
      };
      window.host = makeHost({ antialias: true });
    }, server.url);
  });
  after(() => page.close());

  test("the client is ready, preloads and sends commands before the first render", async () => {
    const id = await page.evaluate(async () => {
      const { cast } = host.effects;
      await Promise.all([cast.ready, cast.preload(["mark"])]);
      const { id } = await cast.spawn("mark", { id: "far", position: [40, 0, 0] });
      await host.shown();
      return id;
    });
    assert.equal(id, "far");
  });

  test("a wall hides what is behind it, from whichever camera renders", async () => {
    const seen = await page.evaluate(() => {
      const walls = [host.wall("red", -1, 0, 0.5), host.wall("blue", 1, 0, -0.5)];
      const [behind, flat] = [host.camera.clone(), new THREE.OrthographicCamera(-4, 4, 4, -4, 0, 10)];
      behind.position.z = -4;
      behind.lookAt(0, 0, 0);
      flat.position.z = 4;
      const seen = [host.camera, behind, flat].flatMap((eye) => host.look([[28, 32], [36, 32]], eye));
      host.scene.remove(...walls);
      return seen;
    });
    assertColors(seen, [RED, ORANGE, BLUE, ORANGE, RED, ORANGE]);
  });

  test("cameras share a canvas by viewports and scissors", async () => {
    const seen = await page.evaluate(() => {
      const { renderer, gl } = host;
      renderer.clear();
      renderer.setScissorTest(true);
      renderer.setViewport(32, 32, 32, 32);
      renderer.setScissor(48, 32, 16, 32);
      const seen = host.look([[50, 16], [46, 16], [32, 32]]);
      renderer.setScissorTest(false);
      renderer.setViewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
      return seen;
    });
    assertColors(seen, [ORANGE, BLACK, BLACK]);
  });

  test("its transform moves the scene", async () => {
    const seen = await page.evaluate(() => {
      host.effects.position.set(2, 2, 0);
      host.effects.scale.setScalar(0.5);
      const seen = host.look([[48, 16], [50, 18], [54, 16], [32, 32]]);
      host.effects.position.setScalar(0);
      host.effects.scale.setScalar(1);
      return seen;
    });
    assertColors(seen, [ORANGE, ORANGE, BLACK, BLACK]);
  });

  test("a particle has the colour of a mesh under tone mapping, fog, a colour space and a composer", async () => {
    const pairs = await page.evaluate(async () => {
      const load = async (name) => (await import(`three/addons/postprocessing/${name}.js`))[name];
      const [EffectComposer, RenderPass, OutputPass] = await Promise.all(["EffectComposer", "RenderPass", "OutputPass"].map(load));
      const { renderer, scene, camera, gl } = host;
      const [twin, spots] = [host.wall("#c8783c", 2.5, 0, 0), [[32, 32], [52, 32]]];
      const flat = new THREE.OrthographicCamera(-4, 4, 4, -4, 0, 10).translateZ(4);
      Object.assign(renderer, { toneMapping: THREE.ACESFilmicToneMapping, toneMappingExposure: 2 });
      const pairs = [host.look(spots)];
      const composer = new EffectComposer(renderer);
      for (const pass of [new RenderPass(scene, camera), new OutputPass()]) composer.addPass(pass);
      composer.render();
      pairs.push(spots.map(([x, y]) => pixel(gl, x, y)));
      Object.assign(renderer, { toneMapping: THREE.NoToneMapping, outputColorSpace: THREE.LinearSRGBColorSpace });
      pairs.push(host.look(spots));
      renderer.outputColorSpace = THREE.SRGBColorSpace;
      for (scene.fog of [new THREE.Fog("#4080c0", 1, 8), new THREE.FogExp2("#4080c0", 0.2)])
        pairs.push(host.look(spots), host.look(spots, flat));
      scene.remove(twin).fog = null;
      return pairs;
    });
    for (const [particle, mesh] of pairs) {
      assertColors([particle], [mesh]);
      assert.ok(Math.abs(particle[0] - ORANGE[0]) > 15 && particle[0] > 50, `${particle} shows, and is changed`);
    }
  });

  test("any object is an anchor, in the scene's own axes", async () => {
    await page.evaluate(async () => {
      const [{ effects, scene }, hand] = [host, new THREE.Object3D()];
      scene.add(new THREE.Group().translateX(-2.5).add(hand));
      effects.position.x = 1;
      effects.cast.setAnchor("hand", hand);
      await effects.cast.spawn("mark", { id: "held", anchor: "hand", scale: 0.25 });
      await host.shown([12, 32]);
      hand.position.y = 3;
      await host.shown([12, 8]);
      await effects.cast.stop("held");
      effects.position.x = 0;
    });
  });

  test("what no camera sees is not computed, and is there for the first that turns to it", async () => {
    const turned = await page.evaluate(async () => {
      const { gl, camera } = host;
      /** The pages that a picture draws. */
      const count = () => {
        let pages = 0;
        gl.drawElementsInstanced = (...all) => {
          if (!gl.getParameter(gl.DRAW_FRAMEBUFFER_BINDING)) pages += all[4];
          WebGL2RenderingContext.prototype.drawElementsInstanced.apply(gl, all);
        };
        host.look([]);
        delete gl.drawElementsInstanced;
        return pages;
      };
      const torches = Array.from({ length: 20 }, (_, at) => host.effects.cast.spawn("mark", { id: `t${at}`, position: [100 + at, 0, 0] }));
      await Promise.all(torches);
      camera.position.set(110, 0, 40);
      await until(() => count() >= 20);
      camera.position.set(0, 0, 4);
      await until(() => count() < 10);
      return host.look([[32, 32]], camera.clone().translateX(110));
    });
    assertColors(turned, [ORANGE]);
  });

  test("layers that multiply, add or blend as sRGB values meet the host's picture", async () => {
    const looks = [{ blend: "multiply" }, { blend: "add" }, { blend: "alpha", color_space: "srgb" }];
    for (const [at, blending] of looks.entries()) {
      const look = { size: 2, color: "#c8783c", texture: "square", ...blending };
      await server.call(`PUT /v1/effects/blend${at}`, { layers: [{ emit: { burst: 1 }, life: 60, look }] });
      await server.call(`PUT /v1/scenes/three/emitters/blend${at}`, { effect: `blend${at}`, position: [2 * at - 2, -3, 0] });
    }
    const seen = await page.evaluate(async () => {
      const spots = [16, 32, 48].map((x) => [x, 56]);
      host.scene.background = new THREE.Color("#008080");
      await until(() => host.look(spots).every(([, , blue]) => Math.abs(blue - 128) > 10));
      const seen = host.look(spots);
      host.scene.background = new THREE.Color("black");
      return seen;
    });
    assertColors(seen, [[0, 60, 30], [200, 248, 188], ORANGE]);
  });

  test("it comes back after a lost context, and still computes what the server does", async () => {
    await page.evaluate(async () => {
      const loser = host.gl.getExtension("WEBGL_lose_context");
      loser.loseContext();
      await new Promise((resolve) => host.gl.canvas.addEventListener("webglcontextlost", resolve));
      await pause();
      host.renderer.render(host.scene, host.camera);
      loser.restoreContext();
      await host.shown();
    });
    const tick = await server.tick("three");
    const ours = await page.evaluate((tick) => host.effects.cast.checksumAt(tick), tick);
    assert.equal(ours.checksum, (await server.checksum("three", tick)).checksum);
  });

  test("another kind of renderer is refused, and `dispose` ends it", async () => {
    const [message, state, parent, seen] = await page.evaluate(async () => {
      const { effects } = host;
      const message = await Promise.resolve({ isWebGPURenderer: true })
        .then((renderer) => effects.onBeforeRender(renderer))
        .catch((error) => error.message);
      effects.dispose();
      return [message, effects.cast.status.state, effects.parent, host.look([[32, 32]])];
    });
    assert.match(message, /needs a THREE.WebGLRenderer/);
    assert.deepEqual([state, parent, seen, page.problems], ["closed", null, [BLACK], []]);
  });

  for (const option of ["reversedDepthBuffer", "logarithmicDepthBuffer"]) {
    test(`walls hide it with ${option}`, async () => {
      const seen = await page.evaluate(async (option) => {
        const host = makeHost({ [option]: true });
        await host.shown();
        host.wall("red", -1, 0, 0.05);
        host.wall("blue", 1, 0, -0.05);
        const seen = host.look([[28, 32], [36, 32]]);
        host.effects.dispose();
        return seen;
      }, option);
      assertColors(seen, [RED, ORANGE]);
      assert.deepEqual(page.problems, []);
    });
  }
});

test("in Pixi it sorts among sprites, and is masked, filtered and faded like one", async () => {
  await server.call("PUT /v1/scenes/pixi", { y_down: true });
  await server.call("PUT /v1/scenes/pixi/emitters/mark", { effect: "mark", anchor: "hero", scale: 4 });
  const page = await open();
  const { sorted, masked, filtered, faded } = await page.evaluate(async (url) => {
    window.PIXI = await import("pixi.js");
    const { SparkcastContainer } = await import(`${url}/sparkcast-pixi.js`);
    const renderer = await PIXI.autoDetectRenderer({ width: 64, height: 64, preference: "webgl" });
    const box = (tint, x, y, width, height) => new PIXI.Sprite({ texture: PIXI.Texture.WHITE, tint, x, y, width, height });
    const [effects, hero] = [new SparkcastContainer(`${url}/view/pixi`), new PIXI.Container({ x: 16, y: 8 })];
    const level = new PIXI.Container({ scale: 2, children: [box(0x0000ff, 0, 0, 32, 32), effects, box(0x00ff00, 0, 0, 16, 32), hero] });
    const stage = new PIXI.Container({ children: [level] });
    effects.position.set(3, 5);
    effects.cast.setAnchor("hero", hero);
    // The mark spans 24 to 40 across, and 8 to 24 down.
    const look = () => (renderer.render(stage), [[28, 16], [36, 12], [36, 20], [36, 48]].map(([x, y]) => pixel(renderer.gl, x, y)));
    await until(() => look()[1][0] > 150);
    const sorted = look();
    effects.mask = level.addChild(new PIXI.Graphics().poly([0, 0, 32, 0, 32, 8, 0, 8]).fill(0xffffff));
    const masked = look();
    level.removeChild(effects.mask);
    effects.mask = null;
    level.filters = [new PIXI.AlphaFilter()];
    const filtered = look();
    [level.filters, effects.alpha] = [null, 0];
    const faded = look();
    effects.destroy();
    return { sorted, masked, filtered, faded };
  }, server.url);
  assertColors(sorted, [GREEN, ORANGE, ORANGE, BLUE]);
  assertColors(masked, [GREEN, ORANGE, BLUE, BLUE]);
  assertColors(filtered, sorted);
  assertColors(faded, [GREEN, BLUE, BLUE, BLUE]);
  assert.deepEqual(page.problems, []);
  await page.close();
});

test("in any context it draws whatever the state is, and never changes that", async () => {
  await server.call("PUT /v1/scenes/plain", {});
  // Uploading a texture depends on the most state. This one's upper half is white.
  const flag = new PNG({ width: 8, height: 8 });
  flag.data.forEach((_, at) => (flag.data[at] = at < 128 || at % 4 === 3 ? 255 : 0));
  await server.call("PUT /v1/textures/flag", PNG.sync.write(flag));
  const look = { size: 4, color: "#c8783c", texture: "flag", blend: "alpha" };
  await server.call("PUT /v1/effects/flag", { layers: [{ emit: { rate: 10 }, life: 0.45, look }] });
  await server.call("PUT /v1/scenes/plain/emitters/flag", { effect: "flag", position: [0, 2] });
  const page = await open();
  const { seen, changed, refusal, error } = await page.evaluate(async (url) => {
    const { connectWebGl2 } = await import(`${url}/sparkcast-webgl2.js`);
    const gl = Object.assign(document.createElement("canvas"), { width: 64, height: 64 }).getContext("webgl2");
    for (const feature of [gl.CULL_FACE, gl.POLYGON_OFFSET_FILL, gl.SCISSOR_TEST]) gl.enable(feature);
    for (const name of [gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_SKIP_ROWS]) gl.pixelStorei(name, 1);
    gl.cullFace(gl.FRONT_AND_BACK);
    gl.blendEquation(gl.MIN);
    gl.depthFunc(gl.NEVER);
    gl.bindVertexArray(gl.createVertexArray());
    for (const target of [gl.ARRAY_BUFFER, gl.ELEMENT_ARRAY_BUFFER, gl.PIXEL_UNPACK_BUFFER]) gl.bindBuffer(target, gl.createBuffer());
    gl.bindBufferRange(gl.UNIFORM_BUFFER, 2, gl.createBuffer(), 256, 64);
    gl.bindSampler(0, gl.createSampler());
    gl.activeTexture(gl.TEXTURE3);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());

    const pattern = /_BINDING|^(UN)?PACK_|^BLEND|^DEPTH_(FUNC|TEST|W)|^CULL|_WRITEMASK|^(VIEWPORT|FRONT_FACE|ACTIVE_TEXTURE|CURRENT_PROGRAM)$|_TEST$|_FILL$/;
    const names = Object.keys(WebGL2RenderingContext).filter((name) => pattern.test(name) && !/^(MAX|VERTEX_ATTRIB|UNIFORM_BLOCK)/.test(name));
    const read = () => [
      ...names.map((name) => [name, gl.getParameter(gl[name])]),
      ...["BINDING", "START", "SIZE"].map((name) => [name, gl.getIndexedParameter(gl[`UNIFORM_BUFFER_${name}`], 2)]),
    ].map(([name, value]) => [name, value?.length ? String(value) : value]);
    const [before, changed] = [read(), new Set()];
    const compare = () => read().forEach(([name, value], at) => value === before[at][1] || changed.add(name));

    const { cast, draw, dispose } = connectWebGl2(gl, `${url}/view/plain`);
    const view = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -4, 1];
    const projection = [0.25, 0, 0, 0, 0, 0.25, 0, 0, 0, 0, -0.1, 0, 0, 0, 0, 1];
    let [seen, tick] = [];
    cast.on("frame", (frame) => ({ tick } = frame));
    await until(() => {
      compare();
      gl.clear(gl.COLOR_BUFFER_BIT);
      draw({ view, projection });
      compare();
      // Until the texture has come, a dot stands in, which leaves these corners dark.
      seen = [pixel(gl, 19, 3), pixel(gl, 19, 28), pixel(gl, 19, 35)];
      return seen[0][0] + seen[1][0] > 150;
    });
    await cast.checksumAt(tick);
    const refusal = await Promise.resolve({ view }).then(draw).catch((error) => error.message);
    dispose();
    compare();
    return { seen, changed: [...changed], refusal, error: gl.getError() };
  }, server.url);
  assertColors(seen, [ORANGE, BLACK, BLACK]);
  assert.match(refusal, /a view and a projection/);
  assert.deepEqual([changed, error, page.problems], [[], 0, []]);
  await page.close();
});
