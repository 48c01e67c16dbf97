//! The simulation's version, and programs that were compiled for an earlier one.

use std::sync::Arc;

use serde::Deserialize;

use crate::{Layer, Module, Origin, Program, UpdateKind, Value};

/// Goes up whenever the same timeline gives other particles. Viewers, and the nodes of a cluster,
/// must all have the same.
pub const SIMULATION: u32 = 2;

/// The code with which a websocket is closed to a viewer that has another.
pub const OTHER_SIMULATION: u16 = 4000;

/// A program as it was written, by any release.
#[derive(Deserialize)]
pub(crate) struct StoredProgram {
    /// The first version did not write it.
    simulation: Option<u32>,
    layers: Vec<Layer>,
    #[serde(default)]
    values: Vec<Value>,
    origin: Option<Arc<Origin>>,
}

impl From<StoredProgram> for Program {
    fn from(StoredProgram { simulation, mut layers, values, origin }: StoredProgram) -> Program {
        if simulation.is_none() {
            layers.iter_mut().for_each(upgrade_from_first);
        }
        Program { simulation: simulation.unwrap_or(SIMULATION), layers, values, origin }
    }
}

/// The first version ran modules as they were listed, and a drag held only its loss in a tick.
fn upgrade_from_first(layer: &mut Layer) {
    let one = f64::from(1 << 30);
    for module in layer.update.iter_mut().filter(|it| it.kind == UpdateKind::Drag) {
        let kept = |end| (one - f64::from(module.row(end)[3])).clamp(0.5, one) / one;
        *module = Module::drag([0, 1].map(|end| -libm::log(kept(end))));
    }
    layer.update = Module::arranged(std::mem::take(&mut layer.update));
}
