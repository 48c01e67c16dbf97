// Draws each particle as a quad, into linear HDR.
//
// An instance is a page, and each four vertices are a slot. Where slots are listed, an instance is
// as many entries of the list.

// Up to this size, setting up a triangle costs more than shading its pixels.
const SPECK_PIXELS: f32 = 4.001;

@vertex
fn sprites_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let listing = listing_at(instance * PAGE_SLOTS + (vertex >> 2u));
    let seen = observe(listing.number / PAGE_SLOTS, listing.number % PAGE_SLOTS);
    if !listing.is_listed || !seen.is_alive || seen.since_due < 0.0 {
        return hidden();
    }
    let look = appearance(seen, load_style(seen.source_row));
    let quad = quad_of(seen, look);

    var corner = vec2f(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
    let is_speck = max(quad.size.x + quad.tail, quad.size.y) <= least_size(quad.middle) * SPECK_PIXELS / MIN_PIXELS;
    if is_speck {
        // The first triangle grows to hold the whole quad, and the second has no area.
        corner = 2.0 * vec2f(corner.x, corner.y * (1.0 - corner.x));
    }
    var outward = vec2f(corner.x - 0.5, 0.5 - corner.y);
    var reach = outward * quad.size + vec2f((corner.x - 1.0) * quad.tail, 0.0);
    if IS_EXTENDED {
        let follows = look.stretch > 0.0 || look.facing == FACING_VELOCITY;
        let flip = select(vec2f(1.0), select(vec2f(-1.0, 1.0), vec2f(1.0, -1.0), follows), look.is_mirrored);
        reach = (reach - look.pivot.xy * quad.size) * flip;
        outward *= flip;
    }
    var clip = quad.middle + vec4f(turned(reach, quad.right) * view.clip_per_unit, 0.0, 0.0);
    var lit = vec3f(1.0);
    if IS_EXTENDED && look.is_lit {
        lit = shine_rounded(in_world(turned(2.0 * outward, quad.right)));
    }
    if IS_ELABORATE && look.facing >= FACING_TUMBLE {
        let axes = stance(seen, look);
        let turn = dot(axes[2], view.backward);
        clip = quad.middle + view.clip_from_relative * vec4f(axes * vec3f(reach, 0.0), 0.0);
        lit = vec3f(select(1.0, mix(0.3, 1.0, abs(turn)), look.facing == FACING_TUMBLE));
        if IS_EXTENDED && look.is_lit {
            lit = shine(axes[2] * sign(turn));
        }
    }
    let uv = vec4f(corner, f32(look.texture_layer) + 0.5, select(UNCUT, 1.0, is_speck));
    return Corner(clip, uv, quad.light * vec4f(lit, 1.0), look.cell, look.detail);
}
