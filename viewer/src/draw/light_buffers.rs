//! The textures that light and depths are drawn into, kept for each size of picture that is in use.

use std::sync::{Arc, OnceLock};

use wgpu::{TextureUsages, TextureView};

use super::render_target;
use crate::target::Formats;
use crate::{Gpu, Size, Target};

/// One goes when this many pictures have been drawn without it.
const KEPT_PICTURES: u32 = 8;

pub(super) struct LightBuffer {
    pub size: Size,
    pub light: TextureView,
    /// What is drawn into first, where a depth buffer has several samples.
    multisampled: Option<TextureView>,
    /// The glow's, each half the size of the one before.
    pub levels: OnceLock<Vec<TextureView>>,
}

impl LightBuffer {
    /// With another target's depth buffer and viewport.
    pub fn in_place_of<'a>(&'a self, target: &Target<'a>) -> Target<'a> {
        Target { depth: target.depth, viewport: target.viewport, ..self.target() }
    }

    fn target(&self) -> Target<'_> {
        match &self.multisampled {
            Some(multisampled) => Target::new(multisampled).resolve(&self.light),
            None => Target::new(&self.light),
        }
    }
}

/// Each with the pictures since it was last used.
#[derive(Default)]
pub(super) struct LightBuffers(Vec<(Arc<LightBuffer>, u32)>);

impl LightBuffers {
    /// One that can be drawn into in place of a target.
    pub fn take_for(
        &mut self,
        gpu: &Gpu,
        target: &Target,
        color: wgpu::TextureFormat,
    ) -> Arc<LightBuffer> {
        let samples = if target.depth.is_some() { target.formats().samples } else { 1 };
        self.take(gpu, target.size(), Formats { samples, ..color.into() })
    }

    /// One that nobody else holds.
    pub fn take(&mut self, gpu: &Gpu, size: Size, formats: Formats) -> Arc<LightBuffer> {
        let suits = |light_buffer: &Arc<LightBuffer>| {
            (light_buffer.size, light_buffer.target().formats(), Arc::strong_count(light_buffer))
                == (size, formats, 1)
        };
        if let Some((light_buffer, idle)) = self.0.iter_mut().find(|it| suits(&it.0)) {
            *idle = 0;
            return light_buffer.clone();
        }
        let usage = TextureUsages::TEXTURE_BINDING;
        // Depths are never resolved or copied into.
        let (light, multisampled) = if formats.color.has_depth_aspect() {
            (render_target(gpu, size, formats, usage), None)
        } else {
            let light =
                render_target(gpu, size, formats.color.into(), usage | TextureUsages::COPY_DST);
            (
                light,
                (formats.samples > 1)
                    .then(|| render_target(gpu, size, formats, TextureUsages::empty())),
            )
        };
        let light_buffer = LightBuffer { size, light, multisampled, levels: OnceLock::new() };
        self.0.push_mut((Arc::new(light_buffer), 0)).0.clone()
    }

    /// Counts a picture.
    pub fn age(&mut self) {
        self.0.iter_mut().for_each(|(_, idle)| *idle += 1);
        self.0.retain(|&(_, idle)| idle <= KEPT_PICTURES);
    }
}
