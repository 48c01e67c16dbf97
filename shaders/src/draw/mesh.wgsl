// Places one corner of a particle's mesh, and lights it.

struct MeshVertex {
    @location(0) position: vec3f,
    // The fourth is 1 where the mesh's own picture applies.
    @location(1) normal: vec4f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

// What all the corners of one particle share.
struct Instance {
    relative: vec3f,
    // Each as long as its size that way.
    axes: mat3x3f,
    light: vec4f,
    detail: vec4f,
    texture_layer: u32,
    is_lit: bool,
    rim: f32,
}

fn mesh_corner(vertex: MeshVertex, instance: Instance) -> Corner {
    if IS_OPAQUE_PASS && instance.light.a < OPAQUE {
        return hidden();
    }
    let axes = instance.axes;
    let relative = instance.relative + axes * vertex.position;
    // These keep a normal at right angles however the sizes differ, even where one is 0.
    let across = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * vertex.normal.xyz;
    let normal = across * inverseSqrt(max(dot(across, across), 1e-36));
    let eyeward = normalize(mix(view.eye - relative, view.backward, view.flatness));
    let share = vertex.color.a * pow(max(1.0 - abs(dot(normal, eyeward)), 1e-4), instance.rim);
    let tint = to_linear(vertex.color.rgb) * select(vec3f(1.0), shine(normal), instance.is_lit);
    let uv = vec4f(vertex.uv, select(f32(instance.texture_layer) + 0.5, vertex.normal.w, HAS_OWN_PICTURE), UNCUT);
    let detail = instance.detail * vec4f(1.0, 1.0, share, 1.0);
    return Corner(view.clip_from_relative * vec4f(relative, 1.0), uv, instance.light * vec4f(tint, 1.0) * share, vec4f(0.0), detail);
}
