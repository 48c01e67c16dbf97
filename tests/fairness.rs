//! One player cannot spoil a scene or a server for the others.

use serde_json::{Value, json};
use sparkcast_effect::gallery;

use crate::support::{ADMIN, Caller, Home, Nats, Server, png_file};

const NONE: Value = Value::Null;

fn start<const N: usize>(options: &[&str], players: [&str; N]) -> (Server, Caller, [Caller; N]) {
    let server = Server::with(&[&["--token", ADMIN], options].concat());
    let admin = server.bearing(ADMIN);
    let players = players.map(|name| server.bearing(&admin.token("play", name)));
    (server, admin, players)
}

/// How many of these are accepted before one is refused, and for which limit.
fn fill(player: &Caller, spawns: impl IntoIterator<Item = Value>) -> (usize, Value) {
    let answers = spawns.into_iter().map(|body| player.raw("POST emitters", body.to_string()));
    let (count, mut refusal) = answers.enumerate().find(|(_, it)| it.status() != 201).unwrap();
    assert_eq!(refusal.status(), 409);
    (
        count,
        serde_json::from_reader::<_, Value>(refusal.body_mut().as_reader()).unwrap()["limit"]
            .take(),
    )
}

#[test]
fn refused_spawns_stay_out_of_the_log() {
    for home in [Home::new(), Home::on(Nats::start(1))] {
        let server = home.server(&[]);
        server.expect(201, "PUT /v1/scenes/s", json!({ "budget": 100 }));
        let spawn = |count: u32| json!({ "scene": "s", "type": "spawn", "effect": "hit", "params": { "count": count } });
        let commands: Vec<_> = (200..700).chain([10]).map(spawn).collect();
        let answers =
            server.expect(200, "POST /v1/commands", json!({ "commands": commands }))["answers"]
                .take();
        let statuses: Vec<_> =
            answers.as_array().unwrap().iter().map(|it| it["status"].as_u64().unwrap()).collect();
        assert_eq!(statuses, [vec![409; 500], vec![201]].concat());
        server.socket("").expect(409, json!({ "type": "spawn", "effect": "fountain" }));
        assert_eq!(server.metric("commands_total"), 2.0);
    }
}

#[test]
fn a_full_quota_refuses_before_anything_is_compiled_unless_a_stop_comes_first() {
    let (_server, _, [ann]) = start(&["--limit", "player_emitters=1"], ["ann"]);
    ann.expect(201, "PUT emitters/a", json!({ "effect": "wand" }));
    ann.expect(409, "POST emitters", json!({ "effect": "hit", "params": { "count": "many" } }));
    let commands = json!([{ "scene": "s", "type": "stop", "id": "a" }, { "scene": "s", "type": "spawn", "effect": "hit" }]);
    assert_eq!(
        ann.expect(200, "POST /v1/commands", json!({ "commands": commands }))["answers"][1]["status"],
        201
    );
}

#[test]
fn a_players_scale_textures_and_variety_are_bounded() {
    let (_server, admin, [ann, bob, cat, dan]) = start(&[], ["ann", "bob", "cat", "dan"]);
    let huge = json!({ "effect": "campfire", "scale": 100, "intensity": 10 });
    assert_eq!(fill(&ann, [huge.clone()]), (0, json!("player_area")));
    admin.expect(201, "POST emitters", huge);
    ann.expect(201, "PUT emitters/a", json!({ "effect": "campfire", "scale": 100 }));
    assert_eq!(
        ann.expect(409, "PATCH emitters/a", json!({ "scale": 1000 }))["limit"],
        "player_area"
    );

    for number in 0..9 {
        admin.raw(&format!("PUT /v1/textures/t{number}"), png_file(2048, 2048 - number));
    }
    let hit =
        |number| json!({ "effect": "hit", "params": { "texture": format!("t{}", number / 2) } });
    assert_eq!(fill(&bob, (0..18).map(hit)), (16, json!("player_texture_pixels")));

    let all = || gallery::all().map(|(name, _)| json!({ "effect": name }));
    assert_eq!(fill(&cat, all()), (12, json!("player_effects")));
    cat.expect(200, "DELETE emitters?particles=clear", NONE);
    cat.expect(201, "POST emitters", json!({ "effect": "wand" }));
    assert_eq!(fill(&dan, std::iter::repeat(json!({ "effect": "hit", "scale": 40 }))).0, 100);
}

