// Finds the scene's solids near a move, and brings the move into the frame of each. The Rust twin says why each
// step is so.

// Half of a vector of a layer's, at the emitter's scale.
fn halved(v: vec3i, pose: Pose) -> vec3i {
    if IS_POSED {
        return scale(round_shift(v, 1u), pose.mantissa);
    }
    return round_shift(v, 1u);
}

// How far the solid's point at a place has glided in this tick, in its own axes.
fn drift_of(here: Position, point: vec3i, row: u32, bits: u32, site: Site) -> vec3i {
    var drift = vec3i(0);
    if !site.is_frozen && fetch(row).w != 0 {
        let aim = aim_at(here, load_position(row - SAMPLE_ROWS + 2u), bits);
        drift = select(drift, round_shift(unrotate(turn_of(row - SAMPLE_ROWS), aim.offset), 2u) - point, aim.coarseness == 0u);
    }
    return drift;
}

// `row` is that of the prop's sample.
fn meet_prop(state: State, moved: vec3i, times: vec2i, actor: Actor, prop: u32, row: u32, site: Site) -> Hit {
    let form = fetch(prop + 2u);
    let pose = site.frame.pose;
    let here = locate(site.frame, state.position, site.bits);
    let turn = turn_of(row);
    let layer_bits = i32(site.bits) - pose.exponent;
    let wanted = u32(max(min(layer_bits - 1, (form.y & 31) + 2), 2));
    let aim = aim_at(here, load_position(row + 2u), wanted);
    let bits = wanted - aim.coarseness;
    let coarseness = u32(clamp(layer_bits + 2 - i32(bits), 3, 29));
    let point = round_shift(unrotate(turn, aim.offset), 2u);

    let drift = drift_of(here, point, row, bits, site);
    let carry = capped(Aim(scale(rotate(turn, drift), pose.reciprocal), min(coarseness + site.shift, 31u)), actor.shape.x);
    let velocity = unrotate(turn, state.velocity - carry);
    let stride = round_shift(unrotate(turn, halved(moved, pose)), coarseness - 1u) - scale(drift, times.y - times.x);
    let pace = round_shift(halved(velocity, pose), min(site.shift + coarseness - 1u, 31u));
    let velocity_error = i32(any(drift != vec3i(0))) << min(coarseness + site.shift + 2u, 28u);
    var ray = Ray(point + scale(drift, ONE - times.x), stride, pace, coarseness, velocity, velocity_error);

    let shrink = u32(clamp(form.y + 2 - i32(bits), 0, 31));
    let radius = round_shift(halved(actor.numbers.zzz, pose), coarseness - 1u).x + round_shift(form.www, shrink).x;
    let first = fetch(prop + 3u).xyz;
    var hit: Hit;
    if form.x == FORM_PLANE {
        hit = facet(ray, first, inner(first, ray.point) - radius - 2);
    } else if form.x == FORM_BLOCKS {
        hit = blocks(ray, prop + 3u, form.z, shrink, radius);
    } else {
        ray.point -= round_shift(fetch(prop + 4u).xyz, shrink);
        hit = ground(ray, u32(fetch(prop + 1u).w), first, shrink, radius);
    }
    hit.normal = rotate(turn, hit.normal);
    hit.lift = mul(hit.lift, pose.reciprocal);
    hit.bounce = actor.numbers.x;
    hit.friction = actor.numbers.y;
    hit.events = events_of(actor.shape.w);
    hit.carry = carry;
    hit.limit = actor.shape.x;
    hit.solid = u32(fetch(prop).w);
    return hit;
}

// Where a move first meets the scene's solids. It is made between two times in its tick.
fn meet_level(state: State, moved: vec3i, times: vec2i, actors: Actors, site: Site) -> Hit {
    let pad = widest_of(actors) + 256;
    let end = state.position + moved;
    let low = coarse(locate(site.frame, confine(min(state.position, end) - pad), site.bits));
    let high = coarse(locate(site.frame, confine(max(state.position, end) + pad), site.bits));
    let tree = vec2u(fetch(site.row).xy);
    var hit = no_hit();
    var found = vec2u(tree.x, 0u);
    loop {
        found = next_leaf(found.x, tree.y, low, high);
        if found.y == 0u {
            break;
        }
        let row = sample_of(site, found.y, low, high);
        let actor = best_for(actors, fetch(found.y + 1u).z);
        if row != 0u && actor.gain != 0 {
            hit = earlier(hit, meet_prop(state, moved, times, actor, found.y, row, site));
        }
    }
    return hit;
}
