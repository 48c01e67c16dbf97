// One step of the glow: the light is halved again and again, and on the way back up each size is
// mixed into the next. That sums blurs of every width, which falls off as a lens's glare does.
// There is no threshold, so nothing pops as it brightens.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var source_sampler: sampler;

fn tap(uv: vec2f) -> vec3f {
    // A pile of particles can overflow half floats, and an infinity would spread over everything.
    return min(textureSampleLevel(source, source_sampler, uv, 0.0).rgb, vec3f(6e4));
}

// Four filtered taps make a tent over four by four texels, going down or up.
@fragment
fn bloom_fragment(spot: Spot) -> @location(0) vec4f {
    let reach = 0.75 / vec2f(textureDimensions(source));
    let across = vec2f(reach.x, -reach.y);
    let sum = tap(spot.uv + reach) + tap(spot.uv - reach) + tap(spot.uv + across) + tap(spot.uv - across);
    return vec4f(sum / 4.0, 0.0);
}
