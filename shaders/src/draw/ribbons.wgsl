// Draws a band through particles in order of birth.
//
// An instance is a page, and each four vertices are the piece from one slot to the next, which may
// be on the next page. Both pieces that meet at a particle work out the same edge there, from the
// particles on either side, so the band has no gaps.

// How it lies, unless it faces the camera. Its layer's last two rows hold the normal, or the two offsets.
override HAS_PLANE_BAND: bool = false;
override HAS_SPAN_BAND: bool = false;

// A texture scrolls by the emitter's clock, which starts again after this many ticks to stay precise.
const SCROLL_TICKS: u32 = 6000u;

// A particle as its neighbours need it.
struct Knot {
    is_alive: bool,
    // Particles are joined where these agree.
    strand: vec2u,
    since_due: f32,
    relative: vec3f,
    along: f32,
}

fn strand_of(seen: Sighting) -> vec2u {
    let source = load_source(seen.source_row);
    if SLOTS == SLOTS_DESCENDED {
        let family = seen.who.ordinal / load_link(source, source.ancestors).count.y;
        return vec2u(seen.source_row, hash(seen.who.root.key, family));
    }
    var jumps = fetch(sample_row(source.origin, seen.who.root.born) + 1u).w;
    if IS_ANCHORED {
        jumps += fetch(placement_row(seen.source_row, seen.who.root.born)).w;
    }
    return vec2u(seen.source_row, select(u32(jumps), 0u, IS_LOCAL));
}

// The page and the slot before or after a slot. A page may have been closed before it was full.
fn beside(place: vec2u, way: i32) -> vec2u {
    let row = view.first_page_row + place.x;
    if way > 0 && place.y + 1u >= load_page(row).used {
        return vec2u(place.x + 1u, 0u);
    }
    if way < 0 && place.y == 0u {
        // Empty pages stand before the first and after the last.
        return vec2u(place.x - 1u, load_page(row - 1u).used - 1u);
    }
    return vec2u(place.x, u32(i32(place.y) + way));
}

fn are_joined(a: Knot, b: Knot) -> bool {
    return a.is_alive && b.is_alive && all(a.strand == b.strand) && (!IS_BEAM || a.along < b.along);
}

// Where it is on the screen, in world units at w = 1. In a plane, it stays where it is in the world.
fn laid_out(relative: vec3f) -> vec3f {
    if HAS_PLANE_BAND {
        return relative;
    }
    let clip = view.clip_from_relative * vec4f(relative, 1.0);
    return vec3f(clip.xy / clip.w / view.clip_per_unit, 0.0);
}

fn direction(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-30));
}

@vertex
fn ribbons_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let is_young_end = (vertex & 1u) != 0u;
    let start = vec2u(instance, vertex >> 2u);
    if start.y >= load_page(view.first_page_row + instance).used {
        return hidden();
    }
    let next = beside(start, 1);
    let other = beside(select(start, next, is_young_end), select(-1, 1, is_young_end));
    var places = array(other, start, next);
    if is_young_end {
        places = array(start, next, other);
    }
    var knots: array<Knot, 3>;
    var own: Sighting;
    var older: Sighting;
    for (var index = 0u; index < 3u; index++) {
        let seen = observe(places[index].x, places[index].y);
        var knot: Knot;
        if seen.is_alive {
            knot = Knot(true, strand_of(seen), seen.since_due, seen.relative, seen.along);
        }
        // A browser's GLSL has a variable for each member, so no index can vary.
        knots = array(knots[1], knots[2], knot);
        if index == 1u {
            own = seen;
        }
        if HAS_FLIPBOOK && index == select(1u, 0u, is_young_end) {
            older = seen;
        }
    }
    let has_older = are_joined(knots[0], knots[1]);
    let has_younger = are_joined(knots[1], knots[2]);
    let start_since_due = select(own.since_due, knots[0].since_due, is_young_end);
    if !select(has_younger, has_older, is_young_end) || start_since_due < 0.0 {
        return hidden();
    }

    var place = own.relative;
    if own.since_due < 0.0 {
        // The head is between two ticks, and so between two particles.
        place = mix(knots[0].relative, place, start_since_due / (start_since_due - own.since_due));
    }
    let here = laid_out(own.relative);
    let came = direction(here - laid_out(select(own.relative, knots[0].relative, has_older))) * f32(has_older);
    let goes = direction(laid_out(select(own.relative, knots[2].relative, has_younger)) - here) * f32(has_younger);
    let along = direction(came + goes);

    let style = load_style(own.source_row);
    let look = appearance(own, style);
    var cell = look.cell;
    if HAS_FLIPBOOK {
        // A piece shows one frame, that of its older end.
        cell = appearance(older, style).cell;
    }
    let middle = view.clip_from_relative * vec4f(place, 1.0);
    var width = max(look.size.x, least_size(middle));
    let side = f32((vertex >> 1u) & 1u);
    var outward = in_world(vec2f(-along.y, along.x)) * (0.5 - side);
    var clip = middle + vec4f(vec2f(-along.y, along.x) * (0.5 - side) * width * view.clip_per_unit, 0.0, 0.0);
    if HAS_PLANE_BAND {
        outward = direction(cross(own.turn * fetch_floats(style.source.layer_row + 10u).xyz, along)) * (0.5 - side);
        clip = middle + view.clip_from_relative * vec4f(outward * width, 0.0);
    }
    if HAS_SPAN_BAND {
        let tip = own.turn * fetch_floats(style.source.layer_row + 11u).xyz;
        let blade = tip - own.turn * fetch_floats(style.source.layer_row + 10u).xyz;
        width = look.size.x;
        outward = direction(blade) * (0.5 - side);
        clip = middle + view.clip_from_relative * vec4f(tip * own.scale - blade * side * width, 0.0);
    }
    var light = look.light * look.size.x / max(width, 1e-30);
    if IS_EXTENDED && look.is_lit {
        light *= vec4f(shine_rounded(2.0 * outward), 1.0);
    }
    let progress = select(saturate(own.since_due / f32(own.who.particle.life)), own.along, IS_BEAM);
    let uv = vec4f(select(0.5, progress, HAS_PICTURE || HAS_SURFACE), side, f32(look.texture_layer) + 0.5, UNCUT);
    let seconds = (f32(style.source.clock % SCROLL_TICKS) - view.behind) * TICK;
    return Corner(clip, uv, light, cell, vec4f(seconds, look.detail.yz, 0.005));
}
