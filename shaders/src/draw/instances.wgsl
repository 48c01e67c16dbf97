// Draws the meshes that the CPU has placed.

// The fourth numbers of the place and the axes are the texture's layer, whether it is lit, and its rim.
@vertex
fn instances_vertex(
    vertex: MeshVertex,
    @location(4) center: vec4f,
    @location(5) right: vec4f,
    @location(6) up: vec4f,
    @location(7) out: vec4f,
    @location(8) light: vec4f,
    @location(9) detail: vec4f,
) -> Corner {
    let axes = mat3x3f(right.xyz, up.xyz, out.xyz);
    return mesh_corner(vertex, Instance(center.xyz, axes, light, detail, u32(center.w), right.w != 0.0, up.w));
}
