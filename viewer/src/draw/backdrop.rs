//! Copies a game's picture, so that a shader can read what it draws over.

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::util::TextureBlitter;
use wgpu::{TextureFormat, TextureUsages};

use super::light_buffers::{LightBuffer, LightBuffers};
use crate::{Gpu, Target};

#[derive(Default)]
pub(super) struct Backdrops(HashMap<TextureFormat, TextureBlitter>);

impl Backdrops {
    /// What a target holds, if its texture lets that be read.
    pub fn copy(
        &mut self,
        (gpu, encoder): (&Gpu, &mut wgpu::CommandEncoder),
        light_buffers: &mut LightBuffers,
        target: &Target,
    ) -> Option<Arc<LightBuffer>> {
        let (texture, format) = (target.color.texture(), target.format);
        let readable = TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING;
        // A view does not tell which layer it shows.
        let is_single = (texture.sample_count(), texture.depth_or_array_layers()) == (1, 1);
        if !is_single || !texture.usage().intersects(readable) {
            return None;
        }
        let light_buffer = light_buffers.take(gpu, target.size(), format.into());
        if texture.usage().contains(TextureUsages::COPY_SRC) {
            let copy = light_buffer.light.texture().as_image_copy();
            encoder.copy_texture_to_texture(texture.as_image_copy(), copy, texture.size());
        } else {
            // The game's own view may be for drawing only.
            let view = texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                usage: Some(TextureUsages::TEXTURE_BINDING),
                mip_level_count: Some(1),
                ..Default::default()
            });
            let blitter =
                self.0.entry(format).or_insert_with(|| TextureBlitter::new(&gpu.device, format));
            blitter.copy(&gpu.device, encoder, &view, &light_buffer.light);
        }
        Some(light_buffer)
    }
}
