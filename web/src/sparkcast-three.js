// The public module `sparkcast/three`: a scene as an object of three.js.

import { ColorManagement, LinearSRGBColorSpace, Matrix3, Matrix4, Mesh, Quaternion, ShaderChunk, Vector3 } from "three";
import { ACESFilmicToneMapping, AgXToneMapping, CineonToneMapping, CustomToneMapping, LinearToneMapping } from "three";
import { BufferGeometry, NeutralToneMapping, ReinhardToneMapping, ShaderMaterial, SRGBTransfer } from "three";
import { HostScene } from "./host/scene.js";

/** @import { Camera, Material, Object3D, OrthographicCamera, Scene, WebGLRenderer } from "three" */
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

/** @param {Scene["fog"]} fog */
function fogOf(fog) {
  if (!fog) return;
  const color = fog.color.toArray();
  return "density" in fog ? { color, density: fog.density } : { color, near: fog.near, far: fog.far };
}

/**
 * It is a mesh with no triangles, since three.js tells only what it draws about each camera.
 * @extends {Mesh<BufferGeometry, Material>}
 */
export class SparkcastObject extends Mesh {
  #scene;

  /** @param {string | URL} url @param {HostOptions} options */
  constructor(url, options = {}) {
    super(new BufferGeometry(), new ShaderMaterial({ transparent: true, depthWrite: false }));
    // The particles are anywhere, so their origin says nothing of what they are in front of.
    Object.assign(this, { name: "Sparkcast", frustumCulled: false, renderOrder: 1 });
    this.#scene = new HostScene(url, options);
    this.#scene.follow(
      /** @returns {anchor is Object3D} */ (anchor) => !!anchor?.isObject3D,
      (object) => this.#locate(object),
    );
    this.cast = this.#scene.cast;
  }

  /** @param {WebGLRenderer} renderer */
  attachRenderer(renderer) {
    if (!("isWebGLRenderer" in renderer)) {
      throw new TypeError("SparkcastObject needs a THREE.WebGLRenderer. Over any other, use connect() from sparkcast");
    }
    const hasLogarithmicDepth = renderer.capabilities.logarithmicDepthBuffer;
    const gl = /** @type {WebGL2RenderingContext} */ (renderer.getContext());
    this.#scene.attach(gl, () => ({ toneMapper: threeToneMapper(), hasLogarithmicDepth }));
  }

  /** @param {WebGLRenderer} renderer */
  onBeforeRender(renderer) {
    this.attachRenderer(renderer);
  }

  /**
   * By now the camera's projection is the one that the depth buffer has.
   * @param {WebGLRenderer} renderer @param {Scene} scene @param {Camera} camera
   * @param {BufferGeometry} _geometry @param {Material} material
   */
  onAfterRender(renderer, scene, camera, _geometry, material) {
    // A pass with a material of its own wants depths or normals, and not light.
    if (material !== this.material || !this.matrixWorld.determinant()) return;
    // As for any material, a render target gets plain light.
    const target = renderer.getRenderTarget();
    const isShown = !target || ("isXRRenderTarget" in target && target.isXRRenderTarget);
    const space = isShown ? (target?.texture.colorSpace ?? renderer.outputColorSpace) : ColorManagement.workingColorSpace;
    const { [space]: to, [LinearSRGBColorSpace]: from } = ColorManagement.spaces;
    const isConverted = ColorManagement.enabled && to && to.fromXYZ !== from.fromXYZ;
    this.#scene.draw({
      view: this.modelViewMatrix.elements,
      projection: camera.projectionMatrix.elements,
      depth: !material.depthTest ? "none" : renderer.state.buffers.depth.getReversed() ? "greater" : "less",
      output: ColorManagement.getTransfer(space) === SRGBTransfer ? "srgb" : "linear",
      fog: fogOf(scene.fog),
      opacity: material.opacity,
      tone: [isShown && material.toneMapped ? renderer.toneMapping : 0, renderer.toneMappingExposure],
      primaries: isConverted ? new Matrix3().multiplyMatrices(to.fromXYZ, from.toXYZ).elements : undefined,
      logarithmicFar: /** @type {OrthographicCamera} */ (camera).far,
    });
  }

  dispose() {
    this.cast.destroy();
    this.removeFromParent();
    this.geometry.dispose();
    this.material.dispose();
    super.dispose();
  }

  /** Where an object is in the scene's own axes. @param {Object3D} object */
  #locate(object) {
    const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
    object.updateWorldMatrix(true, false);
    new Matrix4().copy(this.matrixWorld).invert().multiply(object.matrixWorld).decompose(position, rotation, scale);
    return { position: position.toArray(), rotation: rotation.toArray(), scale: Math.abs(scale.x) };
  }
}
