//! A layer's `on_death`, `on_collision` and `on_path`.

use sparkcast_protocol::{Span, Trigger};

use crate::json::{Node, Object, Result, unknown};
use crate::numbers::{Range, ReadNumbers, TICK_RATE};

/// The most entries in each list.
const MAX_ENTRIES: usize = 8;
/// The limits of a path's births a second.
const PATH_RATES: std::ops::RangeInclusive<f64> = 0.01..=6000.0;

pub(crate) struct ChildDraft<'a> {
    pub node: Node<'a>,
    pub layer: usize,
    pub when: Trigger,
    pub count: Span,
    pub inherit_velocity: Range,
    pub inherit_color: bool,
    pub is_aligned: bool,
}

/// The children of a layer whose particles live at most `longest_life` ticks.
pub(crate) fn read<'a>(
    layer: &Object<'a>,
    names: &[String],
    longest_life: u32,
) -> Result<Vec<ChildDraft<'a>>> {
    let counted = |key, when| {
        layer.each(key, MAX_ENTRIES, |node| {
            let keys = ["layer", "count", "inherit_velocity", "inherit_color", "align"];
            let fields = node.object(&keys[..if when == Trigger::Collision { 5 } else { 4 }])?;
            let count = fields.optional("count", Node::count)?.unwrap_or(Span::exactly(1));
            ChildDraft::read(&fields, names, when, count)
        })
    };
    let along_path = layer.each("on_path", MAX_ENTRIES, |node| {
        let fields = node.object(&["layer", "rate", "inherit_velocity", "inherit_color"])?;
        let rate = fields.optional("rate", |rate| rate.number(PATH_RATES))?.unwrap_or(TICK_RATE);
        let interval = (TICK_RATE / rate * f64::from(1 << Trigger::INTERVAL_BITS)).round() as u32;
        let count = (longest_life << Trigger::INTERVAL_BITS).div_ceil(interval);
        ChildDraft::read(&fields, names, Trigger::Path { interval }, Span::exactly(count))
    });
    let lists = [
        counted("on_death", Trigger::Death)?,
        counted("on_collision", Trigger::Collision)?,
        along_path?,
    ];
    Ok(lists.into_iter().flatten().collect())
}

impl<'a> ChildDraft<'a> {
    fn read(
        fields: &Object<'a>,
        names: &[String],
        when: Trigger,
        count: Span,
    ) -> Result<ChildDraft<'a>> {
        let reference = fields.required("layer")?;
        let name = reference.text()?;
        let absent = || reference.error(unknown("layer", name, names.iter().map(String::as_str)));
        let share = fields.optional("inherit_velocity", |share| share.range(-1.0..=1.0))?;
        Ok(ChildDraft {
            node: fields.node().clone(),
            layer: names.iter().position(|known| known == name).ok_or_else(absent)?,
            when,
            count,
            inherit_velocity: share.unwrap_or_default(),
            inherit_color: fields.flag("inherit_color")?,
            is_aligned: fields.flag("align")?,
        })
    }
}
