//! Sparkcast's WGSL, a file for each job.
//!
//! `sim/` is the simulation: functions that take values and return values, and read tables only
//! through the `fetch` that a wrapper supplies. `sparkcast-sim` is its twin. `compute/` and
//! `draw/` are the wrappers, and `web/` has a browser's. WGSL has no imports, so a shader is a fixed
//! list of whole files, and `override` constants choose modules.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

macro_rules! files {
    ($($path:literal),*) => {
        concat!($(include_str!(concat!($path, ".wgsl"))),*)
    };
}

macro_rules! named_files {
    ($($path:literal),*) => {
        &[$(($path, files!($path))),*]
    };
}

/// Hands `$join` the files that say who is in a slot and where, and then the given ones.
macro_rules! with_identity {
    ($join:ident, $($path:literal),*) => {
        $join!(
            "sim/fixed", "sim/random", "sim/world", "sim/pose", "sim/table", "sim/identity",
            "sim/trace",
            $($path),*
        )
    };
}

/// Likewise, with the files that move a particle.
macro_rules! with_motion {
    ($join:ident, $($path:literal),*) => {
        with_identity!(
            $join,
            "sim/shapes", "sim/init", "sim/solids", "sim/update", "sim/actors", "sim/sweep",
            "sim/step", "sim/life",
            $($path),*
        )
    };
}

macro_rules! with_slots {
    ($($path:literal),*) => {
        with_identity!(files, "compute/fetch", $($path),*)
    };
}

/// The compute kernel that moves particles from one tick to another.
pub const ADVANCE: &str =
    with_motion!(files, "compute/fetch", "compute/slots", "compute/round", "compute/advance");

/// The compute kernel that writes new slots' records.
pub const ENROL: &str = files!("compute/fetch", "compute/slots", "compute/enrol");

/// The compute kernel behind the checksum.
pub const TALLY: &str =
    with_slots!("sim/checksum", "compute/slots", "compute/count", "compute/tally");

/// Draws particles as textured quads.
pub const SPRITES: &str = with_slots!(
    "draw/slots",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/look",
    "draw/srgb",
    "draw/quad",
    "draw/shade",
    "draw/lists",
    "draw/sprites"
);

/// The compute kernel that stands in for small additive quads.
pub const SPLAT: &str = with_slots!(
    "draw/slots",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/look",
    "draw/srgb",
    "draw/quad",
    "draw/sums",
    "draw/splat"
);

/// Adds what that summed to the picture.
pub const RESOLVE: &str = files!("draw/sums", "draw/resolve");

/// Draws particles as bands.
pub const RIBBONS: &str = with_slots!(
    "draw/slots",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/look",
    "draw/srgb",
    "draw/quad",
    "draw/shade",
    "draw/ribbons"
);

/// The compute kernel that lists slots with their depths.
pub const DEPTHS: &str =
    with_slots!("draw/slots", "draw/anchor", "draw/path", "draw/observe", "draw/depths");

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

/// The files that a browser's shaders are made of, by name. `sparkcast-web` joins and checks them.
pub const WEB: &[(&str, &str)] = with_motion!(
    named_files,
    "sim/checksum",
    "compute/round",
    "compute/count",
    "draw/anchor",
    "draw/path",
    "draw/observe",
    "draw/look",
    "draw/srgb",
    "draw/quad",
    "draw/shade",
    "draw/sprites",
    "draw/ribbons",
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
    "web/mipmap"
);

#[cfg(test)]
mod tests {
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

    #[test]
    fn every_shader_is_valid() {
        for source in [
            ADVANCE, ENROL, TALLY, SPRITES, SPLAT, RESOLVE, RIBBONS, DEPTHS, MERGE, PRESENT, OVER,
            DECODE, BLOOM,
        ] {
            assert!(!validated(source).0.entry_points.is_empty());
        }
    }

    /// These give the right bits on the software adapters, so no other test would see them.
    #[test]
    fn the_simulation_avoids_what_real_drivers_disagree_on() {
        for (module, info) in [ADVANCE, TALLY].map(validated) {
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
