// Lists a sample of the particles for the host to frame: where each is, its radius and its alpha.

@fragment
fn survey_fragment(tile: Tile) -> @location(0) vec4i {
    let number = thread_of(tile) * dispatch.span;
    let seen = observe(number / PAGE_SLOTS, number % PAGE_SLOTS);
    if thread_of(tile) >= dispatch.threads || !seen.is_alive {
        return vec4i(0);
    }
    let style = load_style(seen.source_row);
    let key = seen.who.particle.key;
    let progress = max(seen.since_due, 0.0) / f32(seen.who.particle.life);
    let curves = vec4u(fetch(style.source.layer_row + 5u));
    let width = number_at(style.curves.x, progress, key, STREAM_SIZE);
    let radius = max(width, number_or(width, curves.x, progress, key, STREAM_SIZE)) * seen.scale / 2.0;
    let alpha = color_at(style.curves, key, progress).a * number_or(1.0, curves.y, progress, key, STREAM_ALPHA);
    // The alpha takes the radius's lowest bits, and is never 0.
    return vec4i(bitcast<vec3i>(seen.relative), (bitcast<i32>(radius) & ~4095) | (1 + i32(saturate(alpha) * 4094.0)));
}