#[test]
fn a_token_can_name_the_effects_that_it_may_start() {
    let (server, admin, []) = start(&[], []);
    admin.expect(
        422,
        "POST /v1/tokens",
        json!({ "scenes": ["s"], "role": "admin", "effects": ["hit"] }),
    );
    let asked = json!({ "scenes": ["s"], "role": "play", "effects": ["wand", "hit"] });
    let token = admin.expect(201, "POST /v1/tokens", asked)["token"].as_str().unwrap().to_owned();
    let player = server.bearing(&token);
    player.expect(201, "POST emitters", json!({ "effect": "hit" }));
    assert_eq!(
        player.expect(403, "PUT emitters/a", json!({ "effect": "finale" }))["pointer"],
        "/effect"
    );
    server
        .socket(&format!("?token={token}"))
        .expect(403, json!({ "type": "spawn", "effect": "finale" }));
    assert_eq!(player.get("/v1/effects")["effects"].as_array().unwrap().len(), 2);
}

#[test]
fn an_id_that_a_player_took_goes_to_an_admin_or_to_the_player_that_it_names() {
    let (_server, admin, [ann, bob]) = start(&[], ["ann", "bob"]);
    let put = |caller: &Caller, status, id: &str| {
        caller.expect(status, &format!("PUT emitters/{id}"), json!({ "effect": "wand" }))
    };
    for (id, rightful, owner) in [("flag", &admin, NONE), ("ann-wand", &ann, json!("ann"))] {
        put(&bob, 201, id);
        assert_eq!(put(rightful, 201, id)["owner"], owner);
        put(&bob, 403, id);
    }
    admin.expect(201, "PUT emitters/ann-gift", json!({ "effect": "wand", "owner": "bob" }));
    put(&bob, 201, "anna");
    ["ann-gift", "anna"].into_iter().for_each(|id| _ = put(&ann, 403, id));
}

#[test]
fn a_player_makes_few_scenes_and_pushes_out_nobody_elses_keys() {
    let (server, admin, [ann]) = start(&["--limit", "idempotency_keys=10"], ["ann"]);
    let minted = admin.expect(
        201,
        "POST /v1/tokens",
        json!({ "scenes": ["*"], "role": "play", "subject": "bob" }),
    );
    let (bob, hit) =
        (server.bearing(minted["token"].as_str().unwrap()), json!({ "effect": "hit" }));
    let keyed = |caller: &Caller, key: usize| {
        caller.header("idempotency-key", &key.to_string()).expect(201, "POST emitters", hit.clone())
    };
    let firsts = [keyed(&admin, 0), keyed(&ann, 0)];
    let bobs: Vec<_> = (0..30).map(|key| keyed(&bob, key)).collect();
    assert_eq!([keyed(&admin, 0), keyed(&ann, 0)], firsts);
    assert!(keyed(&bob, 29) == bobs[29] && keyed(&bob, 0) != bobs[0]);

    let enter = |status, scene| {
        bob.expect(status, &format!("POST /v1/scenes/m{scene}/emitters"), hit.clone())
    };
    (0..16).for_each(|scene| _ = enter(201, scene));
    assert_eq!(enter(409, 16)["limit"], "player_scenes");
    enter(201, 3);
    admin.expect(200, "PATCH /v1/scenes/m3", json!({}));
    enter(201, 16);
}

#[test]
fn visitors_can_only_steer_what_the_host_shares() {
    let (server, admin, [ann]) = start(&[], ["ann"]);
    admin.expect(201, "PUT emitters/swarm", json!({ "effect": "swarm" }));
    let lead = json!({ "target": [1, 2], "position": [3, 4], "rotation": 5, "glide": 0.1 });
    ann.expect(403, "PATCH emitters/swarm", lead.clone());
    assert_eq!(
        admin.expect(200, "PATCH emitters/swarm", json!({ "shared": true }))["shared"],
        true
    );
    let server = server.crash(&["--token", ADMIN]);
    let (admin, token) = (server.bearing(ADMIN), server.bearing(ADMIN).token("play", "ann"));
    let ann = server.bearing(&token);
    assert_eq!(
        ann.expect(200, "PATCH emitters/swarm", lead.clone())["target"],
        json!([1.0, 2.0, 0.0])
    );
    server
        .socket(&format!("?token={token}"))
        .expect(200, json!({ "type": "move", "id": "swarm", "target": [0, 1] }));
    for change in
        [json!({ "scale": 9 }), json!({ "shared": false }), json!({ "labels": { "a": "b" } })]
    {
        ann.expect(403, "PATCH emitters/swarm", change);
    }
    ann.expect(403, "DELETE emitters/swarm", NONE);
    admin.expect(200, "PATCH emitters/swarm", json!({ "shared": null }));
    ann.expect(403, "PATCH emitters/swarm", lead);
}
