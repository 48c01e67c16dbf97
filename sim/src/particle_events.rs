//! Finds where particles died and collided: where children would be born of them.

use std::ops::RangeInclusive;

use sparkcast_protocol::{EmitterSerial, Incident, Layer, ParticleEvent, Tick, Timeline};

use crate::groups::{Group, Scope, each_group};
use crate::life::{Candidate, newborns};
use crate::step::{Runner, run};
use crate::update::{COLLIDED, KILLED};

/// What the layers with `events` report on some ticks, in order of tick. Each particle is stepped
/// once however many ticks those are, on this thread alone.
pub fn particle_events(
    timeline: &Timeline,
    ticks: RangeInclusive<Tick>,
) -> Vec<(EmitterSerial, ParticleEvent)> {
    let (mut found, stage) = (Vec::new(), timeline.stage());
    let scope = Scope { first: *ticks.start() - 1, last: *ticks.end(), halvings: 0 };
    let reports = |layer: &Layer| !layer.events.is_empty();
    each_group(timeline, scope, reports, |group| {
        let Group { history, layer, source, veiled_until, .. } = group;
        let is_shown = |(it, _): &(Runner, Candidate)| {
            !history.is_cleared(it.tick) && veiled_until.is_none_or(|until| until <= it.tick)
        };
        for &incident in &layer.events {
            let batches = (0..group.batches(1)).map(|number| group.batch(number, 1));
            let befallen = batches.flat_map(|batch| befall(&group, batch, incident, &ticks));
            found.extend(befallen.filter(is_shown).map(|(runner, candidate)| {
                let position = stage.flip(source.place_of(&runner, layer).to_units());
                let names =
                    [history.id.clone(), layer.name.clone(), group.id_of(candidate).to_string()];
                (
                    history.serial,
                    ParticleEvent::new(incident, runner.tick, names, runner.who.key, position),
                )
            }));
        }
    });
    found.sort_by_key(|(_, event)| event.tick);
    found
}

/// The candidates to which it happens on one of the ticks, each as it is then.
fn befall(
    group: &Group,
    candidates: impl Iterator<Item = Candidate>,
    incident: Incident,
    ticks: &RangeInclusive<Tick>,
) -> Vec<(Runner, Candidate)> {
    let (first, last) = (*ticks.start(), *ticks.end());
    // Hashes alone tell when these die, so the rest need no steps.
    let is_foreseen = incident == Incident::Died && !group.source.is_fated;
    let is_wanted = |end| first <= end && (end <= last || !is_foreseen);
    let (mut runners, layer) = newborns(group.source, candidates, is_wanted, last);
    let end = |runner: &Runner| runner.who.born + i64::from(runner.who.life);
    runners.retain(|(runner, _)| runner.who.born <= last && end(runner) >= first);
    runners.iter_mut().for_each(|(runner, _)| runner.tick = end(runner).min(last));
    let awaited = if incident == Incident::Collided { KILLED | COLLIDED } else { KILLED };
    run(runners.iter_mut().map(|line| &mut line.0), group.source, layer, awaited);
    runners.retain(|(runner, _)| {
        runner.tick >= first
            && match incident {
                Incident::Collided => runner.events & COLLIDED != 0,
                Incident::Died => runner.events != 0 || runner.tick == end(runner),
                _ => false,
            }
    });
    runners
}
