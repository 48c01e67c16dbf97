//! In virtual time: a scene is recorded through a break and a stall, and played back in any order.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use sparkcast_protocol::{Event, Stage, Tick, Timeline};
use sparkcast_sim::{Tally, tally};

use super::{Playback, Recorder, Recording, RecordingError};
use crate::{Client, Local, Replica};

const END: i64 = 4200;
/// Shorter than a snapshot's history, and longer.
const BREAKS: [std::ops::Range<i64>; 2] = [600..900, 3000..3900];
/// Events still come, but nothing is written.
const STALL: std::ops::Range<i64> = 1200..2700;
const RESTAGED: i64 = 1002;

struct Tee<'a>(&'a mut Timeline, Option<&'a mut Recorder>);

impl Replica for Tee<'_> {
    fn load(&mut self, timeline: Timeline) {
        *self.0 = timeline;
    }

    fn apply(&mut self, event: Event) -> Option<sparkcast_protocol::Rewrite> {
        self.1.as_mut().map(|recorder| recorder.apply(event.clone()));
        self.0.apply(event)
    }

    fn trim(&mut self, earliest: Tick) {
        self.0.trim(earliest);
    }

    fn timeline(&self) -> &Timeline {
        self.0
    }

    fn supply(&mut self, collider: sparkcast_protocol::Collider) {
        self.0.supply(collider);
    }
}

/// The file, and what a viewer that missed nothing had.
static SHOW: LazyLock<(Vec<u8>, BTreeMap<Tick, Tally>)> = LazyLock::new(|| {
    let layer = json!({ "emit": { "rate": 30, "burst": 2 }, "life": [0.5, 2], "init": [{ "type": "velocity_2d", "speed": 2 }] });
    let local =
        Local::default().with_effect("e", json!({ "layers": [layer] }).to_string().as_bytes());
    let (mut client, mut timeline) = (Client::local(local.unwrap()), Timeline::default());
    let (mut recorder, mut seen, mut is_joined) = (Recorder::default(), BTreeMap::new(), false);
    let (mut rng, file) = (fastrand::Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap());
    for tick in (0..=END).step_by(6) {
        let id = rng.u8(..6).to_string();
        match rng.u8(..8) {
            0 | 1 => client.spawn("e", json!({ "id": id, "seed": rng.u32(..) })),
            2 => client.stop(&id),
            3 => client.burst(&id, 5),
            _ => client.move_to(&id, [rng.f64(), rng.f64(), 0.0]),
        };
        is_joined &= !BREAKS.iter().any(|it| it.contains(&tick));
        let now = client
            .update(&mut Tee(&mut timeline, is_joined.then_some(&mut recorder)), drop)
            .unwrap()
            .tick;
        if tick == RESTAGED {
            let stage = Stage::default().with_bloom(1.0);
            Tee(&mut timeline, Some(&mut recorder)).apply(Event::Staged { stage });
        }
        if !is_joined && !BREAKS.iter().any(|it| it.contains(&tick)) {
            recorder.load(timeline.clone());
            is_joined = true;
        }
        if is_joined && !STALL.contains(&tick) {
            recorder.write(now, now, || Ok(Box::new(file.reopen()?) as Box<dyn Write>)).unwrap();
        }
        // No snapshot reaches back to the start of the long break.
        if !(BREAKS[1].start - 5..BREAKS[1].end - Timeline::HISTORY + 2).contains(&tick) {
            seen.insert(now, tally(&timeline, now));
        }
        client.pass(Duration::from_millis(100));
    }
    recorder.finish().unwrap();
    (std::fs::read(file.path()).unwrap(), seen)
});

#[test]
fn any_tick_in_any_order_is_what_the_live_viewer_had() {
    let (recording, mut rng) = (Recording::read(&SHOW.0[..]).unwrap(), fastrand::Rng::with_seed(2));
    assert_eq!(
        (recording.first_tick(), recording.last_tick(), recording.is_cut_off()),
        (Tick(0), Tick(END), false)
    );
    assert!(
        recording.keyframes.len() > 5
            && SHOW.1.values().filter(|it| it.particles > 0).count() > 600
    );
    let mut shuffled: Vec<_> = SHOW.1.iter().collect();
    rng.shuffle(&mut shuffled);
    let (mut playback, mut timeline) = (Playback::default(), Timeline::default());
    for (&tick, expected) in SHOW.1.iter().chain(SHOW.1.iter().rev()).chain(shuffled) {
        playback.seek(&recording, &mut timeline, tick);
        assert_eq!(tally(&timeline, tick), *expected, "at {tick}");
        assert_eq!(timeline.stage().bloom > 0.0, tick.0 >= RESTAGED, "at {tick}");
    }
}

#[test]
fn a_file_that_is_cut_anywhere_plays_up_to_there() {
    let mut reached = Tick::DAWN;
    for length in
        (0..400).chain((400..SHOW.0.len()).step_by(SHOW.0.len() / 30)).chain([SHOW.0.len() - 1])
    {
        match Recording::read(&SHOW.0[..length]) {
            Ok(recording) => {
                let last = recording.last_tick();
                assert!(recording.is_cut_off() && last >= reached);
                assert_eq!(tally(&recording.timeline_at(last), last), SHOW.1[&last]);
                reached = last;
            }
            Err(RecordingError::Empty | RecordingError::NotARecording) => {
                assert_eq!(reached, Tick::DAWN)
            }
            Err(error) => panic!("{error} at {length}"),
        }
    }
    assert_eq!(reached, Tick(END));
}

#[test]
fn damage_and_later_versions_are_named() {
    let mut flipped = SHOW.0.clone();
    flipped[SHOW.0.len() / 2] ^= 0x10;
    let cases: [(&[u8], _); 4] = [
        (&flipped, "damaged"),
        (b"sparkcast recording 3\n", "version 3"),
        (b"sparkcast recording 1\r\n", "line ends"),
        (b"{}", "not a Sparkcast recording"),
    ];
    for (file, cause) in cases {
        let error = Recording::read(file).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
