//! Textures of the caller's own to draw into.

use wgpu::{CompareFunction, TextureFormat, TextureUsages, TextureView};

use crate::tile::Rect;
use crate::{Error, Gpu, Size};

/// A picture to add the particles to. Its format, size and sample count are its texture's.
///
/// The particles get the scene's bloom and tone mapping, and are then blended over what is there.
/// The scene's background is left out. In a format that is neither sRGB nor float, that blend is
/// exact only if the texture has one sample, one layer and the usage `COPY_SRC` or `TEXTURE_BINDING`.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub(crate) color: &'a TextureView,
    pub(crate) format: TextureFormat,
    pub(crate) resolve: Option<&'a TextureView>,
    pub(crate) depth: Option<(&'a TextureView, CompareFunction)>,
    /// A pass only reads the depths without these.
    pub(crate) depth_ops: Option<wgpu::Operations<f32>>,
    pub(crate) viewport: Rect,
    pub(crate) finish: Finish,
    pub(crate) has_background: bool,
}

/// What becomes of the light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Finish {
    /// A picture of its own, with straight alpha.
    Straight,
    /// Likewise, as a desktop composites it. Without its alpha it is the picture over black.
    Premultiplied,
    /// Tone-mapped, over another picture.
    Over,
    /// Drawn straight into another picture.
    Linear,
}

/// What a pipeline must know of its pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formats {
    pub color: TextureFormat,
    pub samples: u32,
    pub depth: Option<(TextureFormat, CompareFunction)>,
}

impl From<TextureFormat> for Formats {
    fn from(color: TextureFormat) -> Formats {
        Formats { color, samples: 1, depth: None }
    }
}

impl<'a> Target<'a> {
    /// All of a view of a texture's first mip level.
    pub fn new(color: &'a TextureView) -> Target<'a> {
        let (format, viewport) = (color.texture().format(), Rect::all_of(size_of_view(color)));
        Target {
            color,
            format,
            resolve: None,
            depth: None,
            depth_ops: None,
            viewport,
            finish: Finish::Over,
            has_background: false,
        }
    }

    /// For a view whose format is not its texture's, such as an sRGB view of a window's surface.
    pub fn format(self, format: TextureFormat) -> Target<'a> {
        Target { format, ..self }
    }

    /// Resolves a multisampled target into this view afterwards.
    pub fn resolve(self, resolve: &'a TextureView) -> Target<'a> {
        Target { resolve: Some(resolve), ..self }
    }

    /// Hides particles behind what this buffer holds, where 0 is near. Only opaque meshes write to it. Soft
    /// particles fade into it if its texture has the usage `TEXTURE_BINDING`.
    pub fn depth(self, depth: &'a TextureView) -> Target<'a> {
        Target { depth: Some((depth, CompareFunction::LessEqual)), ..self }
    }

    /// Likewise, where 1 is near.
    pub fn reversed_depth(self, depth: &'a TextureView) -> Target<'a> {
        Target { depth: Some((depth, CompareFunction::GreaterEqual)), ..self }
    }

    /// Draws only into a part, whose corner counts in pixels from the top left.
    pub fn viewport(self, corner: [u32; 2], size: Size) -> Target<'a> {
        Target { viewport: Rect { corner, size }, ..self }
    }

    /// Blends each particle's linear light straight into the target, with no bloom and no tone mapping.
    pub fn linear(self) -> Target<'a> {
        Target { finish: Finish::Linear, ..self }
    }

    #[doc(hidden)]
    pub fn finished(self, finish: Finish) -> Target<'a> {
        Target { finish, ..self }
    }

    #[doc(hidden)]
    pub fn with_background(self, has_background: bool) -> Target<'a> {
        Target { has_background, ..self }
    }

    #[doc(hidden)]
    pub fn size(&self) -> Size {
        size_of_view(self.color)
    }

    pub(crate) fn formats(&self) -> Formats {
        let depth = self.depth.map(|(view, compare)| (view.texture().format(), compare));
        Formats { color: self.format, samples: self.color.texture().sample_count(), depth }
    }

    /// Whether a shader writes linear light to it. Other formats hold sRGB as it is given.
    pub(crate) fn holds_light(&self) -> bool {
        use TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        self.format.is_srgb() || matches!(self.format, Rgba16Float | Rgba32Float | Rg11b10Ufloat)
    }

    /// On a caller's device, wgpu would panic at these.
    pub(crate) fn check(&self, gpu: &Gpu) -> Result<(), Error> {
        let (Formats { color, samples, depth }, size) = (self.formats(), self.size());
        let fits = |view: &TextureView, samples| {
            size_of_view(view) == size && view.texture().sample_count() == samples
        };
        let mut views =
            [Some(self.color), self.resolve, self.depth.map(|it| it.0)].into_iter().flatten();
        let features = color.guaranteed_format_features(gpu.device.features());
        let [x, y, width, height] = self.viewport.within(size);
        let cause =
            if !views.all(|it| it.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT)) {
                "each of its textures needs the usage RENDER_ATTACHMENT"
            } else if !features.flags.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE) {
                "its format cannot be blended into"
            } else if depth.is_some_and(|(format, _)| !format.has_depth_aspect()) {
                "its depth buffer's format has no depth"
            } else if self.depth.is_some_and(|(view, _)| !fits(view, samples)) {
                "its depth buffer has another size or sample count"
            } else if self.resolve.is_some_and(|view| samples == 1 || !fits(view, 1)) {
                "only a multisampled texture resolves, into one of its size with one sample"
            } else if width * height == 0.0 || x + width > 1.0 + 1e-9 || y + height > 1.0 + 1e-9 {
                "its viewport is empty, or reaches outside it"
            } else {
                return Ok(());
            };
        Err(Error::Target(cause))
    }

    #[doc(hidden)]
    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        load: wgpu::LoadOp<wgpu::Color>,
    ) -> wgpu::RenderPass<'e> {
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let color = wgpu::RenderPassColorAttachment {
            view: self.color,
            depth_slice: None,
            resolve_target: self.resolve,
            ops,
        };
        let attached = |(view, _)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: self.depth_ops,
            stencil_ops: None,
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: self.depth.map(attached),
            ..Default::default()
        });
        let Rect { corner: [x, y], size } = self.viewport;
        pass.set_viewport(x as f32, y as f32, size.width as f32, size.height as f32, 0.0, 1.0);
        pass.set_scissor_rect(x, y, size.width, size.height);
        pass
    }
}

fn size_of_view(view: &TextureView) -> Size {
    Size { width: view.texture().width(), height: view.texture().height() }
}
