// A side-scroller in Pixi. The game's pixels, with y down, are the scene's units.

import { Application, Container, Graphics } from "pixi.js";

const server = new URLSearchParams(location.search).get("server") ?? "http://localhost:7878";
const { SparkcastContainer } = await import(`${server}/sparkcast-pixi.js`);

/** How much of the level a window shows from top to bottom, and where the ground lies. */
const [HEIGHT, GROUND] = [540, 430];
/** The level repeats after a lap. */
const [LAP, TORCHES, SPEED] = [1800, 3, 120];
/** The gallery's effects are a few units across. */
const scale = 30;

// A real game's server would set its scenes up.
await fetch(`${server}/v1/scenes/pixi`, { method: "PUT", body: JSON.stringify({ y_down: true }) });
const effects = new SparkcastContainer(`${server}/view/pixi`);
export const { cast } = effects;

const app = new Application();
await app.init({ resizeTo: window, background: 0x0d0f17, resolution: devicePixelRatio, autoDensity: true });
document.body.prepend(app.canvas);

const [hills, scenery] = [new Graphics(), new Graphics()];
for (let x = -2 * LAP; x < 3 * LAP; x += 300) hills.poly([x - 260, GROUND, x, x % 900 ? 270 : 190, x + 260, GROUND]);
hills.fill(0x151a29);
scenery.rect(-LAP, GROUND, 3 * LAP, HEIGHT).fill(0x1d2336);
const torches = Array.from({ length: 3 * TORCHES }, (_, index) => (index * LAP) / TORCHES - LAP + 60);
for (const x of torches) scenery.rect(x - 6, GROUND - 70, 12, 70).fill(0x36a9ff);
const hull = new Graphics().poly([26, 0, -14, -13, -6, 0, -14, 13]).fill(0x2fd98a);
const ship = new Container({ children: [hull] });
const nozzle = ship.addChild(new Container({ x: -12 }));
// The particles are in front of the hills, and behind the posts and the ship.
const level = new Container({ children: [hills, effects, scenery, ship] });
app.stage.addChild(level);

cast.on("connected", () => {
  torches.forEach((x, id) => cast.spawn("campfire", { id: `torch${id}`, position: [x, GROUND - 70], scale: 20 }));
  cast.spawn("wand", { id: "exhaust", anchor: "ship", scale });
});

app.canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
  const { x, y } = effects.toLocal({ x: clientX, y: clientY });
  cast.spawn("hit", { position: [x, y], scale, schedule: { cycles: 1 } });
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

  cast.setAnchor("ship", nozzle, { teleport });
});
