//! Several nodes on real NATS servers.

mod failures;
mod joining;
mod nodes;
mod storage;
mod transfer;

use serde_json::Value;

use crate::support::{Home, Nats, Server};

/// So many nodes on one NATS server.
fn nodes<const N: usize>(options: &[&str]) -> [Server; N] {
    let home = Home::on(Nats::start(1));
    std::array::from_fn(|_| home.server(options))
}

fn tick_of(answer: &Value) -> i64 {
    answer["tick"].as_i64().unwrap()
}
