//! `sparkcast osc`.

mod mapping;

use std::collections::{BTreeMap, HashSet};
use std::net::{SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rosc::{OscMessage, OscPacket};
use serde_json::{Value, json};
use ureq::http::Method;

use self::mapping::{Action, Mapping};
use super::{Client, Remote, name};
use crate::output;

/// How soon the last values are sent again while the server is away.
const RETRY: Duration = Duration::from_millis(500);
/// A trigger that has waited this long has missed its moment.
const MAX_TRIGGER_DELAY: Duration = Duration::from_secs(3);
/// Messages wait here while a request is under way. Further ones are dropped, as UDP may do anyway.
const BACKLOG: usize = 65_536;
const MAX_PACKET_BYTES: usize = 65_536;
/// Well within a bulk request's limit.
const COMMANDS_AT_ONCE: usize = 500;
const MAX_WARNINGS: usize = 1000;

#[derive(clap::Args)]
pub struct Osc {
    #[arg(value_parser = name)]
    scene: String,
    /// Where it takes UDP packets. OSC has no passwords, so whoever can reach this plays the scene
    #[arg(long, default_value = "127.0.0.1:9000", value_name = "HOST:PORT")]
    listen: SocketAddr,
    /// A JSON file that says what a device's own addresses stand for
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    remote: Remote,
}

struct Bridge {
    client: Client,
    scene: String,
    /// The last value of each field that the server has yet to get, by its emitter and its path.
    moves: BTreeMap<(String, String), Value>,
    /// The warnings that have been given. A fader would repeat one many times a second.
    warned: HashSet<String>,
}

fn unpack(packet: OscPacket) -> Vec<OscMessage> {
    match packet {
        OscPacket::Message(message) => vec![message],
        OscPacket::Bundle(bundle) => bundle.content.into_iter().flat_map(unpack).collect(),
    }
}

impl Osc {
    pub fn run(self) -> Result<()> {
        let mapping = self.map.as_deref().map(Mapping::read).transpose()?.unwrap_or_default();
        let socket = UdpSocket::bind(self.listen)
            .with_context(|| format!("cannot listen on {}", self.listen))?;
        output::line(format_args!("listening on osc.udp://{}", socket.local_addr()?))?;
        let (sender, packets) = mpsc::sync_channel(BACKLOG);
        // A bundle may hold a bundle, thousands deep.
        std::thread::Builder::new().stack_size(64 << 20).spawn(move || {
            let mut buffer = vec![0; MAX_PACKET_BYTES];
            loop {
                if let Ok(length) = socket.recv(&mut buffer) {
                    let packet = rosc::decoder::decode_udp(&buffer[..length]).ok();
                    _ = sender.try_send(packet.map(|it| (unpack(it.1), Instant::now())));
                }
            }
        })?;
        let mut bridge = Bridge {
            client: self.remote.client(),
            scene: self.scene,
            moves: BTreeMap::new(),
            warned: HashSet::new(),
        };
        loop {
            let first = match packets.recv_timeout(RETRY) {
                Err(RecvTimeoutError::Disconnected) => bail!("the socket has failed"),
                first => first.ok(),
            };
            for packet in first.into_iter().chain(packets.try_iter().take(BACKLOG)) {
                match packet {
                    Some((messages, came)) => {
                        messages.into_iter().for_each(|it| bridge.hear(&mapping, it, came))
                    }
                    None => bridge.warn("a packet is not OSC".to_owned()),
                }
            }
            bridge.send_moves();
        }
    }
}

impl Bridge {
    fn hear(&mut self, mapping: &Mapping, message: OscMessage, came: Instant) {
        let done = mapping.action(&message).and_then(|action| match action {
            Action::Move(id, field, value) => {
                self.moves.insert((id, field), value);
                Ok(())
            }
            Action::Fire(trigger, query) => self.fire(&trigger, &query, came),
            Action::Nothing => Ok(()),
        });
        done.unwrap_or_else(|error| self.warn(format!("{:?}: {error:#}", message.addr)));
    }

    fn fire(&mut self, trigger: &str, query: &str, came: Instant) -> Result<()> {
        // What came before it is in place first.
        self.send_moves();
        let found = self.client.get(&format!("/v1/scenes/{}/triggers/{trigger}", self.scene))?;
        let hook = found["url"].as_str().context("the trigger has no address")?;
        ensure!(
            came.elapsed() < MAX_TRIGGER_DELAY,
            "the server was too slow, so the trigger is dropped"
        );
        let answer = self.client.json(Method::POST, &format!("{hook}?{query}"), &Value::Null)?;
        answer["skipped"].as_str().map_or(Ok(()), |why| bail!("the trigger did not fire: {why}"))
    }

    /// Each field is a command of its own, so that one which is refused holds up no other.
    fn send_moves(&mut self) {
        while !self.moves.is_empty() {
            let keys = Vec::from_iter(self.moves.keys().take(COMMANDS_AT_ONCE).cloned());
            let command = |key @ (id, field): &(String, String)| {
                let mut command = json!({ "scene": self.scene, "type": "move", "id": id });
                *field.split('/').fold(&mut command, |it, part| &mut it[part]) =
                    self.moves[key].clone();
                command
            };
            let body = json!({ "commands": Vec::from_iter(keys.iter().map(command)) });
            let answer = match self.client.json(Method::POST, "/v1/commands", &body) {
                Ok(answer) => answer,
                Err(error) => return self.warn(format!("{error:#}")),
            };
            for (index, key) in keys.iter().enumerate() {
                self.moves.remove(key);
                if let Some(detail) = answer["answers"][index]["problem"]["detail"].as_str() {
                    self.warn(format!("/emitter/{}/{}: {detail}", key.0, key.1));
                }
            }
        }
    }

    fn warn(&mut self, warning: String) {
        if self.warned.len() >= MAX_WARNINGS {
            self.warned.clear();
        }
        if self.warned.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}
