// What must compile against the installed package, and what must not. It is never run.

import { connect, createClient, type Schemas } from "sparkcast";

const cast = connect("http://127.0.0.1:7878/view/hall");
cast.spawn("hit", { position: [1, 2], params: { count: 3 }, schedule: { cycles: 1, sleep: [1, 2] }, predict: true });
cast.move("torch", { tint: null, params: { push: null }, glide: 1 });
cast.putSolid("me", { shape: "capsule", radius: 0.4, height: 1.8, tied: true });
cast.send({ type: "spawn", effect: "wand", tied: true, audience: ["red"] });
cast.send({ type: "update_solid", id: "me", radius: 2, labels: { team: null } });
// @ts-expect-error
cast.spawn("hit", { postion: 1 });
// @ts-expect-error
cast.spawn("hit", { position: 1 });
// @ts-expect-error
cast.spawn("hit", { schedule: { cycle: 1 } });
// @ts-expect-error
cast.spawn("hit", { params: { count: () => 3 } });
// @ts-expect-error
cast.move("torch", { visible_within: 9 });
// @ts-expect-error
cast.putSolid("me", { shape: "sphere", radius: 1, height: 2 });
// @ts-expect-error
cast.putForce({ kind: "blast", radius: 4 });
// @ts-expect-error
cast.send({ type: "stop" });
// @ts-expect-error
cast.send({ type: "pause", id: "torch", position: [0, 0] });

const server = createClient("http://127.0.0.1:7878");
const path = { scene: "hall" };
const scene: Schemas["Scene"] = await server.put("/v1/scenes/{scene}", { path, body: { camera: { position: [0, 1, 9] } } });
const count: number = (await server.get("/v1/scenes")).scenes.length;
const file: Uint8Array = await server.get("/v1/textures/{name}", { path: { name: "leaf" } });
await server.put("/v1/textures/{name}", { path: { name: "leaf" }, body: file });
await server.post("/v1/scenes/{scene}/emitters", { path, body: { effect: "hit", params: { count } } });
await server.post("/v1/scenes/{scene}/renew", { path, query: { label: ["team:red"] } });
// @ts-expect-error
await server.post("/v1/scenes/{scene}/emitters", { path, body: { effect: "hit", postion: [1, 2] } });
// @ts-expect-error
await server.post("/v1/scenes/{scene}/emitters", { path });
// @ts-expect-error
await server.get("/v1/scenes/{scene}");
// @ts-expect-error
await server.get("/v1/scenes", { query: { limt: 1 } });
// @ts-expect-error
await server.delete("/v1/scenes");
// @ts-expect-error
await server.spawn(scene.name, "hit", { postion: 1 });
// @ts-expect-error
await server.send([{ scene: "hall", type: "spawn", effect: "hit", tied: true }]);
// @ts-expect-error
await server.send([{ type: "pause", id: "torch" }]);

for (const answer of await server.send([{ scene: "hall", type: "stop", labels: {} }])) {
  if (!answer.problem) answer.tick satisfies number;
}
for await (const event of await server.events({ types: ["collided", "woke"] })) {
  if (event.type === "collided") event.solid satisfies string | null;
  // @ts-expect-error
  if (event.type === "died") break;
  // @ts-expect-error `missed` has none.
  event.emitter;
}
// @ts-expect-error
await server.events({ types: ["colided"] });
