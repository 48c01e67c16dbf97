//! The window's surface.

use std::sync::Arc;

use wgpu::{CurrentSurfaceTexture, TextureFormat};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::{Error, Gpu, Size};

pub(super) struct Screen {
    pub gpu: Gpu,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub window: Arc<Window>,
}

impl Screen {
    pub fn open(events: &ActiveEventLoop, size: Size) -> Result<Screen, Error> {
        let inner_size = winit::dpi::LogicalSize::new(size.width, size.height);
        let attributes =
            Window::default_attributes().with_title("Sparkcast").with_inner_size(inner_size);
        let window = events.create_window(attributes);
        let window = Arc::new(window.map_err(|error| Error::NoDisplay(error.to_string()))?);
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone());
        let surface = surface.map_err(|error| Error::NoGpu(error.to_string()))?;
        let adapter = crate::gpu::choose_adapter(&instance, Some(&surface))?;
        let gpu = Gpu::open(&adapter)?;

        let config = surface.get_default_config(&adapter, 1, 1);
        let mut config =
            config.ok_or_else(|| Error::NoGpu("it cannot draw to this window".to_owned()))?;
        // egui blends its text in gamma space.
        let plain = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
        let formats = surface.get_capabilities(&adapter).formats;
        config.format = formats.into_iter().find(|it| plain.contains(it)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        Ok(Screen { gpu, surface, config, is_configured: false, window })
    }

    pub fn format(&self) -> TextureFormat {
        self.config.format
    }

    pub fn size(&self) -> Size {
        let (size, limit) =
            (self.window.inner_size(), self.gpu.device.limits().max_texture_dimension_2d);
        Size { width: size.width.clamp(1, limit), height: size.height.clamp(1, limit) }
    }

    /// The next texture to draw into, unless the window is hidden or changing.
    pub fn acquire(&mut self) -> Option<wgpu::SurfaceTexture> {
        let Size { width, height } = self.size();
        if !self.is_configured || (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.gpu.device, &self.config);
        }
        let current = self.surface.get_current_texture();
        self.is_configured = matches!(
            current,
            CurrentSurfaceTexture::Success(_)
                | CurrentSurfaceTexture::Timeout
                | CurrentSurfaceTexture::Occluded
        );
        match current {
            CurrentSurfaceTexture::Success(it) | CurrentSurfaceTexture::Suboptimal(it) => Some(it),
            _ => None,
        }
    }

    pub fn present(&self, frame: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
    }
}
