// Where a straight move first meets a plane, a ball or a box. The Rust twin says what their numbers
// mean, and why each step is so.

const SOLID_HOLLOW: i32 = 1;
const SOLID_COLLIDES: i32 = 2;
const SOLID_KILLS: i32 = 4;

// How far from a surface a particle stops, in the units of a `Ray`.
const SKIN: i32 = 4;

// A move as a solid sees it: from its centre, and `coarseness` bits coarser than the layer.
struct Ray {
    point: vec3i,
    stride: vec3i,
    pace: vec3i,
    coarseness: u32,
    velocity: vec3i,
    velocity_error: i32,
}

// Where a move meets a solid. The share of the move that comes first is over ONE for a miss.
struct Hit {
    share: i32,
    normal: vec3i,
    impact: i32,
    lift: i32,
    bowl: i32,
    coarseness: u32,
    bounce: i32,
    friction: i32,
    events: u32,
    // The velocity of the surface, and the highest speed that the particle can get from it.
    carry: vec3i,
    limit: i32,
    // The serial of the scene's solid, or 0.
    solid: u32,
}

fn no_hit() -> Hit {
    var hit: Hit;
    hit.share = ONE + 1;
    return hit;
}

fn earlier(a: Hit, b: Hit) -> Hit {
    let is_harder = b.impact > a.impact || (HAS_SCENE_SOLIDS && b.impact == a.impact && b.solid < a.solid);
    if b.share < a.share || (b.share == a.share && is_harder) {
        return b;
    }
    return a;
}

fn events_of(flags: i32) -> u32 {
    return select(0u, COLLIDED, (flags & SOLID_COLLIDES) != 0) | select(0u, KILLED, (flags & SOLID_KILLS) != 0);
}

// The most speed into a surface that rounding leaves a particle which slides along it.
fn rounding_error(velocity: vec3i) -> i32 {
    return 4 + i32(largest(velocity) >> 23u);
}

// A position as seen from a place, two bits coarser than the aim to leave room for its length.
fn seen_from(position: vec3i, aim: Aim) -> vec3i {
    return round_shift(position, aim.coarseness + 2u) - round_shift(aim.offset, 2u);
}

// The point of a plane that is nearest the origin. It fits a finer scale than a far one does.
fn foot_of(aim: Aim, normal: vec3i) -> Aim {
    let height = inner(normal, aim.offset);
    let spare = min(aim.coarseness, 30u - min(bit_length(u32(abs(height))), 30u));
    return Aim(scale(normal, height << spare), aim.coarseness - spare);
}

// Meets a plane that the move starts `gap` in front of.
fn facet(ray: Ray, normal: vec3i, gap: i32) -> Hit {
    let impact = -inner(normal, ray.velocity);
    let end = gap + inner(normal, select(ray.stride, ray.pace, gap < 0));
    let is_closing = impact > rounding_error(ray.velocity) + ray.velocity_error;
    var hit = no_hit();
    if end < clamp(gap, 0, SKIN >> 1u) || (gap >= 0 && is_closing && min(gap, end) <= SKIN) {
        let room = gap - SKIN;
        hit.share = select(0, portion(u32(room), u32(gap - end)), room > 0);
        hit.normal = normal;
        hit.impact = impact;
        hit.lift = select(0, min(-room, ONE >> ray.coarseness), room < -i32(is_closing)) << ray.coarseness;
    }
    return hit;
}

// The normal of a ball's tangent plane toward `at`, and in w how far the move starts in front of it.
fn tangent(ray: Ray, at: vec3i, radius: i32, side: i32) -> vec4i {
    let outward = select(fine_unit(at), vec3i(0, ONE, 0), all(at == vec3i(0)));
    return vec4i(outward, inner(outward, ray.point) - radius) * side;
}

// `side` is 1 for a solid ball, and -1 for a hollow one.
fn ball(ray: Ray, radius: i32, side: i32) -> Hit {
    if side > 0 && any(abs(ray.point) - abs(ray.stride) > vec3i(radius + SKIN)) {
        return no_hit();
    }
    var plane = tangent(ray, ray.point, radius, side);
    let is_touching = plane.w <= SKIN && (side > 0 || inner(plane.xyz, ray.velocity) < -rounding_error(ray.velocity));
    if plane.w >= 0 && !is_touching && any(ray.stride != vec3i(0)) {
        let heading = fine_unit(ray.stride);
        let closest = flatten(ray.point, heading);
        let miss = inner(fine_unit(closest), closest);
        let offside = portion(u32(miss), u32(radius));
        let half_chord = mul(radius, square_root(ONE - mul(offside, offside)));
        plane = tangent(ray, closest - scale(heading, half_chord * side), radius, side);
        if plane.w < 0 || (side > 0 && miss > radius + (SKIN >> 1u)) {
            return no_hit();
        }
    }
    var hit = facet(ray, plane.xyz, plane.w);
    hit.bowl = select(0, max(radius - SKIN, 0), side < 0);
    return hit;
}

