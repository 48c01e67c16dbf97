// Reads the table and the particles' state. Both are storage textures: software adapters read a
// buffer one lane and one number at a time, which costs more than all of a step's arithmetic.

const TABLE_WIDTH: u32 = 2048u;
const STATE_WIDTH: u32 = 2048u;
// The state has a layer for each number of these, since a texture that is both read and written can
// have only one channel.
const POSITION: u32 = 0u;
const VELOCITY: u32 = 3u;
const RECORD: u32 = 6u;

@group(0) @binding(0) var table: texture_storage_2d<rgba32sint, read>;

fn fetch(row: u32) -> vec4i {
    return textureLoad(table, vec2u(row % TABLE_WIDTH, row / TABLE_WIDTH));
}

fn texel_of(slot: u32) -> vec2u {
    return vec2u(slot % STATE_WIDTH, slot / STATE_WIDTH);
}

// The wrapper declares `states`, `fates` and `traces`.
fn load_vector(slot: u32, first_layer: u32) -> vec3i {
    return vec3i(
        textureLoad(states, texel_of(slot), first_layer).x,
        textureLoad(states, texel_of(slot), first_layer + 1u).x,
        textureLoad(states, texel_of(slot), first_layer + 2u).x,
    );
}

fn load_record(slot: u32) -> vec2u {
    let texel = texel_of(slot);
    return vec2u(vec2i(textureLoad(states, texel, RECORD).x, textureLoad(states, texel, RECORD + 1u).x));
}

fn load_fate(slot: u32) -> u32 {
    return fates[slot];
}

fn load_trace(slot: u32) -> u32 {
    return traces[slot];
}
