//! Sparkcast's WGSL, a file for each job.
//!
//! `sim/` is the simulation: functions that take values and return values, and read tables only
//! through the `fetch` that a wrapper supplies. `sparkcast-sim` is its twin. `compute/` and
//! `draw/` are the wrappers, and `web/` has a browser's. WGSL has no imports, so a shader is a fixed
//! list of whole files, and `override` constants choose modules. `build.rs` declares those of the kinds.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

macro_rules! files {
    ($($path:literal),*) => {
        concat!($(include_str!(concat!($path, ".wgsl"))),*)
    };
}

/// The files that say who is in a slot and where, and then the given ones.
macro_rules! with_identity {
    ($($path:literal),*) => {
        files!(
            "sim/products", "sim/fixed", "sim/random", "sim/world", "sim/pose", "sim/table", "sim/identity",
            "sim/trace",
            $($path),*
        )
    };
}

/// Likewise, with the files that move a particle.
macro_rules! with_motion {
    ($($path:literal),*) => {
        concat!(
            include_str!(concat!(env!("OUT_DIR"), "/kinds.wgsl")),
            with_identity!(
                "sim/shapes", "sim/init", "sim/solids", "sim/update", "sim/actors", "sim/sweep",
                "sim/level", "sim/props", "sim/convex", "sim/ground",
                "sim/step", "sim/life",
                $($path),*
            )
        )
    };
}

macro_rules! with_slots {
    ($($path:literal),*) => {
        with_identity!("compute/fetch", $($path),*)
    };
}

/// A shader for a device that has integers of 64 bits. It gives the same bits, with far less code.
pub fn with_64_bits(source: &str) -> String {
    source.replace(files!("sim/products"), files!("sim/products_64"))
}

/// The compute kernel that moves particles from one tick to another.
pub const ADVANCE: &str =
    with_motion!("compute/fetch", "compute/slots", "compute/round", "compute/advance");

/// The compute kernel that writes new slots' records.
pub const ENROL: &str = files!("compute/fetch", "compute/slots", "compute/enrol");

/// The compute kernel with which a device tests itself.
pub const PROBE: &str =
    files!("sim/products", "sim/fixed", "sim/random", "sim/probe", "compute/probe");

/// The compute kernel behind the checksum.
pub const TALLY: &str =
    with_slots!("sim/checksum", "compute/slots", "compute/count", "compute/tally");

/// The files that say where a particle is drawn and how it looks.
macro_rules! with_looks {
    ($($path:literal),*) => {
        with_slots!(
            "draw/slots", "draw/view", "draw/anchor", "draw/path", "draw/observe", "draw/look", "draw/srgb",
            "draw/quad",
            $($path),*
        )
    };
}

/// Likewise, with the files that stand a particle up and shade it.
macro_rules! with_shading {
    ($($path:literal),*) => {
        concat!(
            include_str!(concat!(env!("OUT_DIR"), "/kinds.wgsl")),
            with_looks!(
                "sim/shapes", "sim/init", "draw/stance", "draw/surface", "draw/shade", "draw/lists",
                $($path),*
            )
        )
    };
}

/// Draws particles as textured quads.
pub const SPRITES: &str = with_shading!("draw/sprites");

/// Draws them as meshes.
pub const MESHES: &str = with_shading!("draw/mesh", "draw/meshes");

/// Draws quads from the CPU.
pub const QUADS: &str =
    files!("draw/view", "draw/srgb", "draw/surface", "draw/shade", "draw/quads");

/// Draws meshes that the CPU has placed.
pub const INSTANCES: &str =
    files!("draw/view", "draw/srgb", "draw/surface", "draw/shade", "draw/mesh", "draw/instances");

/// Copies a depth buffer that has one sample.
pub const COPY_DEPTH: &str = files!("draw/screen", "draw/copy_depth");

/// Likewise one that has several.
pub fn copy_multisampled_depth() -> String {
    COPY_DEPTH.replace("texture_2d", "texture_multisampled_2d")
}

/// The compute kernel that stands in for small additive quads.
pub const SPLAT: &str = with_looks!("draw/sums", "draw/splat");

/// Adds what that summed to the picture.
pub const RESOLVE: &str = files!("draw/sums", "draw/resolve");

/// Draws particles as bands.
pub const RIBBONS: &str = with_looks!("draw/surface", "draw/shade", "draw/ribbons");

