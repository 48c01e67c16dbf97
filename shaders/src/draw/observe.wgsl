// Reads a slot straight from the simulation's buffers, as floats relative to the camera.

struct View {
    // From a position relative to `center` to clip space.
    clip_from_relative: mat4x4f,
    // Subtracted as integers, so that floats stay small anywhere in the world.
    center_whole: vec3i,
    // How far the picture is behind the table's present, from 0 to 1 tick.
    behind: f32,
    center_fraction: vec3i,
    // The row of the first page in drawing order.
    first_page_row: u32,
    // The direction out of the screen.
    backward: vec3f,
    // Pixels in one world unit, at w = 1.
    pixels_per_unit: f32,
    // Clip space in one world unit across and up the screen, at w = 1.
    clip_per_unit: vec2f,
    // The picture's size.
    pixels: vec2u,
    // What distances are measured from: the eye, or with no perspective the middle of the whole picture.
    eye: vec3f,
    // 1 with no perspective, where depth is no part of a distance.
    flatness: f32,
}

@group(1) @binding(0) var<uniform> view: View;

struct Sighting {
    // Whether it is alive at the table's present. The rest means nothing otherwise.
    is_alive: bool,
    who: Occupant,
    source_row: u32,
    // In ticks, at the picture's moment.
    since_due: f32,
    relative: vec3f,
    // In world units.
    path: Path,
    // Its frame's.
    scale: f32,
    turn: mat3x3f,
}

fn scale_of(pose: Pose) -> f32 {
    return f32(pose.mantissa) * exp2(f32(pose.exponent - 30));
}

fn observe_in(page: Page, source: Source, layer: Layer, slot: u32) -> Sighting {
    var seen: Sighting;
    if slot >= page.used {
        return seen;
    }
    let index = page.first_slot + slot;
    var who = occupant(page, source, slot, load_record(index));
    if IS_FATED {
        who = with_fate(who, source, load_fate(index));
    }
    if !is_alive(who.particle) {
        return seen;
    }
    var frame = frame_of(source, who);
    var size = select(1.0, scale_of(frame.pose), IS_POSED);
    if IS_LOCAL {
        let phase = min(u32(view.behind * 256.0), 255u);
        frame = Frame(birthplace(source.origin, 0, phase), birth_pose(source.poses, 0, phase));
        size = mix(size, scale_of(pose_at(source.poses, -1)), view.behind);
    }
    var turn = transpose(mat3x3f(vec3f(frame.pose.x), vec3f(frame.pose.y), vec3f(frame.pose.z))) * (1.0 / f32(ONE));

    let lived = f32(-who.particle.born) + f32(who.particle.phase) / 256.0;
    var path = path_of(index, layer, lived, view.behind);
    var offset = (to_units(load_vector(index, POSITION), layer.position_bits) - path.remainder) * size;
    if IS_LOCAL && IS_POSED {
        path = turned_path(path, turn);
        offset = turn * offset;
    }
    let center = Position(view.center_whole, view.center_fraction);
    var relative = in_units(difference(frame.origin, center)) + offset;
    if IS_ANCHORED {
        let anchor = anchorage(page.source_row, select(who.root.born, 0, IS_LOCAL), select(who.root.phase, 0u, IS_LOCAL), center);
        relative = anchor.relative + anchor.turn * (in_units(frame.origin) + offset) * anchor.scale;
        path = turned_path(path, anchor.turn);
        size *= anchor.scale;
        turn = anchor.turn * turn;
    }
    path.velocity *= size;
    return Sighting(true, who, page.source_row, lived - view.behind, relative, path, size, turn);
}

// `page_number` counts in drawing order.
fn observe(page_number: u32, slot: u32) -> Sighting {
    let page = load_page(view.first_page_row + page_number);
    let source = load_source(page.source_row);
    return observe_in(page, source, load_layer(source.layer_row), slot);
}
