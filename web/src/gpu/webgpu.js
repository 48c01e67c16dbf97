// The WebGPU back end.

import { ATTRIBUTES, BLOCK_BYTES, DEPTH_FORMAT, DEPTHS_INPUT, FIRST_INPUT, GLOW_SCATTER, INPUTS } from "./layout.js";
import { PICTURE_INPUT, QUAD_INDICES, SOFTWARE_ADAPTER, UNIFORM_BYTES, UNIFORM_OFFSETS } from "./layout.js";
import { VERTEX_BYTES } from "./layout.js";
import { allWgsl, linkedName, linker } from "./link.js";

/** @import { Blend, Device, Texture } from './device.js' */

/** @param {Blend} blend @returns {GPUBlendComponent} */
function factorsOf([srcFactor, dstFactor]) {
  return { operation: "add", srcFactor, dstFactor };
}

/** @param {HTMLCanvasElement} canvas @returns {Promise<Device>} */
export async function openWebGpu(canvas) {
  if (!navigator.gpu) throw new Error("WebGPU is missing (it needs HTTPS or localhost)");
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("WebGPU has no adapter");
  const maxSide = adapter.limits.maxTextureDimension2D;
  const device = await adapter.requestDevice({ requiredLimits: { maxTextureDimension2D: maxSide } });
  const context = () => {
    const context = canvas.getContext("webgpu");
    if (!context) throw new Error("the canvas has no WebGPU context");
    return context;
  };
  const [{ queue }, link, canvasFormat] = [device, linker("wgsl"), navigator.gpu.getPreferredCanvasFormat()];
  const { COPY_DST, INDEX, MAP_READ, UNIFORM, VERTEX } = GPUBufferUsage;

  /** @type {Omit<GPUBindGroupLayoutEntry, 'binding' | 'visibility'>[]} */
  const bindings = UNIFORM_OFFSETS.map(() => ({ buffer: { hasDynamicOffset: true } }));
  INPUTS.forEach((name, at) => {
    const viewDimension = name === "builtIn" ? "2d-array" : "2d";
    const sampleType = at < DEPTHS_INPUT ? "sint" : at > DEPTHS_INPUT ? "float" : "unfilterable-float";
    bindings.push({ texture: { sampleType, viewDimension } });
  });
  const visibility = GPUShaderStage.VERTEX | GPUShaderStage.FRAGMENT;
  const groupLayout = device.createBindGroupLayout({
    entries: [...bindings, { sampler: {} }].map((entry, binding) => ({ ...entry, binding, visibility })),
  });
  const layout = device.createPipelineLayout({ bindGroupLayouts: [groupLayout] });
  const name = adapter.info?.description || `${adapter.info?.vendor} ${adapter.info?.architecture}`;
  const mipmapFilter = SOFTWARE_ADAPTER.test(name) ? "nearest" : "linear";
  const samplers = /** @type {const} */ (["clamp-to-edge", "repeat"]).map((addressModeU) => {
    const edges = { addressModeU, addressModeV: addressModeU };
    return device.createSampler({ magFilter: "linear", minFilter: "linear", mipmapFilter, ...edges });
  });
  /** @param {ArrayBufferView<ArrayBuffer>} data @param {number} usage */
  const bufferOf = (data, usage) => {
    const buffer = device.createBuffer({ size: data.byteLength, usage: usage | COPY_DST });
    queue.writeBuffer(buffer, 0, data);
    return buffer;
  };
  const quads = bufferOf(QUAD_INDICES, INDEX);
  let uniforms = device.createBuffer({ size: BLOCK_BYTES, usage: UNIFORM | COPY_DST });

  /** @param {Texture[]} textures @param {GPUSampler} sampler */
  const groupOf = (textures, sampler) => {
    const blocks = UNIFORM_OFFSETS.map((offset) => ({ buffer: uniforms, offset, size: UNIFORM_BYTES }));
    const resources = [...blocks, ...textures.map(({ handle }) => handle.view), sampler];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return device.createBindGroup({ layout: groupLayout, entries });
  };

  return {
    adapter: name,
    maxSide,
    isBottomUp: false,
    bakesDepth: true,
    lightFormat: "rgba16float",
    lost: device.lost,

    claim: () => context().configure({ device, format: canvasFormat, alphaMode: "premultiplied" }),

    async checkShaders() {
      device.pushErrorScope("validation");
      device.createShaderModule({ code: allWgsl() });
      const error = await device.popErrorScope();
      if (error) throw new Error(error.message.split("\n")[0]);
    },

    allocate({ width, height, layers, levels, format }) {
      const { COPY_SRC, COPY_DST, TEXTURE_BINDING, RENDER_ATTACHMENT } = GPUTextureUsage;
      const usage = COPY_SRC | COPY_DST | TEXTURE_BINDING | RENDER_ATTACHMENT;
      const texture = device.createTexture({ size: [width, height, layers], mipLevelCount: levels, format, usage });
      return { texture, view: texture.createView() };
    },

    free: ({ handle }) => handle.texture.destroy(),

    write({ handle, width }, data, y, mipLevel = 0, layer = 0) {
      const words = (width >> mipLevel) * 4;
      const place = { texture: handle.texture, mipLevel, origin: [0, y, layer] };
      queue.writeTexture(place, data, { bytesPerRow: words * data.BYTES_PER_ELEMENT }, [
        words / 4,
        data.length / words,
      ]);
    },

    copy({ handle, width, height }, source) {
      queue.copyExternalImageToTexture({ source }, { texture: handle.texture }, [width, height]);
    },

    upload({ vertices, indices }) {
      const handle = [bufferOf(vertices, VERTEX), bufferOf(indices, INDEX)];
      return { indices: indices.length, handle, free: () => handle.forEach((buffer) => buffer.destroy()) };
    },

    async compile(technique, switches) {
      const { targets, blend, depth, isMesh, culls, repeats } = technique;
      const module = device.createShaderModule({ code: link([technique.vertex, technique.fragment], switches) });
      // Chromium up to 120 has to be told the entry points.
      const [vertex, stage] = [technique.vertex, technique.fragment].map((it) => ({ module, entryPoint: linkedName(it) }));
      const state = blend && { color: factorsOf(blend), alpha: factorsOf(["one", "one-minus-src-alpha"]) };
      const formats = targets.length ? targets : [canvasFormat];
      const fragment = { ...stage, targets: formats.map((format) => ({ format, blend: state })) };
      const attributes = ATTRIBUTES.map(([format, offset], shaderLocation) => ({ format, offset, shaderLocation }));
      const handle = await device.createRenderPipelineAsync({
        layout,
        vertex: { ...vertex, buffers: isMesh ? [{ arrayStride: VERTEX_BYTES, attributes }] : [] },
        fragment,
        primitive: { cullMode: culls ? "back" : "none" },
        depthStencil: depth && { format: DEPTH_FORMAT, depthWriteEnabled: depth === "write", depthCompare: "greater-equal" },
      });
      return { handle, sampler: repeats ? 1 : 0 };
    },

    run({ targets, level = 0, clear, depth, clearsDepth, depthCopy, draws }, textures, words) {
      if (uniforms.size < words.byteLength) {
        uniforms.destroy();
        uniforms = device.createBuffer({ size: words.byteLength * 2, usage: UNIFORM | COPY_DST });
      }
      queue.writeBuffer(uniforms, 0, words);
      const attached = targets.length ? targets.map(({ handle }) => handle.texture) : [context().getCurrentTexture()];
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginRenderPass({
        colorAttachments: attached.map((texture) => ({
          view: texture.createView({ baseMipLevel: level, mipLevelCount: 1 }),
          loadOp: clear ? "clear" : "load",
          clearValue: clear,
          storeOp: "store",
        })),
        depthStencilAttachment: depth && {
          view: depth.handle.view,
          depthLoadOp: clearsDepth ? "clear" : "load",
          depthClearValue: 0,
          depthStoreOp: "store",
        },
      });
      pass.setBlendConstant([GLOW_SCATTER, GLOW_SCATTER, GLOW_SCATTER, GLOW_SCATTER]);
      const groups = new Map();
      draws.forEach(({ pipeline: { handle, sampler }, indices, instances, mesh, textures: own = [] }, at) => {
        const key = `${own.map((it) => it?.id)} ${sampler}`;
        if (!groups.has(key)) {
          const bound = textures.map((it, input) => own[input - PICTURE_INPUT] ?? it);
          groups.set(key, groupOf(bound, samplers[sampler]));
        }
        pass.setPipeline(handle);
        pass.setBindGroup(0, groups.get(key), Array(FIRST_INPUT).fill(at * BLOCK_BYTES));
        if (mesh) pass.setVertexBuffer(0, mesh.handle[0]);
        if (!at || mesh !== draws[at - 1].mesh) pass.setIndexBuffer(mesh?.handle[1] ?? quads, mesh ? "uint32" : "uint16");
        pass.drawIndexed(indices, instances);
      });
      pass.end();
      if (depth && depthCopy) encoder.copyTextureToTexture(depth.handle, depthCopy.handle, [depth.width, depth.height]);
      queue.submit([encoder.finish()]);
    },

    async read({ handle, width, height }) {
      const buffer = device.createBuffer({ size: width * height * 16, usage: MAP_READ | COPY_DST });
      const encoder = device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture: handle.texture }, { buffer, bytesPerRow: width * 16 }, [width, height]);
      queue.submit([encoder.finish()]);
      await buffer.mapAsync(GPUMapMode.READ);
      const words = new Int32Array(buffer.getMappedRange().slice(0));
      buffer.destroy();
      return words;
    },

    destroy: () => device.destroy(),
  };
}
