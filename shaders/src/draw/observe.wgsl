// Reads a slot straight from the simulation's buffers, as floats relative to the camera.

// Whether it is a ribbon along the line to the target.
override IS_BEAM: bool = false;
// Whether its layer has four more rows, for what few looks have.
override IS_EXTENDED: bool = false;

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
    // How far along a beam it is, from 0 to 1.
    along: f32,
    slot: u32,
}

fn scale_of(pose: Pose) -> f32 {
    return f32(pose.mantissa) * exp2(f32(pose.exponent - 30));
}

// Leaves a beam's particle only what it strays sideways, and none of that at the beam's ends. `start` is where
// the beam begins, and `line` the way to the target.
fn pinned(offset: vec3f, start: vec3f, line: vec3f, along: f32) -> vec3f {
    let on_line = start * (1.0 - along);
    let stray = offset - on_line;
    let way = line - start;
    return on_line + (stray - way * (dot(stray, way) / max(dot(way, way), 1e-30))) * 4.0 * along * (1.0 - along);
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
    let tick = select(who.root.born, 0, IS_LOCAL);
    let phase = select(who.root.phase, min(u32(view.behind * 256.0), 255u), IS_LOCAL);
    if IS_LOCAL {
        frame = Frame(origin_of(source, who.root.key, 0, phase), birth_pose(source.poses, 0, phase));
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
    var since_due = lived - view.behind;
    var along = 0.0;
    if IS_BEAM {
        let line = difference(birthplace(source.goal, tick, phase), birthplace(source.origin, tick, phase));
        along = f32(way_along(who.root.key, source.window.places)) / 65536.0;
        let start = select(vec3f(0.0), bitcast<vec3f>(fetch(source.layer_row + 8u).xyz), IS_EXTENDED);
        offset = pinned(offset, turn * start * size, in_units(line), along);
        // It takes over from the last one with no dark frame between them.
        since_due = max(since_due, 0.0);
    }
    let center = Position(view.center_whole, view.center_fraction);
    var relative = in_units(difference(frame.origin, center)) + offset;
    if IS_ANCHORED {
        let anchor = anchorage(page.source_row, tick, select(phase, 0u, IS_LOCAL), center);
        relative = anchor.relative + anchor.turn * (in_units(frame.origin) + offset) * anchor.scale;
        path = turned_path(path, anchor.turn);
        size *= anchor.scale;
        turn = anchor.turn * turn;
    }
    path.velocity *= size;
    return Sighting(true, who, page.source_row, since_due, relative, path, size, turn, along, index);
}

// `page_number` counts in drawing order.
fn observe(page_number: u32, slot: u32) -> Sighting {
    let page = load_page(view.first_page_row + page_number);
    let source = load_source(page.source_row);
    return observe_in(page, source, load_layer(source.layer_row), slot);
}

// What the wrapper's `listing_at` gives: the slot that a quad or a mesh shows, by its number in drawing order.
struct Listing {
    is_listed: bool,
    number: u32,
}
