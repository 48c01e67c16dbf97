// Makes one level of a stored texture. Each texel is the mean of those that it covers, in linear light.

// Whether colours are first multiplied by their alpha.
override IS_WEIGHTED: bool = false;

@fragment
fn mipmap_fragment(spot: Spot) -> @location(0) vec4f {
    let whole = textureDimensions(picture);
    let halved = max(whole / dispatch.span, vec2u(1u));
    let first = vec2u(spot.pixel.xy) * whole / halved;
    let size = (vec2u(spot.pixel.xy) + 1u) * whole / halved - first;
    var sum = vec4f(0.0);
    for (var index = 0u; index < size.x * size.y; index++) {
        let texel = textureLoad(picture, first + vec2u(index % size.x, index / size.x), 0);
        sum += vec4f(texel.rgb * select(1.0, texel.a, IS_WEIGHTED), texel.a);
    }
    return sum / f32(size.x * size.y);
}
