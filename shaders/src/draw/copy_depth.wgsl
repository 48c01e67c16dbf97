// Copies a depth buffer, for soft particles to read while it is still attached.

@group(0) @binding(0) var depths: texture_2d<f32>;

@fragment
fn copy_depth_fragment(spot: Spot) -> @builtin(frag_depth) f32 {
    return textureLoad(depths, vec2i(spot.pixel.xy), 0).x;
}
