//! The modules that set a particle's velocity from how far through its life it is.

use std::array;

use sparkcast_protocol::{InitKind, Module, Row, UpdateKind};

use super::update::Update;
use super::{Context, Draft, Fields, NO_VECTOR};
use crate::curve::{self, Ranges};
use crate::json::Result;
use crate::numbers::{Range, SIGNED, TICK_RATE};
use crate::scales::{angle, factor, rows};

/// The difference of two such angles fits 32 bits, with 24 to a turn.
const TURNS: std::ops::RangeInclusive<f64> = -21_600.0..=21_600.0;
const TURN: usize = 1;

/// The table has three rows at each end of each piece of the life: the least of `[speed, turn, x, y]`,
/// and what each of two draws can add to that.
pub(super) fn velocity_over_life(fields: &Fields, layer: &mut Context) -> Update {
    let curves =
        [("speed", SIGNED), ("turn", TURNS), ("x", SIGNED), ("y", SIGNED)].map(|(key, limits)| {
            fields.read(key, |node| match curve::ranges(node, limits)? {
                Ranges { keys, is_summed: false }
                    if keys.iter().any(|(_, [a, b, c, d])| a != b || c != d) =>
                {
                    Err(node.expected("numbers or ranges, and not ranges of ranges"))
                }
                curve => Ok(curve),
            })
        });
    let curves = curves.into_iter().collect::<Result<Vec<_>>>()?;
    let is_straight =
        |it: &Ranges| it.keys.len() <= 1 || it.keys.iter().map(|key| key.0).eq([0.0, 1.0]);
    let pieces = if curves.iter().all(is_straight) { 1 } else { Module::<UpdateKind>::MAX_PIECES };
    let terms = |curve: &Ranges, fraction| match (curve::at(&curve.keys, fraction), curve.is_summed)
    {
        ([a, b, c, d], true) => [a + c, b - a, d - c],
        ([low, .., high], false) => [low, high - low, 0.0],
    };
    let samples: Vec<[[f64; 3]; 4]> = (0..=pieces)
        .map(|end| array::from_fn(|channel| terms(&curves[channel], end as f64 / pieces as f64)))
        .collect();
    let most = |channel: usize| {
        let corners = samples
            .iter()
            .map(|it| it[channel])
            .flat_map(|[least, a, b]| [least, least + a, least + b, least + a + b]);
        corners.fold(0.0, |most: f64, it| most.max(it.abs()))
    };
    layer.bounds.speed_change += most(0) + most(2) + most(3);
    // A draw between these rows is 32 random bits, of which each of the two draws takes half.
    let draft = Draft::new(UpdateKind::VelocityOverLife, |_| vec![[0; 4], [-1; 4]]);
    Ok(draft.with_table(move |scales| {
        let encode = |channel, value| {
            if channel == TURN { angle(value) } else { scales.speed(value) }.rounded()[0]
        };
        let row = |sample: &[[f64; 3]; 4], term: usize| -> Row {
            array::from_fn(|channel| encode(channel, Range::exactly(sample[channel][term])))
        };
        samples.iter().flat_map(|sample| [0, 1, 2].map(|term| row(sample, term))).collect()
    }))
}

pub(super) fn radius_over_life(fields: &Fields, layer: &mut Context) -> Update {
    let (end, bounds) = (fields.range("to")?, &mut layer.bounds);
    // The shortest life is one tick.
    bounds.largest_speed = bounds.largest_speed.max(bounds.distance.max(end.high) * TICK_RATE);
    bounds.pushed += end.high;
    Ok(Draft::new(UpdateKind::RadiusOverLife, move |scales| rows(NO_VECTOR, scales.length(end))))
}

pub(super) fn assemble(fields: &Fields, layer: &mut Context) -> Update {
    let (radius, by) = (fields.range("from_radius")?, fields.range("by")?);
    let scatter =
        Draft::new(InitKind::Scatter, move |scales| rows(NO_VECTOR, scales.length(radius)));
    if layer.scatter.replace(scatter).is_some() {
        return Err(fields.given.node().error("a layer assembles once"));
    }
    // It may have to get there in one tick.
    layer.bounds.largest_speed = layer.bounds.largest_speed.max(radius.high * TICK_RATE);
    layer.bounds.pushed += radius.high;
    Ok(Draft::new(UpdateKind::Assemble, move |_| rows(NO_VECTOR, factor(by))))
}
