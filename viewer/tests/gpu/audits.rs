//! A viewer's sample for an audit is the twin's, whatever subset it shows.

use std::task::Poll;

use serde_json::json;
use sparkcast_client::{Replica, Sample};
use sparkcast_protocol::{Position, Seed, Tick, Timeline};
use sparkcast_scene::{Action, Command, LocalScene};
use sparkcast_sim::audit::tallies;
use sparkcast_viewer::Viewer;

use crate::{GPU, effect, on_gpu};

fn sample(viewer: &mut Viewer, tick: Tick) -> Poll<Option<Sample>> {
    // The GPU is done with the sample once it is done with a later tally.
    viewer.tally().unwrap();
    viewer.sample(tick)
}

/// The viewer strides over the tick. Gives the size of the sample.
#[track_caller]
pub fn assert_audit_agrees(
    viewer: &mut Viewer,
    timeline: &Timeline,
    tick: Tick,
    halvings: u32,
) -> u64 {
    viewer.advance(tick - 2).unwrap();
    viewer.expect_audit(tick, halvings);
    assert_eq!(sample(viewer, tick), Poll::Pending);
    viewer.advance(tick + 3).unwrap();
    let twin = tallies(timeline, tick)[halvings as usize];
    let expected = Sample { particles: twin.particles, checksum: twin.checksum.to_string() };
    assert_eq!(sample(viewer, tick), Poll::Ready(Some(expected)));
    twin.particles
}

#[test]
fn every_subset_holds_the_whole_sample() {
    let init = json!([{ "type": "radial_velocity", "speed": [1, 3] }]);
    let layers = json!([
        { "emit": { "rate": 20_000, "population": 20_000 }, "life": [0.5, 1], "init": init },
        { "emit": { "population": 300 }, "life": 0.3, "init": init, "on_death": [{ "layer": "3", "count": 3 }] },
        { "emit": { "burst": 2 }, "life": 0.5, "on_death": [{ "layer": "3", "count": 5000 }] },
        { "life": 1, "init": init },
    ]);
    let mut scene = LocalScene::playing(&effect(json!({ "layers": layers })), Seed(2)).unwrap();
    let burst = Action::Burst { count: 900, layer: Some("3".into()), position: None };
    scene.submit(Command::Change(LocalScene::first_id(), burst)).unwrap();
    let (timeline, mut viewer) = (scene.seek(Tick(50)).clone(), on_gpu(&GPU));
    viewer.load(timeline.clone());
    for thinning in [0, 3, 12, 40] {
        viewer.thin(thinning);
        let sizes =
            [0, 3].map(|halvings| assert_audit_agrees(&mut viewer, &timeline, Tick(50), halvings));
        assert!(
            (200..2000).contains(&sizes[0]) && (sizes[0] / 12..sizes[0] / 5).contains(&sizes[1]),
            "{sizes:?}"
        );
    }
}

#[test]
fn a_sample_that_a_late_event_or_a_catch_up_spoils_is_not_judged() {
    let effect = effect(json!({ "layers": [{ "emit": { "rate": 5000 }, "life": 1 }] }));
    let (mut scene, mut viewer) = (LocalScene::playing(&effect, Seed(2)).unwrap(), on_gpu(&GPU));
    viewer.load(scene.seek(Tick(99)).clone());
    scene.take_events();
    viewer.expect_audit(Tick(100), 0);
    [99, 101].into_iter().for_each(|tick| viewer.advance(Tick(tick)).unwrap());
    let late = Action::move_to(Position::from_units([1.0; 3]), 0);
    scene.submit(Command::Change(LocalScene::first_id(), late)).unwrap();
    scene.take_events().into_iter().for_each(|event| _ = viewer.apply(event));
    assert_eq!(sample(&mut viewer, Tick(100)), Poll::Ready(None));

    viewer.limit_catch_up(Some(1000));
    viewer.expect_audit(Tick(102), 0);
    viewer.advance(Tick(102)).unwrap();
    assert_eq!(sample(&mut viewer, Tick(102)), Poll::Ready(None));
}
