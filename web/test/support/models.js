// Model files for the tests to store.

import { PNG } from "pngjs";

/** Rolling ground that is 4 units wide, as an OBJ file with two triangles for each of its squares. */
export function terrain(side) {
  const lines = [];
  for (let z = 0; z <= side; z++) {
    for (let x = 0; x <= side; x++) {
      const [across, deep] = [(4 * x) / side - 2, (4 * z) / side - 2];
      lines.push(`v ${[across, 0.3 * Math.sin(3 * across) * Math.cos(2 * deep), deep].map((it) => it.toFixed(4)).join(" ")}`);
      const last = z * (side + 1) + x + 1;
      if (x && z) lines.push(`f ${last} ${last - side - 1} ${last - side - 2} ${last - 1}`);
    }
  }
  return Buffer.from(lines.join("\n"));
}

/** A PNG file with 16 bits for each of its heights. */
export function heightmap() {
  const heights = Uint16Array.from({ length: 13 * 9 }, (_, at) => at * at * 7919);
  const options = { colorType: 0, inputColorType: 0, inputHasAlpha: false, bitDepth: 16 };
  return PNG.sync.write({ width: 13, height: 9, data: Buffer.from(heights.buffer) }, options);
}

/** A pyramid on a square, as an OBJ file. */
export function pyramid(height = 1) {
  return Buffer.from(`v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0 ${height} 0\nf 1 2 3 4\nf 2 1 5\nf 3 2 5\nf 4 3 5\nf 1 4 5\n`);
}

/** A glTF file of two squares that cross. One shows a PNG file, and the other is green. */
export function crossedSquares(picture) {
  const upright = [-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0];
  const level = [-1, 0, -1, 1, 0, -1, -1, 0, 1, 1, 0, 1];
  const bytes = Buffer.from(Float32Array.of(...upright, ...level, 0, 1, 1, 1, 0, 0, 1, 0).buffer);
  const accessor = (byteOffset, type, more) => ({ bufferView: 0, byteOffset, type, componentType: 5126, count: 4, ...more });
  const strip = (attributes, material) => ({ attributes, material, mode: 5 });
  const gltf = {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [strip({ POSITION: 0, TEXCOORD_0: 2 }, 0), strip({ POSITION: 1 }, 1)] }],
    materials: [
      { pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, alphaMode: "BLEND" },
      { pbrMetallicRoughness: { baseColorFactor: [0.1, 0.8, 0.1, 1] } },
    ],
    textures: [{ source: 0 }],
    images: [{ uri: `data:image/png;base64,${picture.toString("base64")}` }],
    accessors: [
      accessor(0, "VEC3", { min: [-1, -1, 0], max: [1, 1, 0] }),
      accessor(48, "VEC3", { min: [-1, 0, -1], max: [1, 0, 1] }),
      accessor(96, "VEC2"),
    ],
    bufferViews: [{ buffer: 0, byteLength: bytes.length }],
    buffers: [{ byteLength: bytes.length, uri: `data:application/octet-stream;base64,${bytes.toString("base64")}` }],
  };
  return Buffer.from(JSON.stringify(gltf));
}
