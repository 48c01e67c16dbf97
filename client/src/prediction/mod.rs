//! Shows a client's own spawns at once.
//!
//! Each gets an early copy in the replica, made from a forecast. The emitter that the server then makes has the
//! same seed, and so the same particles a little later. It is hidden, and the copy follows what is done to it.

mod forecasts;

use serde_json::Value;
use sparkcast_json::Node;
use sparkcast_protocol::{
    EmitterSerial, Event, Forecast, Key, Setup, Standing, Tick, Timeline, Tint, Windows,
};
use sparkcast_scene::requests::setup::setup;

pub(crate) use self::forecasts::Forecasts;
use crate::Replica;

/// Early copies take their serials from here on, above any that a server gives.
const FIRST_EARLY: u64 = 1 << 52;
/// The ticks over which the copy of a refused spawn fades.
const FADE: u32 = 9;

struct Prediction {
    request: u64,
    id: String,
    /// The newest of the server's serials when it was sent. The confirmed emitter will have a higher one.
    after: EmitterSerial,
    confirmed: Option<EmitterSerial>,
    early: EmitterSerial,
    /// Turned into `events` by the next update, which fixes its start.
    plan: Option<Box<Plan>>,
    /// Kept, so that they can be applied again after a snapshot.
    events: Vec<Event>,
    /// How many of `events` the replica has.
    applied: usize,
    is_refused: bool,
    /// When it is dropped, if the server has not confirmed it and its particles are gone.
    end: Tick,
}

struct Plan {
    forecast: Forecast,
    windows: Windows,
    setup: Setup,
    anchor: Option<String>,
    visible_within: Option<f32>,
}

#[derive(Default)]
pub(crate) struct Predictions {
    pub forecasts: Forecasts,
    predictions: Vec<Prediction>,
    /// The last of the server's serials that it has heard of.
    newest: u64,
}

impl Predictions {
    /// Gives a spawn its seed and an id, and has it shown from the next update on. Or says why it cannot.
    pub fn predict(&mut self, request: u64, command: &mut Value) -> Result<(), String> {
        if let Some(key) =
            ["seed", "start_in", "start_at"].into_iter().find(|it| !command[it].is_null())
        {
            return Err(format!("it has its own {key:?}"));
        }
        let setup = Node::root(command)
            .any_object()
            .and_then(|it| setup(&it))
            .map_err(|it| it.to_string())?;
        let (forecast, seed, place) = self.forecasts.next_seed(command)?;
        let id = command["id"]
            .as_str()
            .map_or_else(|| format!("shot-{:016x}", fastrand::u64(..)), str::to_owned);
        (command["seed"], command["id"]) = (seed.0.into(), id.clone().into());
        let plan = Plan {
            windows: forecast.windows[place].clone(),
            forecast: Forecast { windows: Vec::new(), ..forecast.clone() },
            setup,
            anchor: command["anchor"].as_str().map(str::to_owned),
            visible_within: command["visible_within"].as_f64().map(|it| it as f32),
        };
        self.predictions.push(Prediction {
            request,
            id,
            after: EmitterSerial(self.newest),
            confirmed: None,
            early: EmitterSerial(FIRST_EARLY + request),
            plan: Some(plan.into()),
            events: Vec::new(),
            applied: 0,
            is_refused: false,
            end: Tick::NEVER,
        });
        Ok(())
    }

    /// Notes one of the server's events, and repeats for an early copy what is done to its confirmed emitter.
    pub fn hear(&mut self, event: &mut Event) {
        match event {
            Event::Preloaded { effect, program: Some(_) } => self.forecasts.want_effect(effect),
            Event::Created { emitter, id, .. } => self.match_emitter(*emitter, id),
            // The copy has its own windows.
            Event::Windows { .. }
            | Event::Veiled { .. }
            | Event::Handover { .. }
            | Event::Edited { .. }
            | Event::Outlived { .. }
            | Event::Forgotten { .. } => {}
            event => {
                let emitter = event.emitter_mut().copied();
                if let Some(prediction) = self
                    .predictions
                    .iter_mut()
                    .find(|it| emitter.is_some() && it.confirmed == emitter)
                {
                    let copy = prediction.events.push_mut(event.clone());
                    copy.emitter_mut().into_iter().for_each(|it| *it = prediction.early);
                }
            }
        }
    }

