//! A viewer whose buffer is damaged, against a real server. Only this crate can reach the buffer.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sparkcast_client::http::AGENT;
use sparkcast_server::{Options, Server};

use crate::{BackEnds, ClientEvent, Follower, Gpu, SceneUrl, Viewer};

fn serve() -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let server = runtime.block_on(Server::bind(Options::default())).unwrap();
    let url = server.url().to_owned();
    std::thread::spawn(move || runtime.block_on(server.run(std::future::pending())));
    url
}

/// Shows frames until an audit has a result.
fn next_verdict(follower: &mut Follower, viewer: &mut Viewer) -> ClientEvent {
    let (started, mut verdict) = (Instant::now(), None);
    loop {
        let moment = follower.update(viewer, |event| {
            // A slow frame may bring several, and the server tells only of the first failure.
            let has_failed = matches!(verdict, Some(ClientEvent::Desync { .. }));
            if !has_failed && matches!(event, ClientEvent::InSync(_) | ClientEvent::Desync { .. }) {
                verdict = Some(event);
            }
        });
        moment.inspect(|&moment| viewer.advance(moment).unwrap());
        if let Some(verdict) = verdict {
            return verdict;
        }
        assert!(started.elapsed() < Duration::from_secs(200), "no audit had a result");
        viewer.gpu.finish().unwrap();
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A scene whose viewers are audited often, and its server's address.
fn audited_scene() -> (String, SceneUrl) {
    let root = serve();
    let url: SceneUrl = format!("{root}/view/s").parse().unwrap();
    // They outlive the test, so only a new join can put them right.
    let init = json!([{ "type": "radial_velocity", "speed": 0.1 }]);
    let effect = json!({ "layers": [{ "emit": { "burst": 3000 }, "life": 600, "init": init }] });
    AGENT.put(url.api("")).send_json(json!({ "audit": 1 })).unwrap();
    AGENT.post(url.api("/emitters")).send_json(json!({ "effect": effect, "seed": 1 })).unwrap();
    (root, url)
}

#[test]
fn a_viewer_that_stays_wrong_stops_asking_for_snapshots_and_says_so() {
    let (root, url) = audited_scene();
    let (mut follower, mut viewer) =
        (Follower::connect(&url), Viewer::new(&Gpu::headless().unwrap()).using(BackEnds::Gpu));
    let (mut failures, started) = (0, Instant::now());
    let listed = loop {
        let moment = follower.update(&mut viewer, |it| {
            failures += u32::from(matches!(it, ClientEvent::Desync { .. }))
        });
        moment.inspect(|&moment| viewer.advance(moment).unwrap());
        viewer.simulation.buffers.corrupt(&viewer.gpu);
        let list: Value =
            AGENT.get(url.api("/viewers")).call().unwrap().body_mut().read_json().unwrap();
        if failures >= 4 && list["viewers"][0]["device_problem"].is_string() {
            break list["viewers"][0].clone();
        }
        assert!(started.elapsed() < Duration::from_secs(200), "{failures} failures: {list}");
        viewer.gpu.finish().unwrap();
        std::thread::sleep(Duration::from_millis(30));
    };
    assert!(
        listed["self_test_passed"] == true && listed.to_string().contains("keeps failing audits")
    );
    let metrics =
        AGENT.get(format!("{root}/metrics")).call().unwrap().body_mut().read_to_string().unwrap();
    // The server takes two that cross on the wire as one.
    assert!(
        [1, 2].iter().any(|it| metrics.contains(&format!("sparkcast_desyncs_total {it}\n"))),
        "{metrics}"
    );
}

#[test]
fn a_viewer_with_a_corrupted_buffer_notices_and_heals() {
    let (root, url) = audited_scene();
    let events = AGENT.get(url.api("/events?type=desync")).call().unwrap().into_body();
    let (mut follower, mut viewer) =
        (Follower::connect(&url), Viewer::new(&Gpu::headless().unwrap()).using(BackEnds::Gpu));
    assert!(matches!(next_verdict(&mut follower, &mut viewer), ClientEvent::InSync(_)));

    viewer.simulation.buffers.corrupt(&viewer.gpu);
    let mut verdicts = std::iter::repeat_with(|| next_verdict(&mut follower, &mut viewer));
    let failure = verdicts.by_ref().take(3).find(|it| !matches!(it, ClientEvent::InSync(_)));
    let Some(ClientEvent::Desync { tick, expected, found, .. }) = failure else {
        panic!("it did not notice")
    };
    assert!(expected.particles == found.particles && expected.checksum != found.checksum);
    assert!(verdicts.take(3).any(|it| matches!(it, ClientEvent::InSync(_))), "it did not heal");
    assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(&viewer.timeline, viewer.moment.tick));

    let mut lines = BufReader::new(events.into_reader()).lines().map(Result::unwrap);
    let told = lines.find(|line| line.starts_with("data: ")).unwrap();
    assert!(told.contains(&format!(r#""type":"desync","tick":{tick}"#)), "{told}");
    let metrics =
        AGENT.get(format!("{root}/metrics")).call().unwrap().body_mut().read_to_string().unwrap();
    assert!(
        metrics.contains("sparkcast_desyncs_total")
            && !metrics.contains("sparkcast_desyncs_total 0")
    );
}