/// The compute kernel that lists slots with their depths.
pub const DEPTHS: &str = with_slots!(
    "draw/slots",
    "draw/view",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/depths"
);

/// The compute kernel that sorts that list.
pub const MERGE: &str = files!("draw/merge");

/// Tone-maps the particles' light for the screen.
pub const PRESENT: &str = files!("draw/screen", "draw/srgb", "draw/develop", "draw/present");

/// Tone-maps it, and lays it over a game's picture.
pub const OVER: &str = files!("draw/screen", "draw/srgb", "draw/develop", "draw/over");

/// Converts between light and the values of the layers that blend in sRGB.
pub const DECODE: &str = files!("draw/screen", "draw/srgb", "draw/decode");

/// Blurs that light into a glow.
pub const BLOOM: &str = files!("draw/screen", "draw/bloom");

/// All of a browser's shaders. `sparkcast-web` gives their resources new bindings.
pub const WEB: &str = with_motion!(
    "sim/checksum",
    "sim/probe",
    "compute/round",
    "compute/count",
    "draw/view",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/look",
    "draw/srgb",
    "draw/quad",
    "draw/stance",
    "draw/surface",
    "draw/shade",
    "draw/sprites",
    "draw/ribbons",
    "draw/mesh",
    "draw/meshes",
    "draw/screen",
    "draw/bloom",
    "draw/develop",
    "draw/present",
    "draw/decode",
    "web/sheets",
    "web/tiles",
    "web/advance",
    "web/tally",
    "web/sort",
    "web/survey",
    "web/mipmap",
    "web/probe"
);

#[cfg(test)]
mod tests {
    use naga::back::pipeline_constants::process_overrides;
    use naga::back::{hlsl, msl, spv};
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    use naga::{BinaryOperator, Expression, MathFunction, ScalarKind};

    use super::*;

    fn validated(source: &str) -> (naga::Module, naga::valid::ModuleInfo) {
        let module = naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::default())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        (module, info)
    }

    /// Nothing is pruned, so this covers the code of every variant.
    #[test]
    fn every_shader_translates_for_metal_direct3d_and_vulkan() {
        for source in [
            ADVANCE,
            ENROL,
            PROBE,
            TALLY,
            SPRITES,
            SPLAT,
            RESOLVE,
            RIBBONS,
            DEPTHS,
            MERGE,
            PRESENT,
            OVER,
            DECODE,
            BLOOM,
            QUADS,
            MESHES,
            INSTANCES,
            COPY_DEPTH,
            &copy_multisampled_depth(),
            WEB,
        ] {
            let (module, info) = validated(source);
            assert!(!module.entry_points.is_empty());
            let (module, info) =
                process_overrides(&module, &info, None, &Default::default()).unwrap();
            let options = msl::Options { lang_version: (2, 2), ..Default::default() };
            let (_, written) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            written.entry_point_names.into_iter().for_each(|name| _ = name.unwrap());
            let (mut text, options, stage) =
                (String::new(), Default::default(), Default::default());
            let written =
                hlsl::Writer::new(&mut text, &options, &stage).write(&module, &info, None);
            written.unwrap().entry_point_names.into_iter().for_each(|name| _ = name.unwrap());
            spv::write_vec(&module, &info, &Default::default(), None).unwrap();
        }
    }

    /// These give the right bits on the software adapters, so no other test would see them.
    #[test]
    fn the_simulation_avoids_what_real_drivers_disagree_on() {
        for (module, info) in [ADVANCE, PROBE, TALLY].map(validated) {
            for (handle, function) in module.functions.iter() {
                for (id, expression) in function.expressions.iter() {
                    let kind = info[handle][id].ty.inner_with(&module.types).scalar_kind();
                    let is_unsafe = match expression {
                        Expression::Binary {
                            op: BinaryOperator::Modulo | BinaryOperator::Divide,
                            ..
                        } => kind != Some(ScalarKind::Uint),
                        Expression::Math { fun, .. } => matches!(
                            fun,
                            MathFunction::CountLeadingZeros | MathFunction::FirstLeadingBit
                        ),
                        _ => false,
                    };
                    let is_float = kind == Some(ScalarKind::Float);
                    assert!(!is_unsafe && !is_float, "{:?}: {expression:?}", function.name);
                }
            }
        }
    }
}
