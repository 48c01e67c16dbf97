//! Restarts with the wall clock moved.

use serde_json::json;

use crate::support::{Home, Server, assert_fails, rendered, tally, wall_tick, with_clock_moved};

const HOUR: i64 = 3600;

fn start(home: &Home, seconds: i64, options: &[&str]) -> Server {
    home.start(with_clock_moved(&mut home.serve(options), seconds))
}

/// Starts the fireworks, and gives the folder of a server that has crashed.
fn crashed() -> (Home, i64) {
    let server = Server::start();
    server.expect(201, "PUT emitters/f", json!({ "effect": "fireworks", "seed": 4 }));
    (server.home.clone(), server.now())
}

#[track_caller]
fn assert_on_schedule(server: &Server) {
    let (start, tick) =
        (server.get("emitters/f")["start_tick"].as_i64().unwrap(), server.now() + 3);
    assert_eq!(tally(&server.checksum(tick)), rendered("fireworks", 4, tick - start));
}

#[test]
fn after_thirty_days_down_the_timers_are_where_they_would_have_been() {
    let (home, last) = crashed();
    let server = start(&home, 30 * 24 * HOUR, &[]);
    assert!(server.now() - last >= 30 * 24 * HOUR * 60);
    assert_on_schedule(&server);
}

#[test]
fn a_clock_set_back_an_hour_does_not_move_ticks_back() {
    let (home, mut last) = crashed();
    for _ in 0..2 {
        let server = start(&home, -HOUR, &[]);
        assert!((0..HOUR).contains(&(server.now() - last)));
        assert!(server.metric("clock_ahead_seconds") > 3500.0);
        assert_on_schedule(&server);
        last = server.now();
    }
}

#[test]
fn a_start_over_a_year_after_the_last_stops_and_ends_nothing() {
    let server = Server::start();
    server.expect(
        201,
        "PUT emitters/f",
        json!({ "effect": "wand", "schedule": { "lifetime": 3600 } }),
    );
    let home = server.stop();
    assert_fails(with_clock_moved(&mut home.serve(&[]), 370 * 24 * HOUR), 1, "--trust-clock");
    let server = home.server(&[]);
    assert!(
        server.get("emitters/f")["state"] == "awake" && server.metric("clock_ahead_seconds") < 2.0
    );
}

#[test]
fn reset_clock_is_the_way_out_after_a_boot_dated_2099() {
    let (home, _) = crashed();
    let in_2099 = 4_070_908_800 - wall_tick() / 60;
    start(&home, in_2099, &["--trust-clock"]).expect(
        201,
        "PUT /v1/scenes/future",
        json!({ "budget": 7 }),
    );
    let stuck = start(&home, 0, &[]);
    assert!(stuck.now() / 60 >= 4_070_908_800 && home.log().contains("--reset-clock"));
    drop(stuck);

    drop(start(&home, 0, &["--reset-clock"]));
    let server = start(&home, 0, &[]);
    let landed = server.expect(200, "PATCH emitters/f", json!({}))["tick"].as_i64().unwrap();
    assert!((landed - wall_tick()).abs() < 600);
    assert_eq!(server.get("/v1/scenes/future")["budget"], 7);
    assert_on_schedule(&server);
}

#[test]
fn a_clock_set_back_by_less_than_the_time_since_the_last_write_does_not_either() {
    let server = Server::start();
    let made = server.expect(201, "PUT /v1/scenes/s", json!({}))["tick"].as_i64().unwrap();
    server.checksum(made + 180);
    let (home, last) = (server.home.clone(), server.now());
    drop(server);
    assert!(start(&home, -2, &[]).now() >= last);
}
