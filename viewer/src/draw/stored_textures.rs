//! The stored textures that a viewer has.

use std::collections::{HashMap, HashSet};

use sparkcast_protocol::{AssetHash, Timeline};
use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::simulation::StoredTexture;
use crate::{Bitmap, Gpu};

/// Up to this many bytes, textures are kept after their last use: a short effect comes again.
const KEPT_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(crate) struct StoredTextures(HashMap<AssetHash, Held>);

struct Held {
    bitmap: Bitmap,
    is_kept: bool,
    /// One for each of the bitmap's chains, made on first use.
    views: [Option<wgpu::TextureView>; 2],
}

impl StoredTextures {
    pub fn has(&self, hash: &AssetHash) -> bool {
        self.0.contains_key(hash)
    }

    pub fn add(&mut self, bitmap: Bitmap, is_kept: bool) {
        self.0.entry(bitmap.hash.clone()).or_insert(Held { bitmap, is_kept, views: [None, None] });
    }

    /// Takes the unused ones off the GPU, and drops them if there are too many.
    pub fn evict(&mut self, timeline: &Timeline) {
        let used: HashSet<_> = timeline.textures().collect();
        for (_, held) in self.0.iter_mut().filter(|(hash, _)| !used.contains(hash)) {
            held.views = [None, None];
        }
        if self.0.values().map(|held| held.bitmap.bytes()).sum::<usize>() > KEPT_BYTES {
            self.0.retain(|hash, held| held.is_kept || used.contains(hash));
        }
    }

    /// Forgets what is on the GPU.
    pub fn unload(&mut self) {
        self.0.values_mut().for_each(|held| held.views = [None, None]);
    }

    pub fn view(
        &mut self,
        gpu: &Gpu,
        stored_texture: &StoredTexture,
    ) -> Option<&wgpu::TextureView> {
        let (Held { bitmap, views, .. }, chain) =
            (self.0.get_mut(&stored_texture.hash)?, usize::from(stored_texture.is_premultiplied));
        Some(views[chain].get_or_insert_with(|| {
            let size = wgpu::Extent3d {
                width: bitmap.size.width,
                height: bitmap.size.height,
                depth_or_array_layers: 1,
            };
            let descriptor = wgpu::TextureDescriptor {
                label: Some("stored texture"),
                size,
                mip_level_count: size.max_mips(wgpu::TextureDimension::D2),
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8UnormSrgb,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            let (order, bytes) =
                (TextureDataOrder::LayerMajor, bitmap.chains[chain].as_flattened());
            gpu.device
                .create_texture_with_data(&gpu.queue, &descriptor, order, bytes)
                .create_view(&Default::default())
        }))
    }
}
