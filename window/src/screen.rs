//! The window's surface, and the device that draws on it. Both are made anew when the device is lost.

use std::sync::Arc;

use wgpu::{Backend, CompositeAlphaMode, CurrentSurfaceTexture, TextureFormat, TextureView};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use sparkcast_viewer::Finish;
use sparkcast_viewer::{Error, Gpu, Size, Target};

pub(crate) struct Screen {
    pub gpu: Gpu,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    /// How an overlay's colours are weighted. Nothing for any other window.
    overlay: Option<Finish>,
    window: Arc<Window>,
}

impl Screen {
    pub fn open(
        events: &ActiveEventLoop,
        window: &Arc<Window>,
        is_overlay: bool,
    ) -> Result<Screen, Error> {
        let display = Box::new(events.owned_display_handle());
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(display);
        if is_overlay && cfg!(windows) {
            // Only DirectComposition gives a swap chain an alpha with every driver.
            descriptor.backends = wgpu::Backends::DX12;
            descriptor.backend_options.dx12.presentation_system =
                wgpu::Dx12SwapchainKind::DxgiFromVisual;
        }
        let instance = wgpu::Instance::new(descriptor.with_env());
        let surface = instance.create_surface(window.clone());
        let surface = surface.map_err(|error| Error::NoGpu(error.to_string()))?;
        let see_through = |adapter: &wgpu::Adapter| {
            transparency(adapter.get_info().backend, &surface.get_capabilities(adapter).alpha_modes)
        };
        // An opaque overlay would turn its monitor black.
        let suits = |adapter: &wgpu::Adapter| {
            adapter.is_surface_supported(&surface)
                && (!is_overlay || see_through(adapter).is_some())
        };
        let (adapter, gpu) = Gpu::choose(&instance, suits).map_err(|error| match error {
            Error::NoGpu(why) if is_overlay => {
                Error::NoGpu(format!("an overlay needs a transparent window, and {why}"))
            }
            error => error,
        })?;
        let able = surface.get_capabilities(&adapter);
        let config = surface.get_default_config(&adapter, 1, 1);
        let mut config =
            config.ok_or_else(|| Error::NoGpu("it cannot draw to this window".to_owned()))?;
        // egui blends its text in gamma space.
        let plain = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
        config.format =
            able.formats.into_iter().find(|it| plain.contains(it)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let overlay = see_through(&adapter).filter(|_| is_overlay).map(|(mode, finish)| {
            config.alpha_mode = mode;
            finish
        });
        tracing::info!("drawing with {}", gpu.name());
        Ok(Screen { gpu, surface, config, is_configured: false, overlay, window: window.clone() })
    }

    pub fn format(&self) -> TextureFormat {
        self.config.format
    }

    pub fn target<'a>(&self, view: &'a TextureView) -> Target<'a> {
        let finish = self.overlay.unwrap_or(Finish::Premultiplied);
        Target::new(view).finished(finish).with_background(self.overlay.is_none())
    }

    pub fn size(&self) -> Size {
        let (size, limit) =
            (self.window.inner_size(), self.gpu.device.limits().max_texture_dimension_2d);
        Size { width: size.width.clamp(1, limit), height: size.height.clamp(1, limit) }
    }

    /// The next texture to draw into, unless the window is hidden or changing.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        self.gpu.check()?;
        // Windows gives a minimised window no size, and no swap chain fits that.
        let inner = self.window.inner_size();
        if inner.width == 0 || inner.height == 0 {
            return Ok(None);
        }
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
            CurrentSurfaceTexture::Success(it) | CurrentSurfaceTexture::Suboptimal(it) => {
                Ok(Some(it))
            }
            CurrentSurfaceTexture::Lost => {
                Err(Error::Gpu("the window's surface is lost".to_owned()))
            }
            // Only a poll tells of a lost device.
            _ => self.gpu.finish().map(|()| None),
        }
    }

    pub fn present(&self, frame: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
    }
}

/// The mode in which a surface lets the desktop through, and the colours that it then wants.
fn transparency(
    backend: Backend,
    modes: &[CompositeAlphaMode],
) -> Option<(CompositeAlphaMode, Finish)> {
    use CompositeAlphaMode::{Inherit, PostMultiplied, PreMultiplied};
    let mode =
        [PreMultiplied, PostMultiplied, Inherit].into_iter().find(|it| modes.contains(it))?;
    // Core Animation takes colours as premultiplied, whatever wgpu calls the mode (gfx-rs/wgpu#9896).
    let is_straight = mode == PostMultiplied && backend != Backend::Metal;
    Some((mode, if is_straight { Finish::Straight } else { Finish::Premultiplied }))
}

#[cfg(test)]
mod tests {
    use CompositeAlphaMode::*;

    use super::*;

    /// The lists are those of wgpu-hal's back ends.
    #[test]
    fn an_overlay_has_the_colours_that_its_compositor_wants_and_is_never_opaque() {
        let composed = [Auto, Inherit, Opaque, PostMultiplied, PreMultiplied];
        assert_eq!(
            transparency(Backend::Dx12, &composed),
            Some((PreMultiplied, Finish::Premultiplied))
        );
        assert_eq!(transparency(Backend::Dx12, &[Opaque]), None);
        let modes = [Opaque, PostMultiplied];
        assert_eq!(
            transparency(Backend::Metal, &modes),
            Some((PostMultiplied, Finish::Premultiplied))
        );
        assert_eq!(transparency(Backend::Vulkan, &modes), Some((PostMultiplied, Finish::Straight)));
    }
}
