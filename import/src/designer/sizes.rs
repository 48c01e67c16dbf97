//! Sizes that the runtime draws and then holds to a floor.
//!
//! An effect's range is uniform, so the particles that land on the floor take a layer of their own.

use serde_json::Value;

use super::{Runtime, UNCHANGED, varied};
use crate::Result;
use crate::fields::Fields;
use crate::written::{Span, independent};

/// Fewer than this are not worth a layer.
const LEAST_SHARE: f64 = 0.01;

/// Each a share of the particles, and their size over the life. The first never touches the floor.
pub(super) fn read(fields: &mut Fields, runtime: Runtime) -> Result<Vec<(f64, Value)>> {
    let floor = if runtime == Runtime::Starling { 0.1 } else { 0.0 };
    let starts = parts(varied(fields, "startParticleSize")?, floor).into_iter();
    Ok(match fields.numbers(["finishParticleSize", "finishParticleSizeVariance"])? {
        [UNCHANGED, _] if runtime == Runtime::Cocos => {
            starts.map(|(share, size)| (share, size.into())).collect()
        }
        finish => {
            let finishes = parts(Span::around(finish), floor);
            let pairs = |(share, from): (f64, Span)| {
                finishes.iter().map(move |&(part, to)| (share * part, independent(from, to)))
            };
            starts.flat_map(pairs).collect()
        }
    })
}

/// The draws above the floor and those on it, each with its share.
fn parts(size: Span, floor: f64) -> Vec<(f64, Span)> {
    let held = size.within(floor, f64::MAX);
    let above = if size.width() > 0.0 { held.width() / size.width() } else { 0.0 };
    if above == 0.0 || above > 1.0 - LEAST_SHARE {
        vec![(1.0, held)]
    } else {
        vec![(above, held), (1.0 - above, Span::exactly(floor))]
    }
}
