// The slots, as drawing reads them.

@group(0) @binding(1) var states: texture_storage_2d_array<r32sint, read>;
@group(0) @binding(2) var<storage, read> fates: array<u32>;
@group(0) @binding(3) var<storage, read> traces: array<u32>;
