// The WebGL2 back end in a host's context. Its canvas is whatever the host is drawing into.

import { openWebGl2 } from "../gpu/webgl2.js";
import { hostGlsl } from "./shading.js";
import { HostState } from "./state.js";

/** @import { Device, Lender } from "../gpu/device.js" */
/** @import { Shading } from "./shading.js" */

/**
 * Where the host is drawing.
 * @typedef {object} Target
 * @property {WebGLFramebuffer | null} framebuffer
 * @property {Int32Array} viewport
 * @property {number[]} tests Those of the scissor and the stencil that are on.
 */

/**
 * How a picture is drawn there.
 * @typedef {object} Aim
 * @property {Target} target
 * @property {boolean} isReversed Whether the nearer has the greater depth.
 * @property {boolean} isFlipped Whether it is turned over once, so that front faces are clockwise.
 * @property {Record<string, ArrayLike<number>>} uniforms Those of `shading.js`.
 */

/** @typedef {Device & {state: HostState, aim?: Aim}} HostDevice */

/** @param {WebGL2RenderingContext} gl @returns {Target} */
export function currentTarget(gl) {
  const [framebuffer, viewport] = [gl.DRAW_FRAMEBUFFER_BINDING, gl.VIEWPORT].map((name) => gl.getParameter(name));
  return { framebuffer, viewport, tests: [gl.SCISSOR_TEST, gl.STENCIL_TEST].filter((it) => gl.isEnabled(it)) };
}

/** @param {WebGL2RenderingContext} gl @param {Shading} shading @returns {Promise<HostDevice>} */
export async function openHostDevice(gl, shading) {
  const state = new HostState(gl);
  const { borrow } = state;
  /** @type {WeakMap<WebGLProgram, Record<string, WebGLUniformLocation | null>>} */
  const locations = new WeakMap();
  /** During a pass into the host's target. @type {Aim | undefined} */
  let aim;

  /** @type {Lender} */
  const lender = {
    borrow,
    adapt: (glsl, entry, switches) => hostGlsl(glsl, entry, switches, shading),
    aim() {
      if (!aim) return;
      const { framebuffer, viewport, tests } = aim.target;
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      gl.viewport(viewport[0], viewport[1], viewport[2], viewport[3]);
      for (const test of tests) gl.enable(test);
      gl.depthFunc(aim.isReversed ? gl.GEQUAL : gl.LEQUAL);
      gl.frontFace(aim.isFlipped ? gl.CW : gl.CCW);
    },
    use(program) {
      if (!aim) return;
      const known = locations.get(program) ?? {};
      locations.set(program, known);
      for (const [name, given] of Object.entries(aim.uniforms)) {
        if (!(name in known)) known[name] = gl.getUniformLocation(program, name);
        const values = /** @type {number[]} */ (given);
        if (values.length === 9) gl.uniformMatrix3fv(known[name], false, values);
        else gl[`uniform${/** @type {2 | 3 | 4} */ (values.length)}fv`](known[name], values);
      }
    },
  };

  const plain = await borrow(() => openWebGl2(/** @type {HTMLCanvasElement} */ (gl.canvas), lender));
  /** @type {HostDevice} */
  const device = {
    ...plain,
    state,
    allocate: (texture) => borrow(() => plain.allocate(texture)),
    write: (...all) => borrow(() => plain.write(...all)),
    copy: (texture, bitmap) => borrow(() => plain.copy(texture, bitmap)),
    upload: (geometry) => borrow(() => plain.upload(geometry)),
    read: (texture) => borrow(() => plain.read(texture)),
    run(pass, textures, words) {
      aim = pass.targets.length ? undefined : device.aim;
      borrow(() => {
        plain.run(pass, textures, words);
        for (const test of aim?.target.tests ?? []) gl.disable(test);
      });
    },
  };
  return device;
}
