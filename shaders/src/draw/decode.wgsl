// Turns the layers that blend as sRGB values into light. They are drawn into 8 bits a channel, as 2D
// engines do, on the background or on the light that was drawn before them.

@group(0) @binding(0) var drawn: texture_2d<f32>;
@group(0) @binding(1) var earlier_light: texture_2d<f32>;

override IS_ON_LIGHT: bool = false;
// True for the way there: from that light to the values that they are drawn on.
override IS_ENCODING: bool = false;

@fragment
fn decode_fragment(spot: Spot) -> @location(0) vec4f {
    var under = vec4f(0.0);
    if IS_ON_LIGHT {
        under = clamp(textureLoad(earlier_light, vec2i(spot.pixel.xy), 0), vec4f(0.0), vec4f(6e4));
    }
    if IS_ENCODING {
        // With no alpha, so that theirs tells how much they cover.
        return vec4f(to_srgb(under.rgb), 0.0);
    }
    let texel = textureLoad(drawn, vec2i(spot.pixel.xy), 0);
    // The values hold neither light beyond white nor its alpha. Both pass where they are not covered.
    let rest = vec4f(max(under.rgb - 1.0, vec3f(0.0)), under.a);
    return vec4f(to_linear(texel.rgb), texel.a) + rest * (1.0 - texel.a);
}
