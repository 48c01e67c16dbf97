// Particles in a three.js scene, where a wall hides them and fog dims them.

import * as THREE from "three";

const server = new URLSearchParams(location.search).get("server") ?? "http://localhost:7878";
const { SparkcastObject } = await import(`${server}/sparkcast-three.js`);

const renderer = new THREE.WebGLRenderer({ antialias: true });
const camera = new THREE.PerspectiveCamera(45);
const orb = new THREE.Mesh(new THREE.IcosahedronGeometry(0.35, 1), new THREE.MeshBasicMaterial({ color: 0x2fd98a }));
const wall = new THREE.Mesh(new THREE.BoxGeometry(3, 2.4, 0.3), new THREE.MeshBasicMaterial({ color: 0x323a55 }));
wall.position.set(0, 1.2, -2);
const world = new THREE.Scene().add(orb, wall, new THREE.GridHelper(16, 16, 0x46506e, 0x252b3d));
world.background = new THREE.Color(0x0d0f17);
world.fog = new THREE.Fog(0x0d0f17, 13, 26);
document.body.prepend(renderer.domElement);

const effects = new SparkcastObject(`${server}/view/three`);
world.add(effects);
export const { cast } = effects;
cast.setAnchor("orb", orb);
// The same body under the same id changes nothing, so all windows share these two.
cast.on("connected", () => {
  cast.spawn("campfire", { id: "fire", scale: 0.8 });
  cast.spawn("wand", { id: "trail", anchor: "orb" });
});

renderer.domElement.addEventListener("pointerdown", ({ clientX, clientY }) => {
  const picker = new THREE.Raycaster();
  picker.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), camera);
  const spot = picker.ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 1, 0)), new THREE.Vector3());
  if (spot) cast.spawn("hit", { position: spot.toArray(), schedule: { cycles: 1 } });
});

function fitWindow() {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.zoom = Math.min(camera.aspect * 1.2, 1);
  camera.updateProjectionMatrix();
}
addEventListener("resize", fitWindow);
fitWindow();

renderer.setAnimationLoop((milliseconds) => {
  const time = milliseconds / 1000;
  camera.position.set(11 * Math.sin(time / 9), 5, 11 * Math.cos(time / 9));
  camera.lookAt(0, 1, 0);
  orb.position.set(3.5 * Math.cos(time * 1.4), 1.8 + 0.6 * Math.sin(time * 2.1), 3.5 * Math.sin(time * 1.4));
  renderer.render(world, camera);
});
