//! What a server reads from a websocket, a message a line. A local scene reads commands with the same code.

#![no_main]

use std::time::Duration;

use sparkcast_client::{Client, Local, Timeline};
use sparkcast_protocol::ClientMessage;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut client, mut timeline) = (Client::local(Local::default()), Timeline::default());
    for line in text.lines() {
        if let Ok(ClientMessage::Command { command, .. }) = serde_json::from_str(line) {
            client.send(command);
            client.pass(Duration::from_millis(50));
            client.update(&mut timeline, drop);
        }
    }
});
