// What three.js draws. Sparkcast draws no solids, so the walls and the players are meshes too.

import * as THREE from "three";
import { PLAYER, TEAMS, TORCHES, WALLS } from "../level.js";

/** @param {THREE.BufferGeometry} geometry @param {string} color */
const meshOf = (geometry, color) => new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ color }));

export function createWorld() {
  const scene = new THREE.Scene();
  scene.background = new THREE.Color("#0b0d16");
  const sun = new THREE.DirectionalLight("#ffe8d0", 1.6);
  sun.position.set(2, 5, 1);
  const floor = meshOf(new THREE.CircleGeometry(18.5, 64).rotateX(-Math.PI / 2), "#343846");
  const grid = new THREE.GridHelper(18, 9, "#454b5e", "#454b5e").translateY(0.02);

  const walls = new THREE.Group();
  for (const { position, size } of WALLS) {
    const wall = meshOf(new THREE.BoxGeometry(...size), "#77736e");
    wall.position.fromArray(position);
    walls.add(wall);
  }

  const post = meshOf(new THREE.BoxGeometry(0.08, 0.9, 0.08).translate(0, -0.55, 0), "#4a3524");
  const posts = new THREE.InstancedMesh(post.geometry, post.material, TORCHES.length);
  TORCHES.forEach(([x, y, z], at) => posts.setMatrixAt(at, new THREE.Matrix4().makeTranslation(x, y, z)));

  const body = new THREE.CapsuleGeometry(PLAYER.radius, PLAYER.height - 2 * PLAYER.radius);
  const players = { red: meshOf(body, TEAMS.red.color), blue: meshOf(body, TEAMS.blue.color) };
  scene.add(new THREE.AmbientLight("#c0c8ff", 1.2), sun, floor, grid, walls, posts, players.red, players.blue);
  return { scene, walls, players };
}