    /// Notes a snapshot. That has no early copies, so the next update makes them again.
    pub fn start_over(&mut self, timeline: &Timeline) {
        timeline.preloaded_effects().for_each(|effect| self.forecasts.want_effect(effect));
        self.predictions.iter_mut().for_each(|prediction| prediction.applied = 0);
        self.newest = 0;
        timeline.emitters().for_each(|it| self.match_emitter(it.serial, &it.id));
    }

    fn match_emitter(&mut self, emitter: EmitterSerial, id: &str) {
        self.newest = self.newest.max(emitter.0);
        let is_taken = self.predictions.iter().any(|it| it.confirmed == Some(emitter));
        let is_own = |it: &&mut Prediction| {
            it.confirmed.is_none() && !it.is_refused && it.after < emitter && it.id == id
        };
        if let Some(prediction) = self.predictions.iter_mut().find(is_own).filter(|_| !is_taken) {
            prediction.confirmed = Some(emitter);
            prediction.events.push(Event::Recast { emitter, standing: Standing::Confirmed });
        }
    }

    pub fn refuse(&mut self, request: u64, shown: Tick) {
        if let Some(prediction) = self.predictions.iter_mut().find(|it| it.request == request) {
            let (emitter, key) =
                (prediction.early, Key { tick: shown + 1, glide: FADE, to: Tint([0; 4]) });
            prediction.events.extend([
                Event::Tinted { emitter, key },
                Event::Cleared { emitter, tick: key.tick + i64::from(FADE) },
            ]);
            prediction.is_refused = true;
        }
    }

    /// Brings a replica up to date, before it shows a tick.
    pub fn update(&mut self, replica: &mut impl Replica, shown: Tick) {
        self.predictions.retain_mut(|prediction| {
            if let Some(plan) = prediction.plan.take() {
                // A picture lies between two ticks, so the first births are on the earlier.
                prediction.events.splice(
                    ..0,
                    plan.events(
                        (prediction.early, prediction.id.clone()),
                        shown - 1,
                        replica.timeline().stage().y_down,
                    ),
                );
                prediction.end = shown + Timeline::HISTORY;
            }
            prediction.events[prediction.applied..]
                .iter()
                .for_each(|event| _ = replica.apply(event.clone()));
            prediction.applied = prediction.events.len();
            let timeline = replica.timeline();
            let is_needed = match prediction.confirmed {
                Some(confirmed) => timeline.emitter(confirmed).is_some(),
                None => {
                    shown < prediction.end
                        || timeline.emitter(prediction.early).is_some_and(|it| {
                            !prediction.is_refused && shown < timeline.last_death(&it.current)
                        })
                }
            };
            if !is_needed {
                replica.apply(Event::Forgotten { emitter: prediction.early, tick: Tick::DAWN });
            }
            is_needed
        });
    }
}

impl Plan {
    fn events(
        self,
        (emitter, id): (EmitterSerial, String),
        start: Tick,
        y_down: bool,
    ) -> [Event; 6] {
        let Plan {
            forecast: Forecast { hash, program, tuning, .. },
            mut windows,
            setup,
            anchor,
            visible_within,
        } = self;
        windows
            .0
            .iter_mut()
            .for_each(|it| (it.from, it.until) = (start + it.from.0, start + it.until.0));
        let (setup, audience) =
            (Box::new(if y_down { setup.flipped() } else { setup }), Default::default());
        [
            Event::Program { hash: hash.clone(), program },
            Event::Created {
                emitter,
                id,
                program: hash,
                epoch: start,
                anchor,
                audience,
                setup,
                tuning,
            },
            Event::Recast { emitter, standing: Standing::Early },
            Event::Faded { emitter, visible_within },
            Event::Veiled { emitter, until: start },
            Event::Windows { emitter, windows },
        ]
    }
}
