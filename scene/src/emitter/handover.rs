//! Works out what an emitter's populations did before a window that continues another.

use sparkcast_protocol::{EmitterHistory, Handover, Layer, Program, Stint, Timeline, Window};

/// One for each population whose past is not the unbroken run that a viewer would assume.
pub(super) fn handovers(
    timeline: &Timeline,
    history: &EmitterHistory,
    program: &Program,
    window: &Window,
) -> Vec<Handover> {
    let handover = |(index, layer): (usize, &Layer)| {
        let part = layer.emit.as_ref()?.part_of(window).filter(|part| part.elapsed > 0)?;
        let unbroken = Stint::before(&part, index, layer)?;
        let stints = stints(timeline, history, &layer.name, window).unwrap_or_default();
        // With too many it starts afresh, since an overlap shows less than a gap. But a slider makes one on
        // every tick, and overlaps would multiply the population.
        let is_step =
            history.replaced.last().is_some_and(|it| it.program == history.current.program);
        let stints = match stints.len() > Handover::MAX_STINTS {
            true => Vec::from_iter(is_step.then_some(unbroken)),
            false => stints,
        };
        (stints != [unbroken]).then_some(Handover { from: window.from, layer: index, stints })
    };
    program.layers.iter().enumerate().filter_map(handover).collect()
}

/// What the population of the layer with a name has done, unless none of its particles can be left.
fn stints(
    timeline: &Timeline,
    history: &EmitterHistory,
    name: &str,
    next: &Window,
) -> Option<Vec<Stint>> {
    let (edition, window) =
        history.editions().filter_map(|it| Some((it, it.windows.last()?))).last()?;
    let layers = &timeline.program(edition)?.0.layers;
    let (index, layer) = layers.iter().enumerate().find(|(_, layer)| layer.name == name)?;
    let part = layer.emit.as_ref()?.part_of(window)?;
    let unbroken = Stint::before(&part, index, layer)?;
    let mut stints =
        edition.handover(window.from, index).map_or(vec![unbroken], |it| it.stints.clone());
    let mut last =
        Stint { ticks: part.until - part.from, idle: next.from - part.until, ..unbroken };
    if let Some(same) = stints.pop_if(|it| *it == Stint { ticks: it.ticks, ..unbroken }) {
        last.ticks += same.ticks;
    }
    stints.push(last);
    let longest_left = |left: i64, it: &Stint| (left - it.ticks).max(it.longest()) - it.idle;
    let is_any_left = stints.iter().fold(0, longest_left) >= 0;
    is_any_left.then_some(stints)
}
