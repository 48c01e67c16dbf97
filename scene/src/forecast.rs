//! Says ahead what a spawn would come to, so that no client needs a scheduler or a compiler.

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Forecast, Seed, TICKS_PER_SECOND, Tick, Window, Windows};

use crate::scheduler::{Cycle, Scheduler};

const MAX_WINDOWS: usize = 16;
const MAX_SECONDS: i64 = 60;

/// Fails unless the effect is one-shot with each of the seeds.
pub fn forecast(compiled: &Compiled, seeds: &[Seed]) -> Result<Forecast, String> {
    let zero = Tick(-i64::from(compiled.schedule.prewarm));
    let window = |Cycle { wakes, sleeps, seed }| Window {
        from: zero + wakes,
        until: zero + sleeps,
        seed,
        elapsed: 0,
        unspent: 0,
    };
    let windows_of = |&seed: &Seed| {
        let scheduler = Scheduler::new(&compiled.schedule, seed);
        scheduler.expiry().filter(|&it| zero + it <= Tick(MAX_SECONDS * TICKS_PER_SECOND))?;
        let windows = Vec::from_iter(scheduler.cycles_from(0).take(MAX_WINDOWS + 1).map(window));
        (windows.len() <= MAX_WINDOWS).then_some(Windows(windows))
    };
    let windows = seeds.iter().take(Forecast::MAX_SEEDS).map(windows_of).collect::<Option<_>>();
    let rule = || {
        format!(
            "it does not expire within {MAX_SECONDS} s and {MAX_WINDOWS} windows; give it \"schedule\": {{\"cycles\": 1}}"
        )
    };
    Ok(Forecast {
        hash: compiled.hash.clone(),
        program: compiled.template.with_steps(&[]),
        tuning: compiled.tuning.clone(),
        windows: windows.ok_or_else(rule)?,
    })
}
