//! What the server has said of the spawns that may be predicted, for seeds of the client's choice.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sparkcast_protocol::{ClientMessage, Forecast, Program, Seed};

/// Beyond so many, the one that was used longest ago is dropped.
const KEPT: usize = 256;
/// One that is used at this age is asked for again, with other seeds. Its effect may have been edited.
const FRESH: Duration = Duration::from_secs(5);

struct Entry {
    spawn: Value,
    /// The request that is on its way, and its seeds.
    asked: Option<(u64, Vec<Seed>)>,
    is_wanted: bool,
    /// With its seeds, or why there is none.
    answer: Result<(Box<Forecast>, Vec<Seed>), String>,
    answered: Option<Instant>,
    uses: usize,
}

#[derive(Default)]
pub(crate) struct Forecasts {
    entries: VecDeque<Entry>,
    requests: u64,
}

impl Forecasts {
    /// Wants the two forecasts that a preloaded effect needs: as it is, and for one cycle.
    pub fn want_effect(&mut self, effect: &str) {
        self.want(&json!({ "effect": effect }));
        self.want(&json!({ "effect": effect, "schedule": { "cycles": 1 } }));
    }

    pub fn want(&mut self, spawn: &Value) {
        self.entry(spawn).is_wanted = true;
    }

    /// A forecast, the next of its seeds, and that seed's place.
    pub fn next_seed(&mut self, spawn: &Value) -> Result<(&Forecast, Seed, usize), &str> {
        let entry = self.entry(spawn);
        entry.is_wanted |=
            entry.asked.is_none() && entry.answered.is_none_or(|it| it.elapsed() > FRESH);
        entry.uses += 1;
        let (forecast, seeds) = entry.answer.as_ref().map_err(String::as_str)?;
        let place = entry.uses % seeds.len();
        Ok((forecast, seeds[place], place))
    }

    /// How many have never been answered.
    pub fn awaited(&self) -> usize {
        self.entries.iter().filter(|it| it.answered.is_none()).count()
    }

    /// The requests to send now.
    pub fn take_requests(&mut self) -> Vec<ClientMessage> {
        let wanted = self.entries.iter_mut().filter(|it| it.is_wanted);
        let ask = |entry: &mut Entry| {
            self.requests += 1;
            let seeds = Vec::from_iter((0..Forecast::MAX_SEEDS).map(|_| Seed(fastrand::u32(..))));
            (entry.asked, entry.is_wanted) = (Some((self.requests, seeds.clone())), false);
            ClientMessage::Forecast { request: self.requests, spawn: entry.spawn.clone(), seeds }
        };
        wanted.map(ask).collect()
    }

    /// For a new connection, since the requests of an earlier one will never be answered.
    pub fn ask_again(&mut self) {
        self.entries.iter_mut().for_each(|it| it.is_wanted |= it.asked.is_some());
    }

    /// Gives the program to get ready for, and a name for that, if the spawn has parameters.
    pub fn hear(
        &mut self,
        request: u64,
        answer: Result<Box<Forecast>, String>,
    ) -> Option<(String, Arc<Program>)> {
        let entry = self
            .entries
            .iter_mut()
            .find(|it| it.asked.as_ref().is_some_and(|it| it.0 == request))?;
        let (_, seeds) = entry.asked.take()?;
        let answer = answer.and_then(|it| {
            Some(it).filter(|it| it.windows.len() == seeds.len()).ok_or_else(String::new)
        });
        (entry.answer, entry.answered) = (answer.map(|it| (it, seeds)), Some(Instant::now()));
        let (forecast, _) =
            entry.answer.as_ref().ok().filter(|_| entry.spawn.get("params").is_some())?;
        Some((format!("{} with parameters", entry.spawn["effect"]), forecast.program.clone()))
    }

    fn entry(&mut self, command: &Value) -> &mut Entry {
        let part = |key| Some((key, command.get(key).filter(|it| !it.is_null())?.clone()));
        let spawn = Value::from_iter(["effect", "params", "schedule"].into_iter().filter_map(part));
        let found = self
            .entries
            .iter()
            .position(|it| it.spawn == spawn)
            .and_then(|it| self.entries.remove(it));
        self.entries.drain(..(self.entries.len() + 1).saturating_sub(KEPT));
        let answer =
            Err("it has not been preloaded with these \"params\" and this \"schedule\"".into());
        self.entries.push_back_mut(found.unwrap_or(Entry {
            spawn,
            asked: None,
            is_wanted: false,
            answer,
            answered: None,
            uses: 0,
        }))
    }
}
