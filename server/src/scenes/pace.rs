//! Decides how far a scene's time may go, and which of its ticks are settled.

use sparkcast_protocol::Tick;
use sparkcast_scene::{Entry, Outcome, Refusal, Scene};

use super::services::Services;

/// A scene that runs ahead stays this many microseconds behind the clock, so that the first entries
/// after a short stall still fit. Windows are announced further ahead than this.
const CAUTION: i64 = 400_000;
/// After running ahead for so many microseconds, a scene will be loaded again whatever happens.
const ADRIFT: i64 = 30_000_000;

pub(super) enum Pace {
    /// With a log of its own, it follows the clock. While commands are on their way into the log it
    /// is `held` at their earliest stamp.
    Own {
        held: Option<i64>,
    },
    Shared(Certainty),
}

impl Pace {
    pub fn advance(&mut self, scene: &mut Scene, Services { clock, storage, .. }: &Services) {
        // The clock is read before its outages, so that they include any that this time lies in.
        let now = if let Pace::Own { held: Some(held) } = *self { held } else { clock.now() };
        scene.expect_outages(&clock.outages());
        match self {
            Pace::Own { .. } => scene.advance(now),
            Pace::Shared(certainty) => {
                let is_slow = storage.cluster().is_some_and(|it| it.is_slow());
                certainty.pass_time(scene, is_slow.then_some(now));
            }
        }
    }

    /// The last tick on which no entry can land any more.
    pub fn settled(&self, scene: &Scene) -> Tick {
        self.certainty().map_or_else(|| scene.settled(), Certainty::certain)
    }

    pub fn is_held(&self) -> bool {
        matches!(self, Pace::Own { held: Some(_) })
    }

    pub fn certainty(&self) -> Option<&Certainty> {
        if let Pace::Shared(certainty) = self { Some(certainty) } else { None }
    }
}

/// How far a node can be sure of a scene that other nodes write to as well.
///
/// The scene moves on only to a time before which no entry is missing. While NATS does not answer,
/// it runs ahead of that so that viewers keep their effects, but nothing more is called settled.
pub(super) struct Certainty {
    /// Every entry with an earlier stamp has been applied. Nothing, until the scene is loaded.
    proven: Option<i64>,
    /// The time that the scene has reached.
    reached: i64,
    /// The latest stamp that has been applied.
    stamp: i64,
    /// What was settled when it was last not ahead.
    certain: Tick,
}

impl Certainty {
    pub fn new() -> Certainty {
        Certainty { proven: None, reached: 0, stamp: 0, certain: Tick::DAWN }
    }

    /// For a scene that has been loaded as it was at a time.
    pub fn at(time: i64) -> Certainty {
        Certainty { proven: Some(time), reached: time, ..Certainty::new() }
    }

    pub fn is_loaded(&self) -> bool {
        self.proven.is_some()
    }

    pub fn is_adrift(&self) -> bool {
        self.proven.is_some_and(|proven| self.reached - proven > ADRIFT)
    }

    pub fn certain(&self) -> Tick {
        self.certain
    }

    /// How many more ticks would be settled if the log were read now.
    pub fn lag(&self, now: i64) -> i64 {
        (Tick::at_micros(now) - Tick::at_micros(self.proven.unwrap_or(0))).max(0)
    }

    pub fn prove(&mut self, time: i64) {
        self.proven = self.proven.max(Some(time));
    }

    /// With the present given, it runs ahead.
    pub fn pass_time(&mut self, scene: &mut Scene, present: Option<i64>) {
        let Some(proven) = self.proven else { return };
        scene.advance(proven);
        if self.reached <= proven {
            (self.reached, self.certain) = (proven, scene.settled());
        }
        if let Some(time) = present.map(|now| now - CAUTION).filter(|&it| it > self.reached) {
            self.reached = time;
            scene.advance(time);
        }
    }

    /// Whether an entry would find the scene as it does for a node that reads the log afresh. That
    /// is not so after running ahead of it, or under a new NATS leader whose clock is behind.
    pub fn fits(&self, stamp: i64) -> bool {
        self.reached <= stamp.max(self.stamp)
    }

    pub fn apply(&mut self, scene: &mut Scene, entry: Entry) -> Result<Outcome, Refusal> {
        (self.stamp, self.reached) = (self.stamp.max(entry.stamp), self.reached.max(entry.stamp));
        self.prove(entry.stamp);
        scene.apply(entry)
    }
}

#[cfg(test)]
mod tests {
    use sparkcast_scene::{Command, Settings};

    use super::*;

    const SECOND: i64 = 1_000_000;

    #[test]
    fn running_ahead_settles_nothing_and_an_entry_that_it_has_passed_does_not_fit() {
        let (mut certainty, mut scene) = (Certainty::at(SECOND), Scene::default());
        certainty.pass_time(&mut scene, None);
        let certain = certainty.certain();
        certainty.pass_time(&mut scene, Some(5 * SECOND));
        assert_eq!((certainty.certain(), scene.now()), (certain, Tick::at_micros(4_600_000)));
        assert!(!certainty.fits(2 * SECOND) && certainty.fits(5 * SECOND));
        certainty.prove(5 * SECOND);
        certainty.pass_time(&mut scene, None);
        assert_eq!(certainty.certain(), certain + 240);
    }

    #[test]
    fn a_stamp_that_goes_back_fits_only_straight_after_another_entry() {
        let (mut certainty, mut scene) = (Certainty::at(SECOND), Scene::default());
        let entry = Entry { stamp: 3 * SECOND, command: Command::Open(Settings::default()) };
        certainty.apply(&mut scene, entry).unwrap();
        assert!(certainty.fits(2 * SECOND));
        certainty.prove(4 * SECOND);
        certainty.pass_time(&mut scene, None);
        assert!(!certainty.fits(2 * SECOND));
    }
}
