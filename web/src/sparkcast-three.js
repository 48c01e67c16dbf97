// The public module `sparkcast/three`: a scene as an object of three.js.

// @ts-ignore three.js brings no types.
import { ColorManagement, LinearSRGBColorSpace, Matrix3, Matrix4, Mesh, Quaternion, ShaderChunk, Vector3 } from "three";
// @ts-ignore
import { ACESFilmicToneMapping, AgXToneMapping, CineonToneMapping, CustomToneMapping, LinearToneMapping } from "three";
// @ts-ignore
import { BufferGeometry, NeutralToneMapping, ReinhardToneMapping, ShaderMaterial, SRGBTransfer } from "three";
import { HostScene } from "./host/scene.js";

/** @import { HostOptions } from "../webgl2.js" */

/** By the names of their functions in three.js's GLSL. */
const TONE_CURVES = {
  LinearToneMapping,
  ReinhardToneMapping,
  CineonToneMapping,
  ACESFilmicToneMapping,
  AgXToneMapping,
  NeutralToneMapping,
  CustomToneMapping,
};

/** A uniform chooses the curve, so that neither another one nor a render target compiles anything. */
function threeToneMapper() {
  const curves = ShaderChunk.tonemapping_pars_fragment.replace(/uniform (float toneMappingExposure)/, "$1");
  const cases = Object.entries(TONE_CURVES).map(([name, number]) => `if (settings.x == ${number}.0) return ${name}(light);`);
  return `${curves}
vec3 toneMap(vec3 light, vec2 settings) { toneMappingExposure = settings.y; ${cases.join(" ")} return light; }`;
}

/** @param {any} fog A scene's. */
function fogOf(fog) {
  if (!fog) return;
  const color = fog.color.toArray();
  return fog.isFogExp2 ? { color, density: fog.density } : { color, near: fog.near, far: fog.far };
}

/** It is a mesh with no triangles, since three.js tells only what it draws of each camera. */
export class SparkcastObject extends Mesh {
  #scene;

  /** @param {string | URL} url @param {HostOptions} options */
  constructor(url, options = {}) {
    super(new BufferGeometry(), new ShaderMaterial({ transparent: true, depthWrite: false }));
    // The particles are anywhere, so their origin says nothing of what they are in front of.
    Object.assign(this, { name: "Sparkcast", frustumCulled: false, renderOrder: 1 });
    this.#scene = new HostScene(url, options);
    this.#scene.follow(
      /** @returns {anchor is object} */ (anchor) => !!anchor?.isObject3D,
      (object) => this.#locate(object),
    );
    this.cast = this.#scene.cast;
  }

  /** @returns {any} */
  get #mesh() {
    return this;
  }

  /** @param {any} renderer */
  attachRenderer(renderer) {
    if (!renderer?.isWebGLRenderer) {
      throw new TypeError("SparkcastObject needs a THREE.WebGLRenderer. Over any other, use connect() from sparkcast");
    }
    const hasLogarithmicDepth = renderer.capabilities.logarithmicDepthBuffer;
    this.#scene.attach(renderer.getContext(), () => ({ toneMapper: threeToneMapper(), hasLogarithmicDepth }));
  }

  /** @param {any} renderer */
  onBeforeRender(renderer) {
    this.attachRenderer(renderer);
  }

  /**
   * By now the camera's projection is the one that the depth buffer has.
   * @param {any} renderer @param {any} scene @param {any} camera @param {unknown} _geometry @param {any} material
   */
  onAfterRender(renderer, scene, camera, _geometry, material) {
    const mesh = this.#mesh;
    // A pass with a material of its own wants depths or normals, and not light.
    if (material !== mesh.material || !mesh.matrixWorld.determinant()) return;
    // As for any material, a render target gets plain light.
    const target = renderer.getRenderTarget();
    const isShown = !target || target.isXRRenderTarget;
    const space = isShown ? (target?.texture.colorSpace ?? renderer.outputColorSpace) : ColorManagement.workingColorSpace;
    const { [space]: to, [LinearSRGBColorSpace]: from } = ColorManagement.spaces;
    const isConverted = ColorManagement.enabled && to && to.fromXYZ !== from.fromXYZ;
    this.#scene.draw({
      view: mesh.modelViewMatrix.elements,
      projection: camera.projectionMatrix.elements,
      depth: !material.depthTest ? "none" : renderer.state.buffers.depth.getReversed() ? "greater" : "less",
      output: ColorManagement.getTransfer(space) === SRGBTransfer ? "srgb" : "linear",
      fog: fogOf(scene.fog),
      opacity: material.opacity,
      tone: [isShown && material.toneMapped ? renderer.toneMapping : 0, renderer.toneMappingExposure],
      primaries: isConverted ? new Matrix3().multiplyMatrices(to.fromXYZ, from.toXYZ).elements : undefined,
      logarithmicFar: camera.far,
    });
  }

  dispose() {
    const mesh = this.#mesh;
    this.cast.destroy();
    mesh.removeFromParent();
    mesh.geometry.dispose();
    mesh.material.dispose();
    super.dispose?.();
  }

  /** Where an object is in the scene's own axes. @param {any} object */
  #locate(object) {
    const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
    object.updateWorldMatrix(true, false);
    new Matrix4().copy(this.#mesh.matrixWorld).invert().multiply(object.matrixWorld).decompose(position, rotation, scale);
    return { position: position.toArray(), rotation: rotation.toArray(), scale: Math.abs(scale.x) };
  }
}
