// Planes, balls and boxes, which act after a particle has moved. The Rust twin says what their
// numbers mean.

const SOLID_HOLLOW: i32 = 1;
const SOLID_COLLIDES: i32 = 2;
const SOLID_KILLS: i32 = 4;

// A position as seen from a place, two bits coarser than the aim to leave room for its length.
fn seen_from(position: vec3i, aim: Aim) -> vec3i {
    return round_shift(position, aim.coarseness + 2u) - round_shift(aim.offset, 2u);
}

// The way out of a shape, and in w how far that is. Outside it the depth is negative.
fn contact(kind: Kind, shape: vec3i, point: vec3i, coarseness: u32) -> vec4i {
    let size = round_shift(shape, coarseness);
    var found = vec4i(0);
    if is_among(kind, PLANE) {
        found = vec4i(shape, -inner(shape, point));
    }
    if is_among(kind, BALL) {
        let normal = select(unit(point), vec3i(0, ONE, 0), all(point == vec3i(0)));
        found = vec4i(normal, size.x - inner(normal, point));
    }
    if is_among(kind, BLOCK) {
        let gaps = size - abs(point);
        let nearest = select(1u + u32(gaps.z < gaps.y), 0u, gaps.x <= min(gaps.y, gaps.z));
        let sides = select(vec3i(ONE), vec3i(-ONE), point < vec3i(0));
        let normal = select(vec3i(0), sides, vec3u(0u, 1u, 2u) == vec3u(nearest));
        found = vec4i(normal, min(gaps.x, min(gaps.y, gaps.z)));
    }
    return found;
}

// Friction takes from the sliding in proportion to the impact, whatever the tick's length.
fn rebound(velocity: vec3i, normal: vec3i, bounce: i32, friction: i32) -> vec3i {
    let impact = max(-inner(normal, velocity), 0);
    let across = velocity + scale(normal, impact);
    let returned = mul(impact, bounce);
    let grip = mul(impact, friction) + mul(returned, friction);
    return across - shorten(across, grip) + scale(normal, returned);
}

fn meet(state: State, kind: Kind, numbers: vec4i, shape: vec4i, center: Aim) -> Incident {
    let point = seen_from(state.position, center);
    let coarseness = center.coarseness + 2u;
    let is_hollow = (shape.w & SOLID_HOLLOW) != 0;
    let outward = contact(kind, shape.xyz, point, coarseness);
    let way_out = select(outward, -outward, is_hollow);
    let killed = select(0u, KILLED, (shape.w & SOLID_KILLS) != 0 && way_out.w > 0);
    if way_out.w <= 0 || (shape.w & SOLID_COLLIDES) == 0 {
        return Incident(state, killed);
    }
    var push = scale(way_out.xyz, way_out.w);
    if is_among(kind, BLOCK) && is_hollow {
        // In a corner it is through more than one wall.
        let size = round_shift(shape.xyz, coarseness);
        push = max(min(point, size), -size) - point;
    }
    let most = vec3i(ONE >> coarseness);
    let position = confine(state.position + (clamp(push, -most, most) << vec3u(coarseness)));
    let velocity = rebound(state.velocity, way_out.xyz, numbers.x, numbers.y);
    return Incident(State(position, velocity), COLLIDED | killed);
}
