//! Gets ready for effects before they first fire: those of the scene's `preload`, and the client's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use sparkcast_protocol::{AssetHash, AssetKind, Program};
use sparkcast_sim::division::particles_of;
use sparkcast_sim::draw::DrawBatch;

use super::Viewer;
use crate::Error;
use crate::draw::Renderer;
use crate::simulation::Run;

/// How far preloading has come, in effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Those whose pipelines, textures and meshes are there.
    pub ready: usize,
    /// All that were asked for, without any that were refused.
    pub total: usize,
}

impl Progress {
    /// Whether all are ready.
    pub fn is_done(self) -> bool {
        self.ready == self.total
    }
}

#[derive(Default)]
pub(super) struct Preload {
    /// The client's own, by their effects' names.
    pub asked: BTreeMap<String, Arc<Program>>,
    /// Each program once, and whether it is ready.
    listed: Vec<(Arc<Program>, bool)>,
}

impl Preload {
    pub fn assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.asked.values().flat_map(|program| program.assets())
    }

    /// For another device.
    pub fn start_over(&mut self) {
        self.listed.iter_mut().for_each(|(_, is_ready)| *is_ready = false);
    }
}

impl Viewer {
    /// How far it is with the programs that it has been given.
    pub(crate) fn preloaded(&self) -> Progress {
        let listed = &self.preload.listed;
        Progress { ready: listed.iter().filter(|it| it.1).count(), total: listed.len() }
    }

    /// Follows a change to what the scene or the client preloads.
    pub(super) fn list_preloads(&mut self) {
        let Preload { asked, listed } = &mut self.preload;
        let before = std::mem::take(listed);
        for program in self.timeline.preloaded().chain(asked.values()) {
            // Its emitters would be left out.
            let cannot_run = program.lineages().is_err();
            if !listed.iter().any(|it| it.0 == *program) {
                let is_ready = cannot_run || before.iter().any(|it| it.1 && it.0 == *program);
                listed.push((program.clone(), is_ready));
            }
        }
    }

    /// Works on the first program that is not ready and has its assets.
    pub(super) fn preload_next(&mut self) -> Result<(), Error> {
        let has_assets =
            |program: &Program| program.assets().all(|it| self.stored_assets.has(it.1));
        let listed = &self.preload.listed;
        if let Some(next) = listed.iter().position(|it| !it.1 && has_assets(&it.0)) {
            let program = listed[next].0.clone();
            self.preload.listed[next].1 = self.get_ready(&program)?;
        }
        Ok(())
    }

    /// Does one frame's share of getting a runnable program ready, and says whether it now is.
    fn get_ready(&mut self, program: &Program) -> Result<bool, Error> {
        let lineages = program.lineages().unwrap_or_default();
        let on_cpu = (0..program.layers.len())
            .map(|layer| Run::of_batch(&DrawBatch::of_layer(program, layer)));
        let (mut runs, mut is_ready) = (Vec::from_iter(on_cpu), true);
        let is_large = particles_of(program, &lineages) > self.gpu.shares().small;
        for is_posed in [false, true].into_iter().filter(|_| is_large) {
            let (has_kernels, more) =
                self.simulation.request(program, &lineages, [is_posed, false]);
            is_ready &= has_kernels;
            runs.extend(more);
        }
        let renderer = self.renderer.get_or_insert_with(|| Renderer::new(&self.gpu));
        is_ready &= renderer.request(&runs, &mut self.stored_assets);
        self.gpu.check().map(|()| is_ready)
    }
}
