//! A storage texture of integers that gains rows as needed. `compute/fetch.wgsl` says why.

use wgpu::{Extent3d, StorageTextureAccess, TextureFormat, TextureUsages, TextureViewDimension};

use crate::{Error, Gpu};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub label: &'static str,
    pub format: TextureFormat,
    pub width: u32,
    pub layers: u32,
}

pub(super) struct Sheet {
    shape: Shape,
    pub view: wgpu::TextureView,
}

impl Shape {
    pub fn binding(self, access: StorageTextureAccess) -> wgpu::BindingType {
        let view_dimension =
            if self.layers > 1 { TextureViewDimension::D2Array } else { TextureViewDimension::D2 };
        wgpu::BindingType::StorageTexture { access, format: self.format, view_dimension }
    }

    /// For a copy of this many texels, which must fill whole rows.
    pub fn layout(self, texels: u32) -> (wgpu::TexelCopyBufferLayout, Extent3d) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(self.row_bytes()),
            ..Default::default()
        };
        (layout, self.extent(texels / self.width))
    }

    fn extent(self, height: u32) -> Extent3d {
        Extent3d { width: self.width, height, depth_or_array_layers: self.layers }
    }

    fn row_bytes(self) -> u32 {
        self.width * self.format.block_copy_size(None).unwrap_or_default()
    }
}

impl Sheet {
    pub fn new(gpu: &Gpu, shape: Shape, height: u32) -> Sheet {
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(shape.label),
            size: shape.extent(height),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: shape.format,
            usage: TextureUsages::STORAGE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        Sheet { shape, view: texture.create_view(&Default::default()) }
    }

    /// Makes room for this many texels in each layer. Gives the old texture if it was replaced.
    pub fn reserve(&mut self, gpu: &Gpu, texels: u32) -> Result<Option<wgpu::Texture>, Error> {
        let (height, most) =
            (texels.div_ceil(self.shape.width), gpu.device.limits().max_texture_dimension_2d);
        if height <= self.view.texture().height() {
            return Ok(None);
        } else if height > most {
            let [needed, limit] =
                [height, most].map(|it| u64::from(it) * u64::from(self.shape.row_bytes()));
            return Err(Error::TooLarge { needed, limit });
        }

        let larger = Sheet::new(gpu, self.shape, (height + height / 4).min(most));
        Ok(Some(std::mem::replace(self, larger).view.texture().clone()))
    }
}
