// A scene's background, bloom, light, wind, camera and the effects that it preloads.

import { EYE_DISTANCE, flipPoint } from "../../src/camera.js";
import { DEFAULT_DIRECTION } from "../../src/gpu/view.js";
import { button } from "../ui/buttons.js";
import { copyAsCurl } from "../ui/clipboard.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { fixedObject, RemoteForm, vectorSchema } from "./remote-form.js";

/** @import { OrbitCamera } from '../../src/camera.js' */

/** In radians. A smaller one cannot be seen. */
const LEAST_TURN = 0.001;

const PICTURE = fixedObject({
  background: { description: "A CSS colour, which may be transparent.", type: "string" },
  bloom: { description: "Glow around light. About 1 suits sparks.", type: "number", minimum: 0, maximum: 10 },
  tone_mapping: { description: "What becomes of light beyond white.", enum: ["soft", "clip", "filmic"] },
  light: {
    description: "What shades the layers that are lit.",
    ...fixedObject({
      direction: vectorSchema("The way that the sun shines."),
      color: { description: "The sun's CSS colour.", type: "string" },
      ambient: { description: "The CSS colour that comes from all around.", type: "string" },
    }),
  },
  wind: vectorSchema("The velocity of the air, for layers with a wind module."),
  gusts: { description: "The share of the wind by which gusts add to it and take from it.", type: "number", minimum: 0, maximum: 1 },
  public: { description: "Whether it can be viewed without a token.", type: "boolean" },
  preload: { description: "Effects that viewers get ready for, with spaces between their names.", type: "string" },
  camera: {
    description: "Where viewers look from. With automatic, each frames what is there.",
    enum: ["automatic", "2D", "3D", "pixels"],
  },
});

/** @type {Record<string, Record<string, any>>} */
const CAMERAS = {
  "2D": {
    center: vectorSchema("The middle of the frame."),
    height: { description: "In world units.", type: "number", minimum: 0.01 },
    fit: {
      description: "How the frame meets a screen of another shape.",
      enum: ["height", "width", "contain", "cover"],
    },
  },
  "3D": {
    position: vectorSchema("The eye."),
    look_at: vectorSchema("The middle of the picture."),
    fov: { description: "Degrees from bottom to top.", type: "number", minimum: 1, maximum: 170 },
  },
};

const SCHEMA = {
  ...PICTURE,
  allOf: Object.entries(CAMERAS).map(([kind, fields]) => ({
    if: { properties: { camera: { const: kind } } },
    then: fixedObject(fields),
  })),
};

/** @param {any} camera */
function kindOfCamera(camera) {
  if (!camera || camera === "pixels") return camera ?? "automatic";
  return camera.position ? "3D" : "2D";
}

/** The settings as the form has them, with the camera's fields among them. @param {any} scene */
function flatten({ background, bloom, tone_mapping, public: isPublic, preload, camera, light, wind, gusts, y_down }) {
  const direction = light.direction ?? flipPoint({ y_down }, DEFAULT_DIRECTION);
  const kind = kindOfCamera(camera);
  const fields = Object.keys(CAMERAS[kind] ?? {}).map((key) => [key, camera[key]]);
  const picture = { background, bloom, tone_mapping, wind, gusts, public: isPublic, preload: preload.join(" ") };
  return { ...picture, light: { ...light, direction }, camera: kind, ...Object.fromEntries(fields) };
}

/**
 * A scene's camera that sees what a view does.
 * @param {string} kind @param {OrbitCamera} view @param {{y_down: boolean}} scene
 */
export function cameraOfView(kind, { center, height, yaw, pitch, distance }, scene) {
  const round = (/** @type {number} */ value) => Number(value.toFixed(3));
  const point = (/** @type {number[]} */ world) => flipPoint(scene, world).map(round);
  if (kind === "2D") return { center: point(center), height: Number(height.toPrecision(4)) };
  if (kind !== "3D") return kind === "pixels" ? kind : null;
  const heights = Number.isFinite(distance) ? distance : EYE_DISTANCE;
  const backward = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
  const position = point(center.map((part, axis) => part + backward[axis] * heights * height));
  return { position, look_at: point(center), fov: round((Math.atan(0.5 / heights) * 360) / Math.PI) };
}

/**
 * @param {string} path The scene's. @param {(patch: Record<string, any>) => Promise<any>} change
 * @param {() => OrbitCamera} currentView
 */
export function settingsPane(path, change, currentView) {
  /** @type {any} */
  let scene;
  const form = new RemoteForm(SCHEMA, send);

  /** @param {Record<string, any>} patch */
  async function send({ camera: kind, ...fields }) {
    const own = Object.entries(fields).filter(([key]) => key in PICTURE.properties);
    const ofCamera = Object.entries(fields).filter(([key]) => !(key in PICTURE.properties));
    const camera = kind
      ? cameraOfView(kind, currentView(), scene)
      : ofCamera.length
        ? Object.fromEntries(ofCamera)
        : undefined;
    const preload = fields.preload?.split(/[\s,]+/).filter(Boolean);
    scene = await change({ ...Object.fromEntries(own), preload, camera });
    if (kind) form.show(flatten(scene), true);
  }

  async function adopt() {
    const { yaw, pitch } = currentView();
    let isFlat = kindOfCamera(scene.camera) === "2D";
    if (isFlat && Math.cos(yaw) * Math.cos(pitch) < Math.cos(LEAST_TURN)) {
      const answers = { "Keep 2D, without the turn": "", "Make it 3D": "primary" };
      const answer = await ask("This view is turned", "The scene has a 2D camera, which cannot turn.", answers);
      if (!answer) return;
      isFlat = answer !== "Make it 3D";
    }
    await send({ camera: isFlat ? "2D" : "3D" });
    toast("Viewers now have this view");
  }

  function copySettings() {
    const { background, bloom, tone_mapping, light, wind, gusts, preload, camera } = scene;
    copyAsCurl("PATCH", path, { background, bloom, tone_mapping, light, wind, gusts, preload, camera });
  }

  const actions = [
    button("Give viewers this view", adopt, { icon: "frame" }),
    button("Copy as curl", copySettings, { icon: "terminal" }),
  ];
  return {
    element: h("div", {}, form.element, h("div", { class: "actions" }, actions)),
    /** @param {any} next */
    show: (next) => form.show(flatten((scene = next))),
  };
}
