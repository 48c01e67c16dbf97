//! The viewer on a real adapter. `WGPU_BACKEND` chooses it.

mod anchors;
mod audits;
mod batches;
mod cpu;
mod division;
mod flipbooks;
mod looks;
mod meshes;
mod paths;
mod pictures;
mod random_effects;
mod random_levels;
mod spaces;
mod splats;
mod subsets;
mod surfaces;
mod targets;
mod tiles;
mod twins;

use std::sync::LazyLock;

use serde_json::Value;
use sparkcast_effect::Effect;
use sparkcast_json::Node;
use sparkcast_viewer::{BackEnds, Gpu, Viewer};

static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::headless().unwrap_or_else(|error| panic!("{error}")));

fn effect(definition: Value) -> Effect {
    Effect::read(&Node::root(&definition)).unwrap_or_else(|error| panic!("{error} in {definition}"))
}

/// A viewer that leaves nothing to the CPU. `division` compares its pictures with the usual one's.
fn on_gpu(gpu: &Gpu) -> Viewer {
    Viewer::new(gpu).using(BackEnds::Gpu)
}
