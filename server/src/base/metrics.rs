//! What `/metrics` shows. No label holds a user's text.

use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

macro_rules! metrics {
    ($($name:ident: $kind:ty = $new:expr, $help:literal;)*) => {
        pub(crate) struct Metrics {
            registry: Registry,
            $(pub $name: $kind,)*
        }

        impl Metrics {
            pub fn new() -> Metrics {
                let mut metrics = Metrics { registry: Registry::with_prefix("sparkcast"), $($name: $new,)* };
                $(metrics.registry.register(stringify!($name), $help, metrics.$name.clone());)*
                metrics
            }
        }
    };
}

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.000_25, 4.0, 9))
}

metrics! {
    requests: Counters<3> = Family::default(), "HTTP requests by method, route and status";
    request_seconds: Histogram = seconds(), "Time from a request to the head of its answer";
    limit_refusals: Counters<1> = Family::default(), "Refusals by the name of the limit";
    commands: Counter = Counter::default(), "Commands appended to the log";
    commit_seconds: Histogram = seconds(), "Time that a commit to the data folder or to NATS takes";
    storage_failing: Gauge = Gauge::default(), "1 from a failed commit until a write succeeds, and while NATS is away";
    set_aside: Gauge = Gauge::default(), "Scenes and library items that cannot be read";
    checkpoints: Counter = Counter::default(), "Checkpoints written";
    checksums: Counter = Counter::default(), "Checksums computed, not counting those shared or cached";
    audits: Counter = Counter::default(), "Checksums of samples sent to viewers";
    desyncs: Counter = Counter::default(), "Audits that a viewer failed";
    particle_events: Counter = Counter::default(), "Deaths and collisions reported";
    snapshots: Counter = Counter::default(), "Snapshots sent, to viewers that joined, fell behind or failed an audit";
    sent_bytes: Counter = Counter::default(), "Bytes sent on websockets";
    connections: Gauge = Gauge::default(), "Open connections";
    viewers: Gauge = Gauge::default(), "Open websockets";
    scenes: Gauge = Gauge::default(), "Scenes that exist, or in a cluster those that this node follows";
    emitters: Gauge = Gauge::default(), "Emitters in all scenes";
    reserved_particles: Gauge = Gauge::default(), "Particles set aside in all scenes' budgets";
    clock_ahead_seconds: Gauge<f64, AtomicU64> = Gauge::default(), "How far ticks run ahead of the wall clock";
}

impl Metrics {
    pub fn count_refusal(&self, limit: &str) {
        self.limit_refusals.get_or_create(&[("limit", limit.to_owned())]).inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
