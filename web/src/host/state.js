// Lends a host's WebGL2 context. Engines cache what they last set, so all that a job changes is put back as it was.

import { INPUTS, UNIFORM_OFFSETS } from "../gpu/layout.js";

/** Reads some of the state, sets it as the back end expects, and gives what puts it back. @typedef {() => () => void} Saver */

/** @param {WebGL2RenderingContext} gl @returns {Saver[]} */
function saversOf(gl) {
  /** @param {number[]} names @param {(...values: any[]) => void} set @param {unknown[]} [ours] @returns {Saver} */
  const setting = (names, set, ours) => () => {
    const theirs = names.map((name) => gl.getParameter(name));
    if (ours && String(ours) !== String(theirs)) set(...ours);
    return () => set(...theirs);
  };
  /** @param {number} feature @returns {Saver} */
  const feature = (feature) => () => {
    const wasOn = gl.isEnabled(feature);
    if (wasOn) gl.disable(feature);
    return () => gl[wasOn ? "enable" : "disable"](feature);
  };
  /** @param {number} name @param {number} target */
  const buffer = (name, target) => setting([name], (it) => gl.bindBuffer(target, it), [null]);
  /** @param {number} name */
  const pixelStore = (name) => setting([name], (it) => gl.pixelStorei(name, it), [0]);
  /** @param {number} index @returns {Saver} */
  const block = (index) => () => {
    const bound = gl.getIndexedParameter(gl.UNIFORM_BUFFER_BINDING, index);
    const size = bound && gl.getIndexedParameter(gl.UNIFORM_BUFFER_SIZE, index);
    if (!size) return () => gl.bindBufferBase(gl.UNIFORM_BUFFER, index, bound);
    const start = gl.getIndexedParameter(gl.UNIFORM_BUFFER_START, index);
    return () => gl.bindBufferRange(gl.UNIFORM_BUFFER, index, bound, start, size);
  };
  /** @param {number} index @returns {Saver} */
  const unit = (index) => () => {
    gl.activeTexture(gl.TEXTURE0 + index);
    const names = [gl.TEXTURE_BINDING_2D, gl.TEXTURE_BINDING_2D_ARRAY, gl.SAMPLER_BINDING];
    const [single, array, sampler] = names.map((name) => gl.getParameter(name));
    if (sampler) gl.bindSampler(index, null);
    return () => {
      gl.activeTexture(gl.TEXTURE0 + index);
      gl.bindTexture(gl.TEXTURE_2D, single);
      gl.bindTexture(gl.TEXTURE_2D_ARRAY, array);
      if (sampler) gl.bindSampler(index, sampler);
    };
  };
  /** @type {Saver} */
  const program = () => {
    const used = gl.getParameter(gl.CURRENT_PROGRAM);
    // One that was deleted while in use ends when another takes its place.
    const isDeleted = used && gl.getProgramParameter(used, gl.DELETE_STATUS);
    return () => gl.useProgram(isDeleted ? null : used);
  };
  const savers = [
    program,
    setting([gl.DRAW_FRAMEBUFFER_BINDING], (it) => gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, it)),
    setting([gl.READ_FRAMEBUFFER_BINDING], (it) => gl.bindFramebuffer(gl.READ_FRAMEBUFFER, it)),
    setting([gl.VIEWPORT], ([x, y, width, height]) => gl.viewport(x, y, width, height)),
    setting([gl.VERTEX_ARRAY_BINDING], (it) => gl.bindVertexArray(it)),
    buffer(gl.ARRAY_BUFFER_BINDING, gl.ARRAY_BUFFER),
    buffer(gl.PIXEL_PACK_BUFFER_BINDING, gl.PIXEL_PACK_BUFFER),
    buffer(gl.PIXEL_UNPACK_BUFFER_BINDING, gl.PIXEL_UNPACK_BUFFER),
    // Putting back a block changes this binding, and a unit the active one. So these two come before those.
    buffer(gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER),
    setting([gl.ACTIVE_TEXTURE], (it) => gl.activeTexture(it)),
    ...UNIFORM_OFFSETS.map((_, index) => block(index)),
    ...INPUTS.map((_, index) => unit(index)),
    ...[gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.SCISSOR_TEST, gl.RASTERIZER_DISCARD].map(feature),
    ...[gl.POLYGON_OFFSET_FILL, gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_COVERAGE].map(feature),
    ...[gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, gl.UNPACK_COLORSPACE_CONVERSION_WEBGL].map(pixelStore),
    ...[gl.UNPACK_ROW_LENGTH, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_SKIP_ROWS, gl.UNPACK_IMAGE_HEIGHT].map(pixelStore),
    ...[gl.UNPACK_SKIP_IMAGES, gl.PACK_ROW_LENGTH, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS].map(pixelStore),
    setting([gl.BLEND_SRC_RGB, gl.BLEND_DST_RGB, gl.BLEND_SRC_ALPHA, gl.BLEND_DST_ALPHA], gl.blendFuncSeparate.bind(gl)),
    setting([gl.BLEND_EQUATION_RGB, gl.BLEND_EQUATION_ALPHA], gl.blendEquationSeparate.bind(gl), [gl.FUNC_ADD, gl.FUNC_ADD]),
    setting([gl.COLOR_WRITEMASK], ([r, g, b, a]) => gl.colorMask(r, g, b, a), [[true, true, true, true]]),
    setting([gl.DEPTH_WRITEMASK], (it) => gl.depthMask(it)),
    setting([gl.DEPTH_FUNC], (it) => gl.depthFunc(it), [gl.GEQUAL]),
    setting([gl.FRONT_FACE], (it) => gl.frontFace(it), [gl.CCW]),
    setting([gl.CULL_FACE_MODE], (it) => gl.cullFace(it), [gl.BACK]),
  ];
  const [clip, provoking] = ["EXT_clip_control", "WEBGL_provoking_vertex"].map((name) => gl.getExtension(name));
  if (clip) {
    const ours = [clip.LOWER_LEFT_EXT, clip.NEGATIVE_ONE_TO_ONE_EXT];
    savers.push(setting([clip.CLIP_ORIGIN_EXT, clip.CLIP_DEPTH_MODE_EXT], clip.clipControlEXT.bind(clip), ours));
  }
  if (provoking) {
    const ours = [provoking.FIRST_VERTEX_CONVENTION_WEBGL];
    savers.push(setting([provoking.PROVOKING_VERTEX_WEBGL], (it) => provoking.provokingVertexWEBGL(it), ours));
  }
  return savers;
}

/** It lasts until the context is lost. */
export class HostState {
  #gl;
  #savers;
  /** How many jobs are running, each inside the last. */
  #jobs = 0;
  /** @type {(() => void)[] | undefined} */
  #restorers;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#savers = saversOf(gl);
  }

  /**
   * Runs a job that uses the context.
   * @template T @param {() => T} job
   */
  borrow = (job) =>
    this.gather(() => {
      if (!this.#gl.isContextLost()) this.#restorers ??= this.#savers.map((save) => save());
      return job();
    });

  /**
   * Runs a job that may borrow many times, or never. Reading the state is slow, so that is done at most once.
   * @template T @param {() => T} job
   */
  gather(job) {
    this.#jobs++;
    try {
      return job();
    } finally {
      if (!--this.#jobs) {
        const restorers = this.#restorers ?? [];
        this.#restorers = undefined;
        if (!this.#gl.isContextLost()) for (const restore of restorers.reverse()) restore();
      }
    }
  }
}
