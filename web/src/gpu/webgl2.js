// The WebGL2 back end. Textures lie as in WebGPU, since naga turns each vertex shader upside down.

import { ATTRIBUTES, BLOCK_BYTES, DEPTH_FORMAT, FIRST_INPUT, GLOW_SCATTER, INPUTS, PICTURE_INPUT } from "./layout.js";
import { QUAD_INDICES, SOFTWARE_ADAPTER, UNIFORM_BYTES, UNIFORM_OFFSETS, VERTEX_BYTES } from "./layout.js";
import { linkedName, linker } from "./link.js";

/** @import { Device, Lender, Pass, Texture } from './device.js' */

const GLSL_HEAD = "#version 300 es\nprecision highp float;precision highp int;";
const CONTEXT_LOST = "the WebGL2 context is lost";

/**
 * An entry point's whole shader.
 * @param {string} code What the linker made for it. @param {string} entry
 * @param {boolean} isSplit Whether it writes only one of its two outputs, which a uniform chooses.
 */
export function glslOf(code, entry, isSplit) {
  const call = `${linkedName(entry)}();`;
  if (!isSplit) return `${GLSL_HEAD}${code}void main(){${call}}`;
  const single = code.replace("layout(location=1)out ", "uniform bool second;");
  return `${GLSL_HEAD}${single}void main(){${call}if(second)_o0=_o1;}`;
}

