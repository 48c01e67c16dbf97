//! What a viewer reads from a websocket or a recording, a message a line.

#![no_main]

use sparkcast_protocol::{ServerMessage, Timeline};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut timeline = Timeline::default();
    for message in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match message {
            ServerMessage::Snapshot(snapshot) => timeline = snapshot.timeline,
            ServerMessage::Frame { events } => {
                events.into_iter().for_each(|event| _ = timeline.apply(event))
            }
            ServerMessage::Clock { settled, .. } => timeline.trim(settled - Timeline::HISTORY),
            _ => {}
        }
    }
});
