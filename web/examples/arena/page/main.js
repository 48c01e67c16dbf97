// One player's view and controls.

import { SparkcastObject } from "sparkcast/three";
import * as THREE from "three";
import { homeOf, isFree, PLAYER, REACH, TEAMS } from "../level.js";
import { takeSeat } from "./seat.js";
import { createWorld } from "./world.js";

/** @import { Place } from "../level.js" */
/** @import { State } from "./seat.js" */

/** Units a second. */
const SPEED = 6;
/** Players' middles, and so their shots, are in this plane. */
const AIM_PLANE = new THREE.Plane(new THREE.Vector3(0, 1, 0), -PLAYER.height / 2);

/** @param {string} id @param {string} text */
const say = (id, text) => document.getElementById(id)?.replaceChildren(text);

/** @type {State["places"]} */
let places = {};
const { team, view, token, move } = await takeSeat(
  (state) => {
    places = state.places;
    say("score", `Red ${state.score.red} : ${state.score.blue} Blue`);
  },
  () => say("note", "The game is full, or has ended."),
);
const { side, color } = TEAMS[team];
const { scene, walls, players } = createWorld();
const me = players[team];
const rivalTeam = team === "red" ? "blue" : "red";
const renderer = new THREE.WebGLRenderer({ canvas: document.querySelector("canvas") ?? undefined });
const camera = new THREE.PerspectiveCamera(55);
const effects = new SparkcastObject(view, { token, name: team });
scene.add(effects);
// Only what is preloaded can be predicted. With the renderer known, that compiles its shaders too.
effects.attachRenderer(renderer);
await effects.cast.preload(["bolt"]);

const held = new Set();
onkeydown = ({ code }) => held.add(code);
onkeyup = ({ code }) => held.delete(code);
onblur = () => held.clear();
let place = homeOf(team);

/** @param {number} seconds */
function walk(seconds) {
  const along = (/** @type {number} */ from, /** @type {string} */ less, /** @type {string} */ more) =>
    THREE.MathUtils.clamp(from + (+held.has(more) - +held.has(less)) * side * SPEED * seconds, -REACH, REACH);
  const [x, z] = [along(place[0], "KeyA", "KeyD"), along(place[1], "KeyW", "KeyS")];
  // Against a wall it slides.
  const next = /** @type {Place[]} */ ([[x, z], [x, place[1]], [place[0], z]]).find(isFree) ?? place;
  if (String(next) !== String(place)) move((place = next));
  me.position.set(place[0], PLAYER.height / 2, place[1]);
}

/** @param {PointerEvent} event */
function fire({ clientX, clientY }) {
  const caster = new THREE.Raycaster();
  caster.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), camera);
  const target = caster.ray.intersectPlane(AIM_PLANE, new THREE.Vector3()) ?? caster.ray.at(100, new THREE.Vector3());
  const way = target.sub(me.position).setY(0).normalize();
  // It starts clear of the shooter's own capsule, which lags a little, but never inside a wall.
  const [wall] = new THREE.Raycaster(me.position, way, 0, 1.3).intersectObject(walls);
  const position = me.position.clone().addScaledVector(way, (wall?.distance ?? 1.3) - 0.01).toArray();
  const rotation = new THREE.Quaternion().setFromUnitVectors(new THREE.Vector3(0, 0, 1), way).toArray();
  effects.cast.spawn("bolt", { position, rotation, tint: color, predict: true }).catch(console.warn);
}

function resize() {
  renderer.setSize(innerWidth * devicePixelRatio, innerHeight * devicePixelRatio, false);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
onresize = resize;
resize();

let last = performance.now();
renderer.setAnimationLoop(() => {
  // A longer step could cross a wall.
  const seconds = Math.min((performance.now() - last) / 1000, 0.25);
  last = performance.now();
  walk(seconds);
  const [rival, there] = [players[rivalTeam], places[rivalTeam]];
  if (there) rival.position.lerp(new THREE.Vector3(there[0], PLAYER.height / 2, there[1]), rival.visible ? 1 - 1e-9 ** seconds : 1);
  rival.visible = !!there;
  camera.position.set(place[0], 6, place[1] + 8 * side);
  camera.lookAt(place[0], 1.5, place[1] - 5 * side);
  renderer.render(scene, camera);
});

renderer.domElement.onpointerdown = fire;
say("note", `You are ${team}. Move with W, A, S and D, and click to fire.`);

// For the console, and for the test.
Object.assign(window, { arena: { renderer, scene, camera, walls, players, effects } });
