//! Finds where particles died and collided: where children would be born of them.

use std::ops::RangeInclusive;

use sparkcast_protocol::{
    Contact, EmitterSerial, Incident, Layer, ParticleEvent, PropSerial, TICKS_PER_SECOND, Tick,
    Timeline,
};

use super::{CpuSimulation, Stopped};
use crate::fixed::{ONE, Vector};
use crate::life::Source;
use crate::plan::Running;
use crate::step::Runner;
use crate::update::REPORTED;

/// Follows the layers that have `events`. A particle that is watched for its first collision stops
/// there, so each incident has a simulation of its own.
pub struct Reporter([(Incident, CpuSimulation); 2]);

impl Default for Reporter {
    fn default() -> Reporter {
        Reporter([Incident::Collided, Incident::Died].map(|it| (it, CpuSimulation::new(Some(it)))))
    }
}

impl Reporter {
    /// What they report on some ticks, in order of tick, as far back as the timeline reaches.
    ///
    /// If those follow the ticks of the last call, it goes on from there. So nothing up to then may
    /// have changed in the timeline.
    pub fn events(
        &mut self,
        timeline: &Timeline,
        ticks: RangeInclusive<Tick>,
    ) -> Vec<(EmitterSerial, ParticleEvent)> {
        let (before, last) = ((*ticks.start() - 1).max(timeline.earliest()), *ticks.end());
        let mut found = Vec::new();
        for (incident, simulation) in self.0.iter_mut().filter(|_| before < last) {
            if simulation.present() != before {
                simulation.reset();
            }
            simulation.pass(
                timeline,
                before..=last,
                &mut |Stopped { running, source, family, runners }| {
                    let Running { history, edition, .. } = running;
                    for runner in runners {
                        let (tick, layer) = (runner.tick, source.last_layer());
                        let is_shown = family.burst.is_some() || edition.first_shown(tick) == tick;
                        let is_meant = *incident == Incident::Died || runner.events & REPORTED != 0;
                        if tick > before && is_meant && is_shown && !history.is_cleared(tick) {
                            let position =
                                timeline.stage().flip(source.particle(runner).position.to_units());
                            let contact = (*incident == Incident::Collided)
                                .then(|| contact(timeline, (source, layer), runner));
                            let id = family.id_of(runner.candidate, history.epoch).to_string();
                            let names = [history.id.clone(), layer.name.clone(), id];
                            found.push((
                                history.serial,
                                ParticleEvent::new(
                                    *incident,
                                    tick,
                                    names,
                                    runner.who.key,
                                    (position, contact),
                                ),
                            ));
                        }
                    }
                },
            );
        }
        // However the ticks are cut into calls, the order is the same.
        found.sort_by(|(s, a), (t, b)| {
            (a.tick, s, a.incident, &a.id).cmp(&(b.tick, t, b.incident, &b.id))
        });
        found
    }
}

fn contact(timeline: &Timeline, (source, layer): (&Source, &Layer), runner: &Runner) -> Contact {
    let (frame, touch) = (source.frame_at_stop(runner), runner.touch);
    let in_units = |v: Vector, unit: f64| {
        timeline.stage().flip(frame.upright(v).map(|it| f64::from(it) * unit))
    };
    let speed = frame.pose.scale() * TICKS_PER_SECOND as f64 / (1u64 << layer.velocity_bits) as f64;
    let solid = timeline.level().prop(PropSerial(touch.solid.into())).map(|it| it.id.clone());
    let normal =
        in_units(touch.normal, 1.0 / f64::from(ONE)).map(|it| (it * 1e6).round() / 1e6 + 0.0);
    Contact::new(solid, normal, in_units(touch.velocity, speed))
}
