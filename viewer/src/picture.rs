//! Pictures without a window.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::draw::render_target;
use crate::target::Finish;
use crate::{Error, Gpu, Size, Target};

/// A texture to draw into and read back.
pub struct Canvas {
    gpu: Gpu,
    view: wgpu::TextureView,
}

/// Pixels in sRGB with straight alpha, from the top left. Blended over black as sRGB values, which
/// is what editors and browsers do, they give the picture that a black background would.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// Its width and height.
    pub size: Size,
    /// Row after row.
    pub pixels: Vec<[u8; 4]>,
}

impl Canvas {
    /// A canvas of this size.
    pub fn new(gpu: &Gpu, size: Size) -> Result<Canvas, Error> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        if size.width.max(size.height) > limit {
            return Err(Error::PictureTooLarge(limit));
        }
        let view =
            render_target(gpu, size, TextureFormat::Rgba8Unorm.into(), TextureUsages::COPY_SRC);
        Ok(Canvas { gpu: gpu.clone(), view })
    }

    /// For drawing into it with wgpu. Its format is `Rgba8Unorm`.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    #[doc(hidden)]
    pub fn target(&self) -> Target<'_> {
        Target { finish: Finish::Straight, has_background: true, ..Target::new(&self.view) }
    }

    /// What was last drawn.
    pub fn read(&self) -> Result<Picture, Error> {
        let (texture, size) = (self.view.texture(), self.target().size());
        let stride = (size.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let buffer = self.gpu.buffer("picture", u64::from(stride) * u64::from(size.height), usage);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let copy = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        let mut encoder = self.gpu.encoder();
        encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, texture.size());
        self.gpu.queue.submit([encoder.finish()]);
        let pixels = self.gpu.download(buffer).read(|bytes| {
            let rows = bytes.chunks_exact(stride as usize);
            rows.flat_map(|row| &row.as_chunks().0[..size.width as usize]).copied().collect()
        })?;
        Ok(Picture { size, pixels })
    }
}

impl Picture {
    /// Writes a PNG file.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let file = BufWriter::new(File::create(path)?);
        let mut encoder = png::Encoder::new(file, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}
