//! Players on a link that is slow, stalls and is cut.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;
use sparkcast_harness::Player;
use sparkcast_protocol::Tick;

use crate::support::{ADMIN, Backend, Proxy, Running, Server, eventually, tally, viewer};

#[test]
fn eight_players_who_move_60_times_a_second_end_with_the_servers_checksum() {
    let server = Server::with(&["--token", ADMIN]);
    let (admin, proxy) = (server.bearing(ADMIN), Proxy::slow(&server.address));
    // Its particles remember all of the flight, and follow every later move.
    let layer = json!({ "emit": { "rate": 20 }, "life": 30, "update": [{ "type": "attract", "to": "emitter", "acceleration": 2 }] });
    admin.expect(201, "PUT /v1/effects/trail", json!({ "layers": [layer] }));
    admin.expect(201, "PUT /v1/scenes/s", json!({ "public": true, "audit": 1 }));
    let join = |number| {
        let name = format!("p{number}");
        let url = format!("http://{}/view/s?token={}", proxy.address, admin.token("play", &name));
        Player::join(&url.parse().unwrap(), name, "trail")
    };
    let mut players: Vec<_> = (0..8).map(join).collect();
    let catch_up = |players: &mut [Player], is_done: &dyn Fn(&Player) -> bool| {
        eventually("the players catch up", || {
            players.iter_mut().for_each(Player::listen);
            players.iter().all(is_done).then_some(())
        });
    };
    catch_up(&mut players, &|it| it.accepted == 1);
    let end = admin.now() + 15 * 60;
    let watcher = viewer(&proxy.address, Backend::Lavapipe, end, &[]);
    std::thread::scope(|scope| {
        let weather = scope.spawn(|| {
            proxy.misbehave();
            // The last moves are made with no connection.
            proxy.cut();
            std::thread::sleep(std::time::Duration::from_millis(500));
        });
        Player::fly(&mut players, || !weather.is_finished());
    });
    proxy.mend();
    let expected = tally(&admin.checksum(end));
    catch_up(&mut players, &|it| {
        it.unanswered.is_empty() && it.client.settled() >= Some(Tick(end))
    });

    assert!(expected.0 > 2000 && proxy.connections() >= 24);
    for player in &players {
        let own = sparkcast_sim::tally(&player.timeline, Tick(end));
        assert_eq!((own.particles, own.checksum.to_string()), expected);
        assert_eq!(admin.get(&format!("emitters/{}", player.id))["position"], json!(player.place));
        assert!(
            player.refusals.is_empty() && player.accepted > 200,
            "{:?}, {}",
            player.refusals,
            player.accepted
        );
    }
    assert_eq!(tally(&watcher.json()), expected);
    assert!(admin.metric("audits_total") > 0.0 && admin.metric("desyncs_total") == 0.0);
}

#[test]
fn the_example_games_two_players_agree_on_the_score_without_a_gpu() {
    let server = Server::start();
    let shell = include_str!("../client/examples/shell.json");
    assert_eq!(server.raw("PUT /v1/effects/shell", shell).status(), 201);
    // `cargo test --workspace` builds it.
    let duel = Path::new(env!("CARGO_BIN_EXE_sparkcast")).with_file_name("examples/duel");
    let proxy = Proxy::slow(&server.address);
    let players = [("left", &server.address), ("right", &proxy.address)].map(|(side, address)| {
        let mut command = Command::new(&duel);
        command.args([&format!("http://{address}/view/s"), side, "--bot"]);
        Running::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
    });
    let [left, right] = players.map(Running::text);
    assert!(left == right && left.contains('5') && !left.contains("nobody"), "{left}{right}");
    eventually("nothing is left burning", || (server.scene()["emitters"] == 0).then_some(()));
}
