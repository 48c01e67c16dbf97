// A cell of one picture for each look that 3D games have. Cells share their modules where they can, since SwiftShader
// takes seconds to compile each new combination.

const cloud = (burst, look) => ({ life: 4, emit: { burst }, init: [{ type: "sphere", radius: 0.8 }], look });
const single = (look) => ({ life: 4, emit: { burst: 1 }, init: [{ type: "sphere", radius: 0 }], look });
const palette = ["#f83", "#3af", "#cf6"];
const turned = [0, 1, 2].map(() => [0, 360]);
const solid = (mesh, more) => ({ mesh, lit: true, size: [0.6, 1], rotation: turned, palette, ...more });

const arc = (look) => ({
  life: 0.9,
  emit: { rate: 30 },
  init: [{ type: "constant", position: [-1, -0.8] }, { type: "constant", velocity: [2.2, 4, 0.5] }],
  update: [{ type: "gravity", acceleration: [0, -6] }],
  look: { facing: "ribbon", texture: "frames", tiling: [2, 1], scroll: [1, 0], ...look },
});

/** Each is the layers of an effect, and more of its emitter's setup. They name a stored texture and two meshes. */
export const CELLS = {
  "lit meshes": [["cube", "sphere", "rock", "shard", "ring", "cylinder", "cone"].map((it) => cloud(2, solid(it)))],
  "three sizes, spins and a pivot": [[cloud(4, solid("cube", { size: [0.2, 1.1, 0.5], spin: turned, pivot: [0, -0.4] }))]],
  "a stored mesh": [[cloud(4, solid("pyramid"))]],
  "a mesh's own picture": [[single({ mesh: "cross", size: 1.8, rotation: [25, 30, 10] })]],
  "tumbling meshes": [[cloud(8, solid("shard", { facing: "tumble", rotation: 0 }))]],
  "fading meshes": [[cloud(6, solid("rock", { alpha: 0.6 }))]],
  "sorted meshes": [[cloud(70, solid("cube", { size: 0.4, alpha: 0.8, sort: "depth" }))]],
  "meshes that their emitter fades": [[cloud(6, solid("cube"))], { tint: "#ffffff90" }],
  "cards among meshes": [[cloud(12, { size: 0.8, texture: "disc", color: "#f0c" }), cloud(4, solid("cube"))]],
  "sRGB cards among meshes": [[cloud(12, { size: 0.8, texture: "disc", color_space: "srgb" }), cloud(4, solid("cube"))]],
  "soft cards": [
    [
      single(solid("cube", { size: [2.8, 2, 0.1], rotation: [0, 30, 0], color: "#444", pivot: [0, 0, 3] })),
      single({ size: 2.2, texture: "square", soft: 1.5 }),
    ],
  ],
  "a rim and a scrolling mesh": [
    [single({ mesh: "sphere", size: 2.4, rim: 1.5, blend: "add", texture: "noise", tiling: [3, 2], scroll: [0.3, 0.1] })],
  ],
  "a dissolving mesh": [[single(solid("cube", { size: 1.5, dissolve: { amount: 0.45, tiling: 0.3, edge_color: "#fc0" } }))]],
  "lit cards": [[cloud(4, { size: 1.3, texture: "puff", lit: true })]],
  "cards along their normals": [[cloud(30, { size: 0.5, texture: "square", facing: "normal", lit: true, palette })]],
  "a pivot and a mirror": [
    [single({ size: 1.2, texture: "frames", rotation: 20, pivot: [-0.4, -0.3], mirror: true })],
    { rotation: [0, 1, 0, 0] },
  ],
  "a ramp and a built-in mask": [
    [single({ size: 2.6, texture: "noise", tiling: 1.5, scroll: [0, 0.4], mask: "dot", ramp: ["#00f", "#f00", "#ff8"] })],
  ],
  "a stored mask and stored noise": [
    [
      single({
        size: 2.4,
        texture: "square",
        mask: { texture: "frames", tiling: 2, scroll: [0.3, 0] },
        dissolve: { texture: "frames", amount: { from: 0.2, to: 0.6 }, softness: 0.2 },
      }),
    ],
  ],
  "blended frames": [[single({ size: 2.4, texture: "frames", flipbook: { columns: 2, rows: 2, fps: 1.5, blend: true } })]],
  "a ribbon in a plane": [[arc({ size: 0.6, plane: [0.5, 0.5, 0.7], lit: true })]],
  "a ribbon with a span": [[arc({ span: [[0, -0.3], [0.3, 0.5, 0.2]] })]],
  "a text and a mesh's surface": [
    [{ type: "text", text: "Zoë", height: 1.2 }, { type: "mesh", mesh: "pyramid", size: 2 }].map((shape, at) => ({
      ...cloud(400, { size: 0.1, texture: "disc", color: palette[at] }),
      init: [shape],
    })),
  ],
  "a beam": [
    [
      {
        life: 4,
        space: "local",
        emit: { burst: 12 },
        init: [{ type: "line", from: [0, 0], to: "target", evenly: true }, { type: "sphere", radius: 0.3 }],
        look: { facing: "ribbon", size: 0.4, color: "#8cf" },
      },
    ],
    { target: [1.3, 1.2] },
  ],
  "parameters of meshes and surfaces": [
    [
      single(
        solid("cube", {
          size: [1.5, 1.5, { param: "depth" }],
          rotation: [{ param: "tilt" }, 30, 0],
          dissolve: { amount: { param: "gone" }, tiling: 0.3, edge: 0.2, edge_color: { param: "edge" } },
        }),
      ),
      single({ size: 2.6, texture: "ring", ramp: ["red", { param: "edge" }] }),
    ],
    { params: { depth: 0.5, tilt: 50, gone: 0.4, edge: "#0f8" } },
    {
      depth: { default: 2, min: 0, max: 2 },
      tilt: { default: 0, min: 0, max: 90 },
      gone: { default: 0, min: 0, max: 1 },
      edge: { default: "red" },
    },
  ],
};

/** Particles on the line to the target, in both spaces and with children, and some that assemble. */
export function gathering() {
  const init = [{ type: "line", from: [[-1, 1], 0], to: "target" }, { type: "velocity", speed: [0, 2] }];
  const tethered = { life: [0.3, 0.8], emit: { rate: 200 }, init, update: [{ type: "drag", per_second: 1 }] };
  return {
    layers: [
      { ...tethered, on_death: [{ layer: "child", count: 2 }] },
      { ...tethered, space: "local", update: [{ type: "attract", acceleration: 9, to: "target" }] },
      { ...tethered, emit: { population: 40 }, init: [{ ...init[0], from: [0, 1], evenly: true }, init[1]] },
      { ...tethered, update: [{ type: "gravity", acceleration: [0, -9] }, { type: "assemble", from_radius: [1, 5], by: [0.2, 0.9] }] },
      { name: "child", life: 0.3 },
    ],
  };
}
