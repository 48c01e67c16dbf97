// Turns the layers that blend as sRGB values into light. They were drawn on the background, into 8 bits
// a channel, as 2D engines do.

@group(0) @binding(0) var drawn: texture_2d<f32>;

// True where the picture is to have straight alpha, and so must give back the colour under that alpha.
override IS_STRAIGHT: bool = false;

@fragment
fn fragment(spot: Spot) -> @location(0) vec4f {
    let texel = textureLoad(drawn, vec2i(spot.pixel.xy), 0);
    let weight = select(1.0, max(max(max(texel.r, texel.g), max(texel.b, texel.a)), 1e-4), IS_STRAIGHT);
    return vec4f(to_linear(texel.rgb / weight) * weight, texel.a);
}
