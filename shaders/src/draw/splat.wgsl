// Adds small additive particles straight to their pixels, with integer atomics, and lists the others
// to be drawn as quads.
//
// A quad that is at most four pixels across samples only its texture's smallest level, of 4 × 4
// texels. The built-in shapes are symmetric, so three texels give all of that level, and a splat
// gives each pixel what the quad would have.

override THREADS_PER_PAGE: u32 = 64u;

const LEVEL_PIXELS: f32 = 4.0;
const MAX_PIXELS: i32 = 48;

struct Stretch {
    first_page: u32,
    page_count: u32,
}

struct Leftovers {
    // The arguments of an indirect draw.
    index_count: u32,
    instance_count: atomic<u32>,
    zeros: array<u32, 3>,
    @size(236) count: atomic<u32>,
    // The slots' numbers in drawing order.
    numbers: array<u32>,
}

@group(1) @binding(1) var smallest_level: texture_2d_array<f32>;
@group(1) @binding(2) var<storage, read_write> sums: array<atomic<u32>>;
@group(2) @binding(0) var<uniform> stretch: Stretch;
@group(2) @binding(1) var<storage, read_write> leftovers: Leftovers;

var<private> planes_used: u32;
var<private> edges: vec4f;

// The texels at the middle, an edge and a corner.
fn load_shape(texture_layer: u32) -> vec3f {
    return vec3f(
        textureLoad(smallest_level, vec2(1, 1), texture_layer, 5).r,
        textureLoad(smallest_level, vec2(1, 0), texture_layer, 5).r,
        textureLoad(smallest_level, vec2(0, 0), texture_layer, 5).r,
    );
}

// A quad in pixels.
struct Footprint {
    center: vec2f,
    sides: vec2f,
    // The direction of its first side.
    right: vec2f,
    // The pixels whose centres it may cover.
    first: vec2f,
    box: vec2i,
}

fn footprint(quad: Quad) -> Footprint {
    let pixels = vec2f(view.pixels);
    let clip = quad.middle.xy - quad.right * quad.tail / 2.0 * view.clip_per_unit;
    let center = (vec2f(clip.x, -clip.y) / quad.middle.w + 1.0) / 2.0 * pixels;
    let sides = vec2f(quad.size.x + quad.tail, quad.size.y) * view.pixels_per_unit / quad.middle.w;
    let right = vec2f(quad.right.x, -quad.right.y);
    let reach = (abs(right) * sides.x + abs(right.yx) * sides.y) / 2.0;
    let first = clamp(ceil(center - reach - 0.5), vec2f(0.0), pixels);
    return Footprint(center, sides, right, first, vec2i(clamp(ceil(center + reach - 0.5), first, pixels) - first));
}

// The filtered texture at a place that is counted in texels from the quad's middle.
fn coverage_at(texels: vec2f, shape: vec3f) -> f32 {
    let outward = saturate(abs(texels) - 0.5);
    let rows = mix(shape.xy, shape.yz, outward.x);
    return select(0.0, mix(rows.x, rows.y, outward.y), all(abs(texels) < vec2f(LEVEL_PIXELS / 2.0)));
}

// `dither`, from 0 to 1, keeps faint light from rounding away.
fn splat(print: Footprint, light: vec3f, shape: vec3f, dither: f32) {
    let across = print.right * LEVEL_PIXELS / print.sides.x;
    let down = vec2f(-print.right.y, print.right.x) * LEVEL_PIXELS / print.sides.y;
    let quanta = max(light, vec3f(0.0)) / QUANTUM;
    let plane_size = plane_words(view.pixels);
    edges = max(edges, vec4f(print.first + vec2f(print.box), vec2f(view.pixels) - print.first));
    var step = vec2i(0);
    var plane = 0u;
    var carried = vec3u(0u);
    // One loop for pixels and planes, so that a thread with a carry keeps no other waiting.
    while step.y < print.box.y {
        let pixel = print.first + vec2f(step);
        let offset = pixel + 0.5 - print.center;
        let own = quanta * coverage_at(vec2f(dot(offset, across), dot(offset, down)), shape) + dither;
        let amount = select(carried, vec3u(vec3i(own)), plane == 0u);
        var before = 0u;
        if any(amount != vec3u(0u)) {
            let word = first_word(vec2u(vec2i(pixel)), view.pixels) + plane * plane_size;
            before = atomicAdd(&sums[word], pack_digits(amount));
        }
        carried = carries(before, amount);
        planes_used = max(planes_used, plane + 1u);
        let is_done = all(carried == vec3u(0u));
        let next = select(vec2i(step.x + 1, step.y), vec2i(0, step.y + 1), step.x + 1 == print.box.x);
        plane = select(plane + 1u, 0u, is_done);
        step = select(step, next, is_done);
    }
}

fn raise(word: u32, least: u32) {
    if least > atomicLoad(&sums[word]) {
        atomicMax(&sums[word], least);
    }
}

fn leave_over(number: u32) {
    let place = atomicAdd(&leftovers.count, 1u);
    leftovers.numbers[place] = number;
    if place % PAGE_SLOTS == 0u {
        atomicAdd(&leftovers.instance_count, 1u);
    }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x / THREADS_PER_PAGE >= stretch.page_count {
        return;
    }
    if thread.x == 0u {
        leftovers.index_count = PAGE_SLOTS * 6u;
    }
    let page_number = stretch.first_page + thread.x / THREADS_PER_PAGE;
    let page = load_page(view.first_page_row + page_number);
    let style = load_style(page.source_row);
    let layer = load_layer(style.source.layer_row);
    let shape = load_shape(u32(style.rest.z) & 0xffffu);
    for (var slot = thread.x % THREADS_PER_PAGE; slot < page.used; slot += THREADS_PER_PAGE) {
        let seen = observe_in(page, style.source, layer, slot);
        if !seen.is_alive || seen.since_due < 0.0 {
            continue;
        }
        let quad = quad_of(seen, appearance(seen, style));
        let print = footprint(quad);
        let is_in_view = quad.middle.z >= 0.0 && quad.middle.z <= quad.middle.w && all(print.box > vec2i(0));
        let is_small = min(print.sides.x, print.sides.y) <= LEVEL_PIXELS * 1.001 && print.box.x * print.box.y <= MAX_PIXELS;
        if is_in_view && is_small && all(quad.light.rgb <= vec3f(MAX_LIGHT)) {
            splat(print, quad.light.rgb, shape, f32(seen.who.particle.key >> 24u) / 256.0);
        } else if is_in_view {
            leave_over(page_number * PAGE_SLOTS + slot);
        }
    }
    raise(0u, planes_used);
    raise(1u, u32(edges.x));
    raise(2u, u32(edges.y));
    raise(3u, u32(edges.z));
    raise(4u, u32(edges.w));
}