/** @param {HTMLCanvasElement} canvas @param {Lender} [lender] If the context is a host's. @returns {Promise<Device>} */
export async function openWebGl2(canvas, lender) {
  const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
  if (!gl) throw new Error("WebGL2 is missing");
  if (gl.isContextLost()) throw new Error(CONTEXT_LOST);
  const listening = new AbortController();
  const lost = new Promise((resolve) => {
    // Unless the event's default is prevented, the browser never restores the context.
    canvas.addEventListener("webglcontextlost", (event) => resolve(event.preventDefault()), {
      signal: listening.signal,
    });
  });
  const isGone = () => gl.isContextLost() || listening.signal.aborted;

  const link = linker("glsl");
  const parallel = gl.getExtension("KHR_parallel_shader_compile");
  const hasHalves = gl.getExtension("EXT_color_buffer_float") ?? gl.getExtension("EXT_color_buffer_half_float");
  const adapter = gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  const mipmapFilter = SOFTWARE_ADAPTER.test(adapter) ? gl.LINEAR_MIPMAP_NEAREST : gl.LINEAR_MIPMAP_LINEAR;
  // ANGLE links a program for one target on Direct3D 11, and would stall to compile it again for two.
  const hasOneTarget = /Direct3D/.test(adapter);
  // Direct3D and Metal take a flat value from the first vertex, and imitate the default slowly. Ours are all equal.
  const provoking = gl.getExtension("WEBGL_provoking_vertex");
  provoking?.provokingVertexWEBGL(provoking.FIRST_VERTEX_CONVENTION_WEBGL);
  const formats = {
    rgba32sint: gl.RGBA32I,
    rgba16float: gl.RGBA16F,
    rgba8unorm: gl.RGBA8,
    "rgba8unorm-srgb": gl.SRGB8_ALPHA8,
    [DEPTH_FORMAT]: gl.DEPTH_COMPONENT32F,
  };
  /** @type {Record<string, number>} */
  const factors = {
    zero: gl.ZERO,
    one: gl.ONE,
    src: gl.SRC_COLOR,
    constant: gl.CONSTANT_COLOR,
    "one-minus-src": gl.ONE_MINUS_SRC_COLOR,
    "one-minus-src-alpha": gl.ONE_MINUS_SRC_ALPHA,
    "one-minus-constant": gl.ONE_MINUS_CONSTANT_COLOR,
  };
  const { FRAMEBUFFER, PIXEL_PACK_BUFFER, TEXTURE_2D, TEXTURE_2D_ARRAY, UNIFORM_BUFFER, COLOR_ATTACHMENT0 } = gl;
  /** It is left bound. @param {number} target @param {ArrayBufferView} data */
  const bufferOf = (target, data) => {
    const buffer = gl.createBuffer();
    gl.bindBuffer(target, buffer);
    gl.bufferData(target, data, gl.STATIC_DRAW);
    return buffer;
  };
  const [framebuffer, copyFramebuffer, uniforms] = [gl.createFramebuffer(), gl.createFramebuffer(), gl.createBuffer()];
  const quadArray = gl.createVertexArray();
  gl.bindVertexArray(quadArray);
  const quads = bufferOf(gl.ELEMENT_ARRAY_BUFFER, QUAD_INDICES);
  // A new sampler repeats. Without one, a texture stops at its edges.
  const repeating = gl.createSampler();
  gl.samplerParameteri(repeating, gl.TEXTURE_MIN_FILTER, mipmapFilter);
  gl.depthFunc(gl.GEQUAL);
  if (!lender) gl.blendColor(GLOW_SCATTER, GLOW_SCATTER, GLOW_SCATTER, GLOW_SCATTER);
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
  /** For what it does after a wait. @type {Lender["borrow"]} */
  const borrow = lender?.borrow ?? ((job) => job());
  /** @type {Set<WebGLProgram>} */
  const programs = new Set();

  /** @param {Texture} texture */
  const bind = ({ handle, layers }, unit = 0) => {
    const target = layers > 1 ? TEXTURE_2D_ARRAY : TEXTURE_2D;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(target, handle);
    return target;
  };

  /** @param {number} target @param {Texture} [depth] */
  const attachDepth = (target, depth) => {
    gl.framebufferTexture2D(target, gl.DEPTH_ATTACHMENT, TEXTURE_2D, depth?.handle ?? null, 0);
  };

  /** @param {Texture[]} targets @param {Texture} [depth] */
  const attach = (targets, level = 0, depth = undefined) => {
    gl.bindFramebuffer(FRAMEBUFFER, targets.length ? framebuffer : null);
    if (!targets.length) return lender ? lender.aim() : gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    for (const at of [0, 1])
      gl.framebufferTexture2D(FRAMEBUFFER, COLOR_ATTACHMENT0 + at, TEXTURE_2D, targets[at]?.handle ?? null, level);
    attachDepth(FRAMEBUFFER, depth);
    gl.drawBuffers(targets.map((_, at) => COLOR_ATTACHMENT0 + at));
    gl.viewport(0, 0, targets[0].width >> level || 1, targets[0].height >> level || 1);
  };

  /** @param {number} feature @param {unknown} isOn */
  const toggle = (feature, isOn) => gl[isOn ? "enable" : "disable"](feature);

  /** For the built-in textures and a draw's own. @param {WebGLSampler | null} sampler */
  const sampleWith = (sampler) => {
    for (let unit = INPUTS.indexOf("builtIn"); unit < INPUTS.length; unit++) gl.bindSampler(unit, sampler);
  };

  /** @param {Pass} pass @param {number} part Which output a split program writes. */
  const drawInto = ({ targets, level, clear, depth, clearsDepth, draws }, part) => {
    attach(targets, level, depth);
    if (clear && targets[0]?.format === "rgba32sint") gl.clearBufferiv(gl.COLOR, 0, clear);
    else if (clear) gl.clearBufferfv(gl.COLOR, 0, clear);
    toggle(gl.DEPTH_TEST, depth);
    if (depth && clearsDepth) {
      gl.depthMask(true);
      gl.clearBufferfv(gl.DEPTH, 0, [0]);
    }
    draws.forEach(({ pipeline: { program, second, blend, technique }, indices, instances, mesh, textures }, at) => {
      gl.useProgram(program);
      lender?.use(program);
      if (second) gl.uniform1i(second, part);
      toggle(gl.BLEND, blend);
      if (blend) gl.blendFuncSeparate(blend[0], blend[1], gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
      if (depth) gl.depthMask(technique.depth === "write");
      // A shader reads only those that its draw has, so the others can stay.
      textures?.forEach((texture, input) => texture && bind(texture, PICTURE_INPUT + input));
      UNIFORM_OFFSETS.forEach((offset, binding) => {
        gl.bindBufferRange(UNIFORM_BUFFER, binding, uniforms, at * BLOCK_BYTES + offset, UNIFORM_BYTES);
      });
      if (technique.repeats) sampleWith(repeating);
      if (technique.culls) gl.enable(gl.CULL_FACE);
      gl.bindVertexArray(mesh?.handle ?? quadArray);
      gl.drawElementsInstanced(gl.TRIANGLES, indices, mesh ? gl.UNSIGNED_INT : gl.UNSIGNED_SHORT, 0, instances);
      if (technique.culls) gl.disable(gl.CULL_FACE);
      if (technique.repeats) sampleWith(null);
    });
  };

  /** WebGL has no promises, and any other question would block. @param {() => boolean} isDone */
  const until = async (isDone) => {
    do await new Promise((resolve) => setTimeout(resolve));
    while (!isGone() && !isDone());
  };

  return {
    adapter,
    maxSide: gl.getParameter(gl.MAX_TEXTURE_SIZE),
    isBottomUp: true,
    bakesDepth: false,
    lightFormat: hasHalves ? "rgba16float" : "rgba8unorm-srgb",
    lost,

    allocate(texture) {
      const { width, height, layers, levels, format } = texture;
      const handle = gl.createTexture();
      const target = bind({ ...texture, handle });
      if (layers > 1) gl.texStorage3D(target, levels, formats[format], width, height, layers);
      else gl.texStorage2D(target, levels, formats[format], width, height);
      const filter = format === "rgba32sint" || format === DEPTH_FORMAT ? gl.NEAREST : gl.LINEAR;
      gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, filter);
      gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, levels > 1 ? mipmapFilter : filter);
      for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(target, axis, gl.CLAMP_TO_EDGE);
      return handle;
    },

    free: ({ handle }) => gl.deleteTexture(handle),

    write(texture, data, y, level = 0, layer = 0) {
      const [target, width] = [bind(texture), texture.width >> level];
      const height = data.length / 4 / width;
      const [format, type] = texture.format === "rgba32sint" ? [gl.RGBA_INTEGER, gl.INT] : [gl.RGBA, gl.HALF_FLOAT];
      if (target === TEXTURE_2D) gl.texSubImage2D(target, level, 0, y, width, height, format, type, data);
      else gl.texSubImage3D(target, level, 0, y, layer, width, height, 1, format, type, data);
    },

    copy: (texture, bitmap) => gl.texSubImage2D(bind(texture), 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, bitmap),

    upload({ vertices, indices }) {
      const handle = gl.createVertexArray();
      gl.bindVertexArray(handle);
      const buffers = [bufferOf(gl.ARRAY_BUFFER, vertices), bufferOf(gl.ELEMENT_ARRAY_BUFFER, indices)];
      ATTRIBUTES.forEach(([format, offset], location) => {
        const type = { s: gl.SHORT, u: gl.UNSIGNED_BYTE }[format[0]] ?? gl.FLOAT;
        gl.enableVertexAttribArray(location);
        gl.vertexAttribPointer(location, Number(format.at(-1)), type, true, VERTEX_BYTES, offset);
      });
      const free = () => {
        gl.deleteVertexArray(handle);
        for (const buffer of buffers) gl.deleteBuffer(buffer);
      };
      return { indices: indices.length, handle, free };
    },

    async compile(technique, switches) {
      const { vertex, fragment, targets, blend } = technique;
      const [program, isSplit] = [gl.createProgram(), hasOneTarget && targets.length > 1];
      programs.add(program);
      const shaders = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].map((stage, at) => {
        const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
        const entry = at ? fragment : vertex;
        const glsl = glslOf(link([entry], switches), entry, isSplit && at > 0);
        gl.shaderSource(shader, lender?.adapt(glsl, entry, switches) ?? glsl);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
        return shader;
      });
      gl.linkProgram(program);
      await until(() => !parallel || gl.getProgramParameter(program, parallel.COMPLETION_STATUS_KHR));
      const isLinked = !isGone() && gl.getProgramParameter(program, gl.LINK_STATUS);
      if (isGone()) return listening.signal.aborted ? undefined : lost;
      if (!isLinked) {
        throw new Error(gl.getProgramInfoLog(program) + shaders.map((it) => gl.getShaderInfoLog(it)).join(""));
      }
      for (const shader of shaders) gl.deleteShader(shader);
      borrow(() => {
        gl.useProgram(program);
        INPUTS.forEach((_, unit) => gl.uniform1i(gl.getUniformLocation(program, "R" + (FIRST_INPUT + unit)), unit));
      });
      UNIFORM_OFFSETS.forEach((_, binding) => {
        const block = gl.getUniformBlockIndex(program, "block_R" + binding);
        if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, block, binding);
      });
      const second = gl.getUniformLocation(program, "second");
      return { program, second, technique, blend: blend?.map((factor) => factors[factor]) };
    },

    release({ program }) {
      programs.delete(program);
      gl.deleteProgram(program);
    },

    run(pass, textures, words) {
      textures.forEach(bind);
      gl.bindBuffer(UNIFORM_BUFFER, uniforms);
      gl.bufferData(UNIFORM_BUFFER, words, gl.STREAM_DRAW);
      const parts = hasOneTarget && pass.targets.length ? pass.targets.map((it) => [it]) : [pass.targets];
      parts.forEach((targets, part) => drawInto({ ...pass, targets }, part));
      if (pass.depthCopy) {
        const { width, height } = pass.depthCopy;
        gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, copyFramebuffer);
        attachDepth(gl.DRAW_FRAMEBUFFER, pass.depthCopy);
        gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.DEPTH_BUFFER_BIT, gl.NEAREST);
        attachDepth(gl.DRAW_FRAMEBUFFER);
      }
      gl.flush();
    },

    async read(texture) {
      const [buffer, words] = [gl.createBuffer(), new Int32Array(texture.width * texture.height * 4)];
      attach([texture]);
      gl.bindBuffer(PIXEL_PACK_BUFFER, buffer);
      gl.bufferData(PIXEL_PACK_BUFFER, words.byteLength, gl.STREAM_READ);
      gl.readPixels(0, 0, texture.width, texture.height, gl.RGBA_INTEGER, gl.INT, 0);
      const fence = /** @type {WebGLSync} */ (gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0));
      gl.flush();
      await until(() => gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED);
      if (isGone()) throw new Error(CONTEXT_LOST);
      borrow(() => {
        gl.bindBuffer(PIXEL_PACK_BUFFER, buffer);
        gl.getBufferSubData(PIXEL_PACK_BUFFER, 0, words);
      });
      gl.deleteBuffer(buffer);
      gl.deleteSync(fence);
      if (isGone()) throw new Error(CONTEXT_LOST);
      return words;
    },

    destroy() {
      listening.abort();
      for (const program of programs) gl.deleteProgram(program);
      for (const buffer of [quads, uniforms]) gl.deleteBuffer(buffer);
      for (const it of [framebuffer, copyFramebuffer]) gl.deleteFramebuffer(it);
      gl.deleteSampler(repeating);
      gl.deleteVertexArray(quadArray);
    },
  };
}
