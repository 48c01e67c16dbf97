//! The stored textures and meshes that a viewer has.

use std::collections::{HashMap, HashSet};

use sparkcast_protocol::{AssetHash, Timeline};
use wgpu::util::{DeviceExt, TextureDataOrder};

use super::meshes::MeshBuffers;
use crate::simulation::StoredTexture;
use crate::{Asset, Gpu};

/// Up to this many bytes, they are kept after their last use: a short effect comes again.
const KEPT_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(crate) struct StoredAssets(HashMap<AssetHash, Held>);

struct Held {
    asset: Asset,
    is_kept: bool,
    loaded: Loaded,
}

/// What is on the GPU. Each is made on first use.
#[derive(Default)]
struct Loaded {
    /// One for each of the bitmap's chains.
    views: [Option<wgpu::TextureView>; 2],
    mesh: Option<MeshBuffers>,
}

impl StoredAssets {
    pub fn has(&self, hash: &AssetHash) -> bool {
        self.0.contains_key(hash)
    }

    pub fn add(&mut self, asset: Asset, is_kept: bool) {
        let held = Held { asset, is_kept, loaded: Loaded::default() };
        self.0.entry(held.asset.hash.clone()).or_insert(held).is_kept |= is_kept;
    }

    /// Takes the unused ones off the GPU, and drops them if there are too many.
    pub fn evict(&mut self, timeline: &Timeline) {
        let used: HashSet<_> = timeline.assets().map(|it| it.1).collect();
        for (_, held) in self.0.iter_mut().filter(|(hash, _)| !used.contains(hash)) {
            held.loaded = Loaded::default();
        }
        if self.0.values().map(|held| held.asset.bytes()).sum::<usize>() > KEPT_BYTES {
            self.0.retain(|hash, held| held.is_kept || used.contains(hash));
        }
    }

    /// Forgets what is on the GPU.
    pub fn unload(&mut self) {
        self.0.values_mut().for_each(|held| held.loaded = Loaded::default());
    }

    pub(super) fn mesh(&mut self, gpu: &Gpu, hash: &AssetHash) -> Option<MeshBuffers> {
        let own_picture = StoredTexture { hash: hash.clone(), is_premultiplied: false };
        let picture = self.view(gpu, &own_picture).cloned();
        let Held { asset, loaded, .. } = self.0.get_mut(hash)?;
        let mesh = asset.mesh.as_ref()?;
        Some(loaded.mesh.get_or_insert_with(|| MeshBuffers::new(gpu, mesh, picture)).clone())
    }

    pub fn view(
        &mut self,
        gpu: &Gpu,
        stored_texture: &StoredTexture,
    ) -> Option<&wgpu::TextureView> {
        let Held { asset, loaded, .. } = self.0.get_mut(&stored_texture.hash)?;
        let (bitmap, chain) =
            (asset.bitmap.as_ref()?, usize::from(stored_texture.is_premultiplied));
        Some(loaded.views[chain].get_or_insert_with(|| {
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
