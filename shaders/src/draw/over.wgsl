// Lays the developed light over a game's picture.
//
// Where the target holds light, its own blending does that. A plain 8-bit one blends sRGB values, whose
// sum is brighter than the sum of their light, so the blend is worked out here.

// The target blends light, or it blends the values of layers that are all sRGB.
const STEP_LIGHT: u32 = 0u;
const STEP_VALUES: u32 = 1u;
// The result is computed from a copy of the target.
const STEP_REPLACE: u32 = 2u;
// With no copy, the target is dimmed and then added to. That draws a line from the result on black to the
// result on white.
const STEP_DIM: u32 = 3u;
const STEP_ADD: u32 = 4u;
override STEP: u32 = 0u;
override HAS_SRGB_LAYERS: bool = false;

@group(0) @binding(4) var backdrop: texture_2d<f32>;
// Those layers alone, on nothing.
@group(0) @binding(5) var srgb_layers: texture_2d<f32>;

// sRGB layers meet what is behind them as values, and the others as light.
fn laid_over(developed: vec4f, values: vec4f, behind: vec3f) -> vec3f {
    let kept = 1.0 - values.a;
    let passed = to_linear(saturate(values.rgb + kept * behind)) - to_linear(values.rgb);
    return to_srgb(saturate(developed.rgb + passed * saturate((1.0 - developed.a) / max(kept, 1e-4))));
}

@fragment
fn over_fragment(spot: Spot) -> @location(0) vec4f {
    let developed = develop(spot);
    var values = vec4f(0.0);
    if HAS_SRGB_LAYERS {
        values = textureLoad(srgb_layers, vec2i(spot.pixel.xy) + stage.shift, 0);
    }
    let on_black = to_srgb(developed.rgb);
    switch STEP {
        case STEP_VALUES, STEP_ADD: {
            return vec4f(on_black, developed.a);
        }
        case STEP_REPLACE: {
            let behind = textureLoad(backdrop, vec2i(spot.pixel.xy), 0);
            return vec4f(laid_over(developed, values, behind.rgb), mix(behind.a, 1.0, developed.a));
        }
        case STEP_DIM: {
            return vec4f(laid_over(developed, values, vec3f(1.0)) - on_black, 1.0 - developed.a);
        }
        case STEP_LIGHT, default: {
            return developed;
        }
    }
}
