// The table and the slots in a browser. WebGL2 has no compute shaders and no storage, so all is in
// textures of integers that fragment shaders write, and WebGPU does the same.

const SHEET_WIDTH: u32 = 1024u;

@group(0) @binding(0) var table: texture_2d<i32>;
// Two slots' records in each texel.
@group(0) @binding(1) var records: texture_2d<i32>;
// A slot's position and its fate.
@group(0) @binding(2) var positions: texture_2d<i32>;
// Its velocity and its trace.
@group(0) @binding(3) var velocities: texture_2d<i32>;

const POSITION: u32 = 0u;
const VELOCITY: u32 = 1u;

fn in_rows(index: u32) -> vec2u {
    return vec2u(index % SHEET_WIDTH, index / SHEET_WIDTH);
}

// What a shader writes lies in tiles of 8 by 8, a page each, since GPUs shade squares of pixels together.
fn in_tiles(index: u32) -> vec2u {
    return in_rows(index / 64u * 8u) * vec2u(1u, 8u) + vec2u(index % 16u / 2u, index % 64u / 16u * 2u + index % 2u);
}

fn fetch(row: u32) -> vec4i {
    return textureLoad(table, in_rows(row), 0);
}

fn load_record(slot: u32) -> vec2u {
    let pair = vec4u(textureLoad(records, in_rows(slot / 2u), 0));
    return select(pair.xy, pair.zw, slot % 2u == 1u);
}

fn load_vector(slot: u32, which: u32) -> vec3i {
    if which == POSITION {
        return textureLoad(positions, in_tiles(slot), 0).xyz;
    }
    return textureLoad(velocities, in_tiles(slot), 0).xyz;
}

fn load_fate(slot: u32) -> u32 {
    return u32(textureLoad(positions, in_tiles(slot), 0).w);
}

fn load_trace(slot: u32) -> u32 {
    return u32(textureLoad(velocities, in_tiles(slot), 0).w);
}
