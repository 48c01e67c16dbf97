// A side-scroller in Pixi. The game's pixels, with y down, are the scene's units.

import { Application, Container, Graphics } from "../node_modules/pixi.js/dist/pixi.mjs";

const server = new URLSearchParams(location.search).get("server") ?? "http://localhost:7878";
const { connect } = await import(`${server}/sparkcast.js`);

/** How much of the level a window shows from top to bottom, and where the ground lies. */
const [HEIGHT, GROUND] = [540, 430];
/** The level repeats after a lap. */
const [LAP, TORCHES, SPEED] = [1800, 3, 120];
/** The gallery's effects are a few units across. */
const scale = 30;

// A real game's server would set its scenes up.
await fetch(`${server}/v1/scenes/pixi`, { method: "PUT", body: JSON.stringify({ y_down: true }) });
export const cast = connect(`${server}/view/pixi`, { loop: false });

const app = new Application();
await app.init({ resizeTo: window, background: 0x0d0f17, resolution: devicePixelRatio, autoDensity: true });
document.body.prepend(app.canvas);

const [hills, scenery] = [new Graphics(), new Graphics()];
for (let x = -2 * LAP; x < 3 * LAP; x += 300) hills.poly([x - 260, GROUND, x, x % 900 ? 270 : 190, x + 260, GROUND]);
hills.fill(0x151a29);
scenery.rect(-LAP, GROUND, 3 * LAP, HEIGHT).fill(0x1d2336);
const torches = Array.from({ length: 3 * TORCHES }, (_, index) => (index * LAP) / TORCHES - LAP + 60);
for (const x of torches) scenery.rect(x - 6, GROUND - 70, 12, 70).fill(0x36a9ff);
const ship = new Graphics().poly([26, 0, -14, -13, -6, 0, -14, 13]).fill(0x2fd98a);
const level = new Container({ children: [hills, scenery, ship] });
app.stage.addChild(level);

cast.on("connected", () => {
  torches.forEach((x, id) => cast.spawn("campfire", { id: `torch${id}`, position: [x, GROUND - 70], scale: 20 }));
  cast.spawn("wand", { id: "exhaust", anchor: "ship", scale });
});

app.canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
  cast.spawn("hit", { position: cast.toWorld(clientX, clientY), scale, schedule: { cycles: 1 } });
});

app.ticker.add(() => {
  const time = performance.now() / 1000;
  const [x, zoom] = [(time * SPEED) % LAP, app.screen.height / HEIGHT];
  const teleport = x < ship.x;
  ship.position.set(x, 150 + 50 * Math.sin(time * 2));
  ship.rotation = Math.cos(time * 2) / 2;
  hills.x = x / 2;
  level.scale.set(zoom);
  level.x = app.screen.width / 2 - x * zoom;

  cast.setCamera({ center: [x, HEIGHT / 2], height: HEIGHT });
  cast.setAnchor("ship", { position: [ship.x - 12, ship.y], teleport });
  cast.render();
});
