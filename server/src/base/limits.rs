//! The limits, each with the name that configures it and that a refusal gives.

use std::fmt;
use std::time::Duration;

use sparkcast_effect::AssetLimits;
use sparkcast_json::unknown;
use sparkcast_protocol::{AssetKind, Program, Snapshot};
use sparkcast_scene::SceneLimits;

/// One limit's name and value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limit {
    pub name: &'static str,
    pub value: u64,
}

impl Limit {
    pub fn allows(self, amount: u64) -> Result<(), Limit> {
        if amount <= self.value { Ok(()) } else { Err(self) }
    }

    pub fn as_usize(self) -> usize {
        self.value.try_into().unwrap_or(usize::MAX)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the limit \"{}\" is {}", self.name, self.value)
    }
}

macro_rules! limits {
    ($($name:ident: $default:expr, up to $most:expr;)*) => {
        /// A server's limits. `docs/limits.md` says what each one bounds.
        #[derive(Clone, Copy, Debug)]
        pub struct Limits {
            $(pub(crate) $name: Limit,)*
        }

        impl Default for Limits {
            fn default() -> Limits {
                Limits { $($name: Limit { name: stringify!($name), value: $default },)* }
            }
        }

        impl Limits {
            /// Each limit, and the most that it can be set to.
            fn each(&mut self) -> impl Iterator<Item = (&mut Limit, u64)> {
                [$((&mut self.$name, $most)),*].into_iter()
            }
        }
    };
}

const GIB: u64 = 1 << 30;
const ANY: u64 = 1 << 53;

limits! {
    body_bytes: 1 << 20, up to GIB / 16;
    message_bytes: 16 << 10, up to GIB / 16;
    nesting: 32, up to 127;
    texture_bytes: 8 << 20, up to GIB / 4;
    texture_pixels: 4096 * 4096, up to AssetLimits::WIDEST.pixels;
    mesh_bytes: 16 << 20, up to 32 << 20;
    mesh_triangles: 250_000, up to AssetLimits::WIDEST.triangles;
    font_bytes: 24 << 20, up to GIB / 16;
    layers: 32, up to 32;
    life_seconds: 600, up to 600;
    effects: 10_000, up to ANY;
    textures: 1000, up to ANY;
    meshes: 1000, up to ANY;
    fonts: 50, up to ANY;
    shows: 1000, up to ANY;
    triggers: 10_000, up to ANY;
    scenes: 10_000, up to ANY;
    emitters: 20_000, up to ANY;
    particles: Program::MAX_PARTICLES.into(), up to Program::MAX_PARTICLES.into();
    replay_steps: 4_000_000_000, up to ANY;
    windows: 5_000_000, up to 10_000_000;
    track_ticks: 3_000_000, up to 3_000_000;
    running_layers: 200_000, up to 500_000;
    snapshot_bytes: 128 << 20, up to Snapshot::MAX_BYTES as u64;
    idempotency_keys: 10_000, up to ANY;
    reporting_particles: 10_000, up to 1_000_000;
    cues: 20_000, up to ANY;
    alerts: 500, up to ANY;
    fetched_atlases: 2000, up to ANY;
    solids: 5000, up to 50_000;
    forces: 256, up to 1000;
    level_changes: 500_000, up to 2_000_000;
    level_ticks: 400_000, up to 1_000_000;
    collider_bytes: 64 << 20, up to 128 << 20;
    player_props: 16, up to ANY;
    player_emitters: 100, up to ANY;
    player_particles: 250_000, up to ANY;
    player_area: 10_000_000, up to ANY;
    player_effects: 12, up to ANY;
    player_texture_pixels: 2 * 4096 * 4096, up to ANY;
    player_scenes: 16, up to ANY;
    player_percent: 10, up to 100;
    event_backlog: 100_000, up to 100_000_000;
    bulk_commands: 1000, up to 100_000;
    connections: 50_000, up to 10_000_000;
    connections_per_address: 2000, up to 10_000_000;
    commands_per_second: 20_000, up to 100_000_000;
    messages_per_second: 1000, up to 100_000_000;
    idle_seconds: 30, up to 86_400;
    checksum_steps: 1_000_000_000, up to ANY;
    query_steps: 100_000_000, up to ANY;
    checksum_threads: 1, up to 256;
    checksum_queue: 32, up to 10_000;
}

impl Limits {
    /// Changes one limit, given as `name=value`.
    pub fn set(&mut self, assignment: &str) -> Result<(), String> {
        let (name, value) = assignment.split_once('=').ok_or("expected NAME=VALUE")?;
        let names = self.all().map(|(name, _)| name).collect::<Vec<_>>();
        let found = self.each().find(|(limit, _)| limit.name == name.trim());
        let (limit, most) = found.ok_or_else(|| unknown("limit", name, names))?;
        let value = value.trim().parse().ok().filter(|value| (1..=most).contains(value));
        limit.value =
            value.ok_or_else(|| format!("{name} must be a whole number from 1 to {most}"))?;
        Ok(())
    }

    /// Every limit's name and value.
    pub fn all(mut self) -> impl Iterator<Item = (&'static str, u64)> {
        self.each().map(|(limit, _)| (limit.name, limit.value)).collect::<Vec<_>>().into_iter()
    }

    pub(crate) fn idle(&self) -> Duration {
        Duration::from_secs(self.idle_seconds.value)
    }

    /// How many of a kind of asset may be stored.
    pub(crate) fn count_of(&self, kind: AssetKind) -> Limit {
        [self.textures, self.meshes, self.fonts][kind as usize]
    }

    /// How large a file of that kind may be.
    pub(crate) fn bytes_of(&self, kind: AssetKind) -> Limit {
        [self.texture_bytes, self.mesh_bytes, self.font_bytes][kind as usize]
    }

    pub(crate) fn of_scene(&self) -> SceneLimits {
        SceneLimits {
            particles: self.particles.value,
            life_seconds: self.life_seconds.value,
            replay_steps: self.replay_steps.value,
            emitters: self.emitters.value,
            windows: self.windows.value,
            track_ticks: self.track_ticks.value,
            running_layers: self.running_layers.value,
            snapshot_bytes: self.snapshot_bytes.value,
            idempotency_keys: self.idempotency_keys.value,
            reporting_particles: self.reporting_particles.value,
            cues: self.cues.value,
            alerts: self.alerts.value,
            solids: self.solids.value,
            forces: self.forces.value,
            level_changes: self.level_changes.value,
            level_ticks: self.level_ticks.value,
            collider_bytes: self.collider_bytes.value,
            player_props: self.player_props.value,
            player_emitters: self.player_emitters.value,
            player_particles: self.player_particles.value,
            player_area: self.player_area.value,
            player_effects: self.player_effects.value,
            player_texture_pixels: self.player_texture_pixels.value,
            player_percent: self.player_percent.value,
        }
    }
}
