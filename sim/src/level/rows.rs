//! Writes a level as rows, for a stretch of ticks that are counted from the last.
//!
//! | | Rows |
//! |---|---|
//! | The head | Where the solids' [tree](Leaf) begins and ends, and the forces'. Then the wind's last sample, and the first tick and the last that have one |
//! | A prop | Its last sample, those two ticks, and its serial. Then `from`, `until`, its group, and where its collider begins among all of them. Then its [form](Form) |
//! | Its sample | The corners of its box on that tick, the first with whether it has glided there. Then its position, and three rows of its rotation |

use std::ops::RangeInclusive;

use sparkcast_protocol::{Collider, Form, Leaf, Level, Position, PropHistory, Row, Tick, Wind};

use super::{Aabb, coarse};
use crate::fixed::{Vector, inner, sine};
use crate::pose::matrix_of;
use crate::world::sampled_ticks;

pub(super) const SAMPLE_ROWS: i32 = 7;
/// The turns in a tick of the three waves that gusts are made of: once in 5.3, 2.1 and 0.83 seconds.
const GUST_WAVES: [u32; 3] = [13_506_187, 34_087_042, 86_244_323];

/// A level as the twins read it.
#[derive(Debug)]
pub struct LevelRows {
    /// Their references to each other count from the `base` that [`of`](Self::of) was given.
    pub rows: Vec<Row>,
    /// The ticks that it was written for.
    pub(crate) ticks: RangeInclusive<Tick>,
    /// Each with the row at which it begins, if they all stand one after another.
    pub(super) colliders: Vec<(i32, Collider)>,
}

/// How far the air goes on a tick.
fn wind_at(winds: &[Wind], tick: Tick) -> Position {
    let Some(wind) = winds[..winds.partition_point(|it| it.tick <= tick)].last() else {
        return Position::default();
    };
    let clock = (tick - wind.epoch) as u32;
    let [slow, middle, quick] = GUST_WAVES.map(|turn| sine(clock.wrapping_mul(turn)) >> 16);
    let gust = wind.gusts.wrapping_mul((2 * slow + middle + quick) >> 2) >> 14;
    Position(wind.velocity.0.map(|it| it.wrapping_add(it.wrapping_mul(gust.into()) >> 14)))
}

/// A prop on one tick.
#[derive(Clone, Copy, PartialEq)]
struct Placement {
    position: Position,
    matrix: [Vector; 3],
}

impl Placement {
    fn of(prop: &PropHistory, tick: Tick) -> Placement {
        Placement { position: prop.position.at(tick), matrix: matrix_of(prop.rotation.at(tick)) }
    }

    fn aabb(self, reach: Vector) -> Aabb {
        let middle = coarse(self.position);
        [-1, 1].map(|side: i32| {
            [0, 1, 2].map(|axis| {
                let turn = self.matrix[axis].map(i32::wrapping_abs);
                match (0..3).any(|own| reach[own] == Form::ENDLESS && turn[own] != 0) {
                    true => side * Form::ENDLESS,
                    false => middle[axis]
                        .wrapping_add(side.wrapping_mul(inner(turn, reach).wrapping_add(3))),
                }
            })
        })
    }
}

impl LevelRows {
    /// For particles that do not read it.
    pub(crate) const NONE: &LevelRows =
        &LevelRows { rows: Vec::new(), ticks: Tick::NEVER..=Tick::NEVER, colliders: Vec::new() };

    /// Right for all of `ticks` but the first. It is to stand after `base` other rows.
    pub fn of(level: &Level, ticks: RangeInclusive<Tick>, base: usize) -> LevelRows {
        let mut start = 0;
        let colliders = level.colliders().map(|it| {
            start += it.rows.len() as i32;
            (start - it.rows.len() as i32, it.clone())
        });
        let (colliders, base) = (colliders.collect(), base as i32);
        let mut written = LevelRows { rows: vec![Row::default(); 2], ticks, colliders };
        written.rows[1] = written.write_winds(level.winds(), base);
        let mut trees = [Vec::new(), Vec::new()];
        for prop in level.props() {
            trees[usize::from(prop.form.is_force())].extend(written.write_prop(prop, base));
        }
        for (index, mut leaves) in trees.into_iter().enumerate() {
            written.rows[0][2 * index] = written.end(base);
            Leaf::write_tree(&mut leaves, &mut written.rows);
            written.rows[0][2 * index + 1] = written.end(base);
        }
        written
    }

    fn end(&self, base: i32) -> i32 {
        base + self.rows.len() as i32
    }

    /// A tick as the rows count it.
    pub(crate) fn relative(&self, tick: Tick) -> i32 {
        (tick - *self.ticks.end()).clamp(-(1 << 29), 1) as i32
    }

    fn write_winds(&mut self, winds: &[Wind], base: i32) -> Row {
        let (first, last) = self.ticks.clone().into_inner();
        let is_steady = winds.last().is_none_or(|it| it.tick <= first && it.gusts == 0);
        let first = if is_steady { last } else { first };
        self.rows.extend((first.0..=last.0).flat_map(|tick| wind_at(winds, Tick(tick)).rows()));
        [self.end(base) - 2, self.relative(first), 0, 0]
    }

    /// Unless it is not there on any of the ticks.
    fn write_prop(&mut self, prop: &PropHistory, base: i32) -> Option<Leaf> {
        let PropHistory { serial, form, group, from, .. } = prop;
        let until = prop.until.unwrap_or(Tick::NEVER);
        let there = *self.ticks.start().max(from)..=(until - 1).min(*self.ticks.end());
        if there.is_empty() {
            return None;
        }
        let (first, last) = sampled_ticks(prop.motion(), there).into_inner();
        let (mut before, mut whole) = (None, Leaf::around([]));
        for tick in (first.0..=last.0).map(Tick) {
            let placement @ Placement { position, matrix } = Placement::of(prop, tick);
            let has_jumped = prop.position.jumps_at(tick) || prop.rotation.jumps_at(tick);
            let left = before.replace(placement).filter(|it| *it != placement && !has_jumped);
            let aabbs = left.into_iter().chain([placement]).map(|it| it.aabb(form.reach));
            let swept @ Leaf { low, high, .. } =
                Leaf::around(aabbs.map(|[low, high]| Leaf { low, high, item: 0 }));
            let row = |[x, y, z]: Vector, last: i32| [x, y, z, last];
            self.rows.extend([row(low, left.is_some().into()), row(high, 0)]);
            self.rows.extend(position.rows().into_iter().chain(matrix.map(|it| row(it, 0))));
            whole = Leaf::around([whole, swept]);
        }
        let source = form.source.as_ref().map(|it| &it.1);
        let collider =
            self.colliders.iter().find(|it| Some(&it.1.source) == source).map_or(0, |it| it.0);
        let item = self.end(base);
        self.rows.extend([
            [item - SAMPLE_ROWS, self.relative(first), self.relative(last), serial.0 as i32],
            [self.relative(*from), self.relative(until), *group, collider],
        ]);
        self.rows.extend(&form.rows);
        Some(Leaf { item, ..whole })
    }
}
