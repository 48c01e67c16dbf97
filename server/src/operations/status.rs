//! Tells whoever runs the server how it is doing.

use schemars::JsonSchema;
use serde::Serialize;

use super::app::App;
use super::problem::{Problem, Result};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// `ok`, `read-only` while the data folder or NATS refuses writes, or `damaged` while anything
    /// is set aside.
    status: &'static str,
    /// What cannot be read. The log says why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    set_aside: Vec<Damaged>,
}

#[derive(Serialize, JsonSchema)]
struct Damaged {
    /// `scene`, `effect`, `texture`, `mesh`, `font`, `show` or `trigger`.
    kind: &'static str,
    name: String,
}

pub(crate) fn health(app: &App) -> Health {
    let (scenes, catalogue) = (app.services.set_aside.names(), app.library.catalogue.read());
    let items = catalogue.set_aside.keys().map(|(table, key)| table.describe(key));
    let items = items.map(|(kind, name)| (kind, name.to_owned()));
    let all = scenes.into_iter().map(|name| ("scene", name)).chain(items);
    let set_aside: Vec<_> = all.map(|(kind, name)| Damaged { kind, name }).collect();
    let status = match app.services.metrics.storage_failing.get() {
        0 if set_aside.is_empty() => "ok",
        0 => "damaged",
        _ => "read-only",
    };
    Health { status, set_aside }
}

/// A full disk leaves it ready: its viewers can go on, and must not be sent away. A node without NATS
/// is not, since others may still have it.
pub(crate) fn readiness(app: &App) -> Result<Health> {
    app.services.storage.cluster().map(|cluster| cluster.check_reachable()).transpose()?;
    if app.stopping.is_cancelled() { Err(Problem::stopping()) } else { Ok(health(app)) }
}

/// As OpenMetrics text.
pub(crate) fn metrics(app: &App) -> String {
    let (mut scenes, mut emitters, mut particles) = (0, 0, 0);
    for host in app.scenes.all() {
        host.live.read(|scene| {
            scenes += i64::from(scene.exists());
            emitters += scene.emitter_count() as i64;
            particles += scene.reserved_particles() as i64;
        });
    }
    let metrics = &app.services.metrics;
    metrics.scenes.set(scenes);
    metrics.set_aside.set(health(app).set_aside.len() as i64);
    metrics.emitters.set(emitters);
    metrics.reserved_particles.set(particles);
    metrics.clock_ahead_seconds.set(app.services.clock.mark().ahead as f64 / 1e6);
    metrics.encode()
}
