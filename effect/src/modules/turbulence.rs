//! `turbulence`: curl noise, as a sum of waves. `curl_noise` in the crate `sim` says how they are read.

use std::f64::consts::TAU;

use sparkcast_protocol::{Layer, Row, UpdateKind};

use super::update::Update;
use super::{Context, Draft, Fields, NO_VECTOR};
use crate::numbers::{Point, TICK_RATE, plane_across, plus, times};
use crate::scales::{Scales, rows};

const WAVES: usize = Layer::MAX_UPDATE_TABLE / 2;
/// The mean square of the parabolas that stand in for a sine.
const MEAN_SQUARE: f64 = 8.0 / 15.0;
/// The field never passes this many times its root mean square.
const PEAK: f64 = 4.8;
const CYCLE: f64 = (1u64 << 32) as f64;

/// Numbers from 0 to 1 that never fall into step, a series for each `stream`.
fn scatter(wave: usize, stream: usize) -> f64 {
    ((wave + 1) as f64 * libm::sqrt([2.0, 3.0, 7.0, 11.0, 19.0][stream])).fract()
}

/// As a share of twice the swirls' size. The shortest is about a third of the longest.
fn wavelength(wave: usize) -> f64 {
    libm::exp2(0.5 - 1.6 * wave as f64 / (WAVES - 1) as f64)
}

/// The way that a wave travels, and the way that it pushes.
fn directions(wave: usize, is_flat: bool) -> [Point; 2] {
    let (sine, cosine) = libm::sincos(wave as f64 * TAU * 0.190_983);
    if is_flat {
        return [[cosine, sine, 0.0], [-sine, cosine, 0.0]];
    }
    let z = 2.0 * scatter(wave, 0) - 1.0;
    let travel = plus(times([cosine, sine, 0.0], libm::sqrt(1.0 - z * z)), [0.0, 0.0, z]);
    let ([first, second], (sine, cosine)) =
        (plane_across(travel), libm::sincos(scatter(wave, 1) * TAU));
    [travel, plus(times(first, cosine), times(second, sine))]
}

/// The waves, for a longest wavelength of about `span` units of position.
fn waves(span: f64, drift: f64, is_flat: bool) -> Vec<Row> {
    // Small swirls are weaker, as in a real flow.
    let strength = |wave| libm::sqrt(wavelength(wave));
    let total = libm::sqrt((0..WAVES).map(wavelength).sum::<f64>() * MEAN_SQUARE);
    let row = |[x, y, z]: Point, last: f64| [x, y, z, last].map(|it| it.round() as i64 as i32);
    let two_rows = |wave: usize| {
        let [travel, push] = directions(wave, is_flat);
        let pace =
            drift * (0.5 + scatter(wave, 2)) * if scatter(wave, 4) < 0.5 { -1.0 } else { 1.0 };
        [
            row(times(travel, CYCLE / span / wavelength(wave)), pace / TICK_RATE * CYCLE),
            row(times(push, strength(wave) / total * 16_384.0), scatter(wave, 3) * CYCLE),
        ]
    };
    (0..WAVES).flat_map(two_rows).collect()
}

pub(super) fn turbulence(fields: &Fields, layer: &mut Context) -> Update {
    let push = fields.range("acceleration")?;
    let (size, drift, is_flat) =
        (fields.number("size")?, fields.number("drift")?, fields.flag("flat")?);
    layer.bounds.acceleration += push.high * PEAK;
    // With about 16 bits to a wave, both its length and its phase are fine enough.
    let span = move |scales: Scales| libm::ldexp(2.0 * size, scales.position_bits as i32);
    let shift = move |scales| (libm::frexp(span(scales)).1 - 16).clamp(0, 30);
    // The field has 28 fractional bits where a factor has 30.
    let draft = Draft::new(UpdateKind::Turbulence, move |scales| {
        [rows(NO_VECTOR, scales.acceleration(push).times(4.0)), vec![[shift(scales), 0, 0, 0]]]
            .concat()
    });
    Ok(draft
        .with_table(move |scales| waves(libm::ldexp(span(scales), -shift(scales)), drift, is_flat)))
}
