//! The scene's solids, forces and wind, as particles meet them.
//!
//! Both twins read the same rows, which [`LevelRows`] writes for some ticks. No result depends on how those are
//! laid out: a prop counts only if the box of its sample for that very tick is touched, and of two hits that are
//! alike the older prop's.

mod air;
mod convex;
mod ground;
mod props;
mod rows;

use sparkcast_protocol::{Form, Position, Row};

pub(crate) use self::air::stirred;
pub(crate) use self::props::meet_level;
pub use self::rows::LevelRows;
use self::rows::SAMPLE_ROWS;
use crate::fixed::{Vector, xyz};
use crate::pose::{Frame, Pose};
use crate::update::Actor;
use crate::world::position_from_rows;

/// Where and when a particle is in the level.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub level: &'a LevelRows,
    pub frame: &'a Frame,
    /// Of a position, and how many more a velocity has.
    pub bits: u32,
    pub shift: u32,
    /// Counted from the level's present.
    pub tick: i32,
    /// Whether that stands in for an earlier tick of a prewarm, in which nothing moves.
    pub is_frozen: bool,
}

/// A box's lowest and highest corners.
type Aabb = [Vector; 2];

fn coarse(place: Position) -> Vector {
    place.0.map(|axis| (axis >> (Position::FRACTION_BITS - Form::COARSE_BITS)) as i32)
}

fn row_of(rows: &[Row], index: i32) -> Row {
    rows.get(index as usize).copied().unwrap_or_default()
}

#[inline(always)]
fn touches([low, high]: Aabb, least: Row, most: Row) -> bool {
    (0..3).fold(true, |all, axis| all & (low[axis] <= most[axis]) & (least[axis] <= high[axis]))
}

/// The items of the nodes from one row up to another whose boxes touch a box.
#[inline(always)]
fn leaves(rows: &[Row], [mut at, end]: [i32; 2], aabb: Aabb) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        while at < end {
            let (least, most) = (row_of(rows, at), row_of(rows, at + 1));
            let is_touched = touches(aabb, least, most);
            at += if is_touched { 2 } else { least[3].clamp(2, 1 << 24) };
            if is_touched && most[3] != 0 {
                return Some(most[3]);
            }
        }
        None
    })
}

/// How well a module suits a prop: 2 if it names its group, 1 if it names none, and else 0.
fn suits(actor: &Actor, group: i32) -> u32 {
    let ([a, b, c], d) = (actor.aim.offset, actor.aim.coarseness as i32);
    if a == 0 { 1 } else { 2 * u32::from(group != 0 && [a, b, c, d].contains(&group)) }
}

impl Site<'_> {
    fn fetch(&self, row: i32) -> Row {
        row_of(&self.level.rows, row)
    }

    /// The first row of a prop's sample, if it is there and touches a box.
    fn sample_of(&self, prop: i32, aabb: Aabb) -> Option<i32> {
        let ([row, first, last, _], [from, until, ..]) = (self.fetch(prop), self.fetch(prop + 1));
        let sample = row - SAMPLE_ROWS * (last - self.tick.clamp(first, last));
        let is_there = from <= self.tick && self.tick < until;
        (is_there && touches(aabb, self.fetch(sample), self.fetch(sample + 1))).then_some(sample)
    }

    fn position(&self, row: i32) -> Position {
        position_from_rows(self.fetch(row), self.fetch(row + 1))
    }

    /// A sample's rotation.
    fn turn(&self, sample: i32) -> Pose {
        Pose { matrix: [4, 5, 6].map(|row| xyz(self.fetch(sample + row))), ..self.frame.pose }
    }
}
