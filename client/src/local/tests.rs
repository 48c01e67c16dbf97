use std::time::Duration;

use serde_json::{Value, json};
use sparkcast_effect::gallery;
use sparkcast_protocol::Seed;
use sparkcast_scene::LocalScene;

use crate::{Client, ClientEvent, Local, Tick, Timeline};

fn play(client: &mut Client, timeline: &mut Timeline, frames: u32) -> (Tick, Vec<ClientEvent>) {
    let (mut tick, mut events) = (Tick(0), Vec::new());
    for _ in 0..frames {
        client.pass(Duration::from_millis(25));
        tick = client.update(timeline, |event| events.push(event)).unwrap().tick;
    }
    (tick, events)
}

#[test]
fn a_local_scene_gives_a_servers_particles_on_its_callers_clock() {
    let (mut client, mut timeline) = (Client::local(Local::default()), Timeline::default());
    client.spawn("fireworks", json!({ "seed": 7, "tied": true }));
    let (tick, _) = play(&mut client, &mut timeline, 800);
    let mut alone = LocalScene::playing(gallery::get("fireworks").unwrap(), Seed(7)).unwrap();
    let expected = sparkcast_sim::tally(alone.seek(Tick(1200)), Tick(1200));
    assert!(expected.particles > 0);
    assert_eq!((tick, sparkcast_sim::tally(&timeline, tick)), (Tick(1200), expected));
    assert_eq!(client.update(&mut timeline, drop), Some(Tick(1200).into()));
}

#[test]
fn it_answers_commands_and_tells_of_deaths_as_a_server_does() {
    let shell = br#"{"layers": [{"emit": {"burst": 3}, "life": 0.5, "events": ["died"]}]}"#;
    let local = Local::default().with_effect("shell", shell).unwrap();
    let (mut client, mut timeline) = (Client::local(local), Timeline::default());
    for _ in 0..2 {
        client.spawn("shell", json!({ "id": "a", "position": [2, 1] }));
    }
    client.spawn("shel", Value::Null);
    client.stop("b");
    let (_, events) = play(&mut client, &mut timeline, 40);
    let told = events.iter().map(|event| match event {
        ClientEvent::Answered(_, answer) => {
            format!("{} {}", answer.status, answer.problem.as_ref().map_or("", |it| &it.pointer))
        }
        ClientEvent::Particle(it) => format!("{} {:?}", it.tick, it.position),
        other => format!("{other:?}"),
    });
    let death = "30 [2.0, 1.0, 0.0]";
    let expected = ["Connected", "201 ", "200 ", "422 /effect", "404 ", death, death, death];
    assert_eq!(told.collect::<Vec<_>>(), expected);
}
