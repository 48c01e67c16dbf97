// WebGL2 for a canvas that WebGPU has had, and that can take no other kind of context. It draws on another
// canvas, and WebGPU only copies the picture, which takes no shader of ours.

import { openWebGl2 } from "./webgl2.js";

/** @import { Device } from './device.js' */

/** @param {HTMLCanvasElement} canvas @returns {Promise<Device>} */
export async function openRelay(canvas) {
    const copier = await (await navigator.gpu.requestAdapter())?.requestDevice();
  const context = canvas.getContext("webgpu");
  if (!copier || !context) throw new Error("WebGPU has no adapter");
  const source = document.createElement("canvas");
  const device = await openWebGl2(source).catch((error) => {
    copier.destroy();
    throw error;
  });
  const usage = GPUTextureUsage.COPY_DST | GPUTextureUsage.RENDER_ATTACHMENT;
  return {
    ...device,
    claim: () => context.configure({ device: copier, format: "rgba8unorm", usage, alphaMode: "premultiplied" }),
lost: Promise.race([device.lost, copier.lost]),

    run(pass, textures, words) {
      if (pass.targets.length) return device.run(pass, textures, words);
      const { width, height } = canvas;
      if (source.width !== width || source.height !== height) Object.assign(source, { width, height });
      device.run(pass, textures, words);
      const target = { texture: context.getCurrentTexture(), premultipliedAlpha: true };
      copier.queue.copyExternalImageToTexture({ source }, target, [width, height]);
    },

    destroy() {
      device.destroy();
      copier.destroy();
      // A page may have only a few contexts, and one that is let go counts until it is collected.
      source.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext();
    },
  };
}
