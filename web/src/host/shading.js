// Ends the particles' shaders as a host's own materials end: with its tone mapping, its colour space and its fog.
// They draw straight into the host's target, so that its depths, its samples and its stencil all apply.

import { linkedName } from "../gpu/link.js";

/** @import { Switches } from "../sim/variant.js" */

/**
 * What is the same for all of a host's pictures.
 * @typedef {object} Shading
 * @property {string} [toneMapper] GLSL that defines `vec3 toneMap(vec3 light, vec2 settings)`.
 * @property {boolean} [hasLogarithmicDepth] Whether its depths are logarithmic, as three.js has them.
 */

const PARTICLE_VERTICES = ["sprites_vertex", "ribbons_vertex", "meshes_vertex"];
/** As in `draw/shade.wgsl`. */
const BLENDING_MULTIPLY = 1;

/** `hostRange` turns clip space's z and w into the distance along the camera's axis. */
const VERTEX_END = `
uniform vec2 hostRange;
out float hostDistance;
void finish() { hostDistance = dot(hostRange, gl_Position.zw); }
`;

/**
 * `_o0` is the shader's premultiplied colour, and `_v1` its particle's light. A curve applies to a straight colour.
 * Added light has no alpha to divide by, so the share of it that the texture lets through stands in.
 */
const FRAGMENT_END = `
in float hostDistance;
uniform vec4 hostFog;    // Its colour, and 1 if it has a range or 2 if it has a density.
uniform vec3 hostFogBy;  // Near, far and density.
uniform vec2 hostTone;
uniform vec3 hostOutput; // 1 for sRGB values, the opacity, and the factor of a logarithmic depth.
uniform mat3 hostPrimaries;

float brightest(vec3 color) { return max(color.r, max(color.g, color.b)); }

vec3 decoded(vec3 values) {
  return mix(pow((values + 0.055) / 1.055, vec3(2.4)), values / 12.92, step(values, vec3(0.04045)));
}

vec3 encoded(vec3 light) {
  light = max(hostPrimaries * light, 0.0);
  vec3 values = mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, step(light, vec3(0.0031308)));
  return mix(light, values, hostOutput.x);
}

void finish() {
  float thickness = hostFogBy.z * hostDistance;
  float fog = hostFog.w > 1.5 ? 1.0 - exp(-thickness * thickness) : hostFog.w * smoothstep(hostFogBy.x, hostFogBy.y, hostDistance);
  vec3 color = max(_o0.rgb, 0.0);
#if MULTIPLIES
  float share = (1.0 - fog) * hostOutput.y;
  _o0 = vec4(mix(vec3(1.0), encoded(IS_SRGB ? decoded(color) : color), share), _o0.a * share);
#else
  float through = min(brightest(color) / max(brightest(_v1.rgb), 1e-6), 1.0);
  float weight = max(_v1.a > 0.0 && _o0.a > 0.0 ? _o0.a : through, 1e-6);
  color = encoded(toneMap(IS_SRGB ? decoded(color / weight) : color / weight, hostTone));
  // An 8-bit target would clip the colour after its weight, and so harden a bright particle's edge.
  color = mix(color, min(color, 1.0), hostOutput.x) * weight;
  _o0 = vec4(mix(color, encoded(hostFog.rgb) * _o0.a, fog), _o0.a) * hostOutput.y;
#endif
#if HAS_LOGARITHMIC_DEPTH
  gl_FragDepth = hostOutput.z > 0.0 ? log2(1.0 + hostDistance) * hostOutput.z : gl_FragCoord.z;
#endif
}
`;

const NO_TONE_MAPPER = "vec3 toneMap(vec3 light, vec2 settings) { return light; }";

/**
 * An entry point's whole shader, with that end if it draws particles.
 * @param {string} glsl @param {string} entry @param {Switches} switches @param {Shading} shading
 */
export function hostGlsl(glsl, entry, switches, { toneMapper = NO_TONE_MAPPER, hasLogarithmicDepth = false }) {
  /** @param {string} end */
  const ended = (end) => `${glsl.slice(0, glsl.lastIndexOf("void main()"))}${end}void main(){${linkedName(entry)}();finish();}`;
  if (PARTICLE_VERTICES.includes(entry)) return ended(VERTEX_END);
  if (entry !== "particles_fragment") return glsl;
  return ended(`
#define MULTIPLIES ${+(Number(switches.BLENDING) === BLENDING_MULTIPLY)}
#define IS_SRGB ${!!switches.IS_SRGB}
#define HAS_LOGARITHMIC_DEPTH ${+hasLogarithmicDepth}
${toneMapper}${FRAGMENT_END}`);
}
