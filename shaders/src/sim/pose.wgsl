// An emitter's rotation and scale, and the frames that particles are simulated in.

// False where the emitter is upright, at its own size and at full intensity.
override IS_POSED: bool = false;
// Whether the particles move with the emitter.
override IS_LOCAL: bool = false;

struct Pose {
    // The rows of its rotation.
    x: vec3i,
    y: vec3i,
    z: vec3i,
    // Its scale is this, from 1 up to 2, times 2 to the `exponent`.
    mantissa: i32,
    reciprocal: i32,
    exponent: i32,
    // In 65,536ths.
    intensity: i32,
    jumped: bool,
}

// A pose for each tick from `first` to `last`. Outside them it rests.
struct Poses {
    row: u32,
    stride: u32,
    first: i32,
    last: i32,
}

// What a particle's position is relative to.
struct Frame {
    origin: Position,
    pose: Pose,
}

// A pose is three rows, which end in the mantissa, its reciprocal, and
// (exponent + 32 | jumped << 7 | intensity << 8).
fn pose_at(poses: Poses, tick: i32) -> Pose {
    if !IS_POSED {
        return Pose(vec3i(ONE, 0, 0), vec3i(0, ONE, 0), vec3i(0, 0, ONE), ONE, ONE, 0, 65536, false);
    }
    let row = earlier_row(poses.row, poses.stride, poses.last - clamp(tick, poses.first, poses.last));
    let x = fetch(row);
    let y = fetch(row + 1u);
    let z = fetch(row + 2u);
    return Pose(x.xyz, y.xyz, z.xyz, x.w, y.w, (z.w & 63) - 32, z.w >> 8u, (z.w & 128) != 0);
}

fn pose_rests_until(poses: Poses, tick: i32) -> i32 {
    let rests = !IS_POSED || tick >= poses.last || poses.first == poses.last;
    return select(max(tick, poses.first), NEVER, rests);
}

fn part_way(now: vec3i, before: vec3i, share: i32) -> vec3i {
    return now + ((before >> vec3u(8u)) - (now >> vec3u(8u))) * share;
}

// The pose at `tick`, with the rotation of `phase` 256ths of a tick before.
fn birth_pose(poses: Poses, tick: i32, phase: u32) -> Pose {
    var pose = pose_at(poses, tick);
    let before = pose_at(poses, tick - 1);
    let share = select(i32(phase), 0, pose.jumped);
    pose.x = part_way(pose.x, before.x, share);
    pose.y = part_way(pose.y, before.y, share);
    pose.z = part_way(pose.z, before.z, share);
    return pose;
}

fn rotate(pose: Pose, v: vec3i) -> vec3i {
    return vec3i(inner(pose.x, v), inner(pose.y, v), inner(pose.z, v));
}

fn unrotate(pose: Pose, v: vec3i) -> vec3i {
    return scale(pose.x, v.x) + scale(pose.y, v.y) + scale(pose.z, v.z);
}

// A direction that was written for an upright emitter, in a frame's axes.
fn orient(frame: Frame, v: vec3i) -> vec3i {
    if IS_POSED && !IS_LOCAL {
        return rotate(frame.pose, v);
    }
    return v;
}

// The world position of an offset with `layer_bits` fractional bits.
fn locate(frame: Frame, offset: vec3i, layer_bits: u32) -> Position {
    var scaled = offset;
    if IS_POSED && IS_LOCAL {
        scaled = rotate(frame.pose, scaled);
    }
    if IS_POSED {
        scaled = scale(scaled, frame.pose.mantissa);
    }
    let bits = i32(layer_bits) - frame.pose.exponent;
    let kept = clamp(bits, 1, 30);
    let fitted = round_shift(scaled, u32(max(bits - kept, 0))) << vec3u(u32(max(kept - bits, 0)));
    return displace(frame.origin, fitted, u32(kept));
}

// A place in the world as a frame's particles see it.
fn sight(frame: Frame, place: Position, layer_bits: u32) -> Aim {
    let bits = i32(layer_bits) - frame.pose.exponent;
    var aim = aim_at(place, frame.origin, u32(max(bits, 0)));
    if IS_POSED {
        aim.offset = scale(round_shift(aim.offset, u32(max(-bits, 0))), frame.pose.reciprocal);
    }
    if IS_LOCAL {
        // Turning can lengthen an axis, so it is halved first.
        aim = Aim(round_shift(aim.offset, 1u), aim.coarseness + 1u);
    }
    if IS_POSED && IS_LOCAL {
        aim.offset = unrotate(frame.pose, aim.offset);
    }
    return Aim(aim.offset, min(aim.coarseness, 29u));
}
