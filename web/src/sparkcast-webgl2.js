// The public module `sparkcast/webgl2`: a scene in any WebGL2 context.

import { HostScene } from "./host/scene.js";
import { areNumbers, demand } from "./options.js";

/** @import { Picture } from "../webgl2.js" */

/** @param {Picture} picture */
function checkPicture({ view, projection, depth = "less", output = "srgb", fog, opacity = 1 }) {
  demand(areNumbers(view, 16) && areNumbers(projection, 16), "a view and a projection of 16 numbers each");
  demand(["less", "greater", "none"].includes(depth), "the depth less, greater or none");
  demand(["srgb", "linear"].includes(output), "the output srgb or linear");
  demand(opacity >= 0 && opacity <= 1, "an opacity from 0 to 1");
  const isFog = !fog || (fog.color?.length === 3 && ("density" in fog ? fog.density >= 0 : fog.near < fog.far));
  demand(isFog, "a fog: {color, near, far} or {color, density}");
}

/** @type {typeof import("../webgl2.js").connectWebGl2} */
export const connectWebGl2 = (gl, url, options = {}) => {
  demand(gl instanceof WebGL2RenderingContext, "a WebGL2 context");
  const scene = new HostScene(url, options);
  scene.attach(gl);
  return {
    cast: scene.cast,
    draw(picture) {
      checkPicture(picture);
      scene.draw(picture);
    },
    dispose: scene.cast.destroy,
  };
};
