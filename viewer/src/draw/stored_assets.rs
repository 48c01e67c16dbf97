//! The stored textures and meshes that a viewer has.

use std::collections::{HashMap, HashSet};

use sparkcast_protocol::{AssetHash, Timeline};
use wgpu::util::{DeviceExt, TextureDataOrder};

use super::meshes::MeshBuffers;
use crate::simulation::StoredTexture;
use crate::{Asset, Gpu};

/// So many bytes and assets are kept after their last use. A short effect comes again, but the pictures
/// that a trigger fetched seldom do.
const KEPT_BYTES: usize = 256 << 20;
const KEPT_ASSETS: usize = 256;

#[derive(Default)]
pub(crate) struct StoredAssets(HashMap<AssetHash, Held>);

struct Held {
    asset: Asset,
    is_kept: bool,
    /// How many evictions have found it unused since its last use.
    idleness: u32,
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
        let held = Held { asset, is_kept, idleness: 0, loaded: Loaded::default() };
        self.0.entry(held.asset.hash.clone()).or_insert(held).is_kept |= is_kept;
    }

    /// Takes the unused ones off the GPU. If there are too many, it drops those unused for longest.
    pub fn evict(&mut self, timeline: &Timeline) {
        let (used, mut unused) =
            (HashSet::<_>::from_iter(timeline.assets().map(|it| it.1)), Vec::new());
        for (hash, held) in &mut self.0 {
            if used.contains(hash) {
                held.idleness = 0;
            } else {
                (held.idleness, held.loaded) = (held.idleness + 1, Loaded::default());
                unused.extend(
                    (!held.is_kept).then(|| (held.idleness, held.asset.bytes(), hash.clone())),
                );
            }
        }
        unused.sort();
        let mut total = 0;
        for (count, (_, bytes, hash)) in unused.into_iter().enumerate() {
            total += bytes;
            if count >= KEPT_ASSETS || total > KEPT_BYTES {
                self.0.remove(&hash);
            }
        }
    }

    /// Forgets what is on the GPU.
    pub fn unload(&mut self) {
        self.0.values_mut().for_each(|held| held.loaded = Loaded::default());
    }

    pub(super) fn mesh(&mut self, gpu: &Gpu, hash: &AssetHash) -> Option<MeshBuffers> {
        let own_picture = StoredTexture { hash: hash.clone(), is_premultiplied: false };
        let picture = self.view(gpu, &own_picture).cloned();
        let Held { asset, loaded, idleness, .. } = self.0.get_mut(hash)?;
        *idleness = 0;
        let mesh = asset.mesh.as_ref()?;
        Some(loaded.mesh.get_or_insert_with(|| MeshBuffers::new(gpu, mesh, picture)).clone())
    }

    pub fn view(
        &mut self,
        gpu: &Gpu,
        stored_texture: &StoredTexture,
    ) -> Option<&wgpu::TextureView> {
        let Held { asset, loaded, idleness, .. } = self.0.get_mut(&stored_texture.hash)?;
        *idleness = 0;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_unused_assets_stay_beside_those_that_are_kept() {
        let (mut all, hash) = (StoredAssets::default(), |it: usize| AssetHash(it.to_string()));
        let asset = |number| Asset { hash: hash(number), mesh: None, bitmap: None };
        all.add(asset(0), false);
        all.add(asset(0), true);
        for number in 1..=KEPT_ASSETS + 1 {
            all.add(asset(number), false);
            all.evict(&Timeline::default());
        }
        assert_eq!(
            [0, 1, 2, KEPT_ASSETS + 1].map(|it| all.has(&hash(it))),
            [true, false, true, true]
        );
    }
}