// When a move crosses the plane of a face, or how far behind that it starts.
fn crossing(gap: i32, approach: i32) -> i32 {
    return select(portion(u32(gap), u32(max(approach, 0))), gap, gap < 0);
}

fn is_over_face(ray: Ray, size: vec3i, is_axis: vec3<bool>, share: i32) -> bool {
    let beyond = abs(ray.point + scale(ray.stride, clamp(share, 0, ONE))) - size;
    return all(select(beyond, vec3i(0), is_axis) <= vec3i(SKIN >> 1u));
}

// A move comes into a box by the face whose plane it crosses last.
fn block(ray: Ray, size: vec3i) -> Hit {
    let gaps = abs(ray.point) - size;
    let sides = select(vec3i(1), vec3i(-1), ray.point < vec3i(0));
    let approach = -sides * ray.stride;
    let times = vec3i(crossing(gaps.x, approach.x), crossing(gaps.y, approach.y), crossing(gaps.z, approach.z));
    let last = max(times.x, max(times.y, times.z));
    let is_axis = vec3i(0, 1, 2) == vec3i(select(select(1, 2, times.z > times.y), 0, times.x == last));
    let gap = select(vec3i(0), gaps, is_axis);
    let hit = facet(ray, select(vec3i(0), sides * ONE, is_axis), gap.x + gap.y + gap.z);
    if is_over_face(ray, size, is_axis, hit.share) || is_over_face(ray, size, is_axis, last) {
        return hit;
    }
    return no_hit();
}

// Of a hollow box's two walls across an axis, the one that the move ends nearer to.
fn wall(ray: Ray, size: i32, axis: vec3i) -> Hit {
    let normal = select(axis, -axis, ray.point + ray.stride >= vec3i(0));
    return facet(ray, normal, size + inner(normal, ray.point));
}

fn ray_of(state: State, moved: vec3i, aim: Aim) -> Ray {
    let point = seen_from(state.position, aim);
    return Ray(point, seen_from(state.position + moved, aim) - point, vec3i(0), aim.coarseness + 2u, state.velocity, 0);
}

// Where a move meets a module, if that is a solid or has a `kill_radius`.
fn meet(state: State, moved: vec3i, actor: Actor, moment: Moment) -> Hit {
    var hit = no_hit();
    if IS_FATED && HAS_HOMING && is_among(actor.kind, HOMING) && actor.shape.z > 0 {
        let ray = ray_of(state, moved, aim_of(actor, moment));
        hit = ball(ray, max(round_shift(actor.shape.xyz, ray.coarseness).z, SKIN), 1);
        hit.events = KILLED;
    }
    if HAS_SOLID && is_among(actor.kind, SOLID) {
        let shape = actor.shape;
        var ray = ray_of(state, moved, actor.aim);
        ray.pace = round_shift(state.velocity, min(moment.shift + ray.coarseness, 31u));
        let side = select(1, -1, (shape.w & SOLID_HOLLOW) != 0);
        let is_slanted = !is_among(actor.kind, BLOCK) && largest(shape.xyz) != u32(ONE);
        let margin = round_shift(actor.numbers.xyz, ray.coarseness).z + 2 * i32(is_slanted);
        let grown = max(round_shift(shape.xyz, ray.coarseness) + margin * side, vec3i(SKIN));
        let size = select(grown, vec3i(ONE), shape.xyz == vec3i(0x7fffffff));
        if HAS_PLANE && is_among(actor.kind, PLANE) {
            hit = facet(ray, shape.xyz * side, inner(shape.xyz * side, ray.point) - margin);
        }
        if HAS_BALL && is_among(actor.kind, BALL) {
            hit = ball(ray, size.x, side);
        }
        if HAS_BLOCK && is_among(actor.kind, BLOCK) {
            if side > 0 {
                hit = block(ray, size);
            } else {
                hit = earlier(hit, wall(ray, size.x, vec3i(ONE, 0, 0)));
                hit = earlier(hit, wall(ray, size.y, vec3i(0, ONE, 0)));
                hit = earlier(hit, wall(ray, size.z, vec3i(0, 0, ONE)));
            }
        }
        hit.coarseness = ray.coarseness;
        hit.bounce = actor.numbers.x;
        hit.friction = actor.numbers.y;
        hit.events = events_of(shape.w);
    }
    return hit;
}
