//! The modules that read the scene's level: its solids, its forces and its wind.

use sparkcast_protocol::{Module, Row, UpdateKind, group_number};

use super::description::{Form, Key, key};
use super::update::Update;
use super::{Context, Draft, Fields, NO_AMOUNT, NO_VECTOR};
use crate::json::{Node, Result};
use crate::numbers::{Range, TICK_RATE};
use crate::scales::{Scales, factor, rows};

const SPEEDS: std::ops::RangeInclusive<f64> = 0.001..=1e6;
/// The least default of `max_speed`, in units a second, and how many times a layer's own speed it is otherwise.
const USUAL_SPEED: (f64, f64) = (100.0, 4.0);

pub(super) const GROUP: Key = key(
    "group",
    Form::Other("groups"),
    "The group that it chooses, or a list of up to 4. Without it, all.",
)
.optional();
pub(super) const MAX_SPEED: Key = key(
    "max_speed",
    Form::Number(SPEEDS),
    "The same as the layer's max_speed. The lowest that is given counts.",
)
.optional();

/// A layer's first use of the level.
pub(crate) struct LevelUse {
    pub pointer: String,
    max_speed: Option<f64>,
}

impl Context<'_> {
    fn use_level(&mut self, fields: &Fields) -> Result<()> {
        let pointer = fields.given.node().pointer().to_owned();
        self.level.get_or_insert(LevelUse { pointer, max_speed: None });
        fields.given.get("max_speed")?.map_or(Ok(()), |it| self.limit_speed(&it))
    }

    /// Takes a `max_speed`.
    pub fn limit_speed(&mut self, node: &Node) -> Result<()> {
        let rule = || {
            node.error("\"max_speed\" is for a layer that uses the scene's solids, forces or wind")
        };
        let (LevelUse { max_speed, .. }, speed) =
            (self.level.as_mut().ok_or_else(rule)?, node.number(SPEEDS)?);
        *max_speed = Some(max_speed.map_or(speed, |it| it.min(speed)));
        Ok(())
    }

    /// Fixes the highest speed that the level can give, once all the modules are read.
    pub fn settle_speed(&mut self, longest_life: u32) {
        if let Some(LevelUse { max_speed, .. }) = self.level {
            let usual =
                USUAL_SPEED.0.max(USUAL_SPEED.1 * self.bounds.over_life(longest_life).speed);
            self.bounds.level_speed = max_speed.unwrap_or(usual);
        }
    }
}

fn groups(fields: &Fields) -> Result<Row> {
    let names = match fields.given.get("group")? {
        Some(list) if list.value().is_array() => list.list(1..=4)?,
        other => Vec::from_iter(other),
    };
    let mut row = Row::default();
    for (number, name) in row.iter_mut().zip(names) {
        *number = group_number(name.name()?);
    }
    Ok(row)
}

/// The compiler puts the layer's highest speed at the start of the third row.
fn draft(
    kind: UpdateKind,
    numbers: impl Fn(Scales) -> Vec<Row> + 'static,
    flags: i32,
    groups: Row,
) -> Update {
    Ok(Draft::new(kind, move |scales| [numbers(scales), vec![[0, 0, 0, flags], groups]].concat()))
}

pub(super) fn wind(fields: &Fields, layer: &mut Context) -> Update {
    let rate = fields.range("per_second")?;
    layer.bounds.drag += rate.low;
    layer.use_level(fields)?;
    let drag = Module::drag([rate.low, rate.high].map(|rate| rate / TICK_RATE));
    draft(UpdateKind::Wind, move |_| drag.rows.clone(), 0, Row::default())
}

pub(super) fn forces(fields: &Fields, layer: &mut Context) -> Update {
    let share = factor(fields.range("share")?);
    layer.use_level(fields)?;
    draft(UpdateKind::Forces, move |_| rows(NO_VECTOR, share), 0, groups(fields)?)
}

/// `collide` or `kill`, with the scene.
pub(super) fn solids(
    fields: &Fields,
    layer: &mut Context,
    flags: i32,
    [bounce, friction, radius]: [Range; 3],
) -> Update {
    fields.choice("with", &[()])?;
    for key in ["shape", "position", "normal", "radius", "size", "inverted", "relative_to"] {
        if let Some(stray) = fields.given.get(key)? {
            return Err(stray.error(format!(
                "{key:?} is for a solid of the effect's own, and \"with\" chooses the scene's"
            )));
        }
    }
    layer.bounds.hold(2.0 * radius.high);
    layer.bounds.bounces |= layer.collides;
    layer.use_level(fields)?;
    let numbers = move |scales: Scales| {
        rows([factor(bounce), factor(friction), scales.length(radius)], NO_AMOUNT)
    };
    draft(UpdateKind::SceneSolids, numbers, flags, groups(fields)?)
}
