//! Draws egui over the picture.

use winit::event::WindowEvent;
use winit::window::Window;

use sparkcast_viewer::{Gpu, Target};

pub(crate) struct Hud {
    input: egui_winit::State,
    renderer: egui_wgpu::Renderer,
}

impl Hud {
    pub fn new(gpu: &Gpu, window: &Window, format: wgpu::TextureFormat) -> Hud {
        let (context, scale) = (egui::Context::default(), Some(window.scale_factor() as f32));
        super::panel::set_style(&context);
        Hud {
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                window,
                scale,
                None,
                None,
            ),
            renderer: egui_wgpu::Renderer::new(&gpu.device, format, Default::default()),
        }
    }

    /// Says whether the event fell on something of egui's. Keys are all the window's own.
    pub fn handle(&mut self, window: &Window, event: &WindowEvent) -> bool {
        !matches!(event, WindowEvent::KeyboardInput { .. })
            && self.input.on_window_event(window, event).consumed
    }

    /// Whether a button went down or up since the last frame. egui acts on that only in the next.
    pub fn has_click_waiting(&self) -> bool {
        let events = &self.input.egui_input().events;
        events.iter().any(|event| matches!(event, egui::Event::PointerButton { .. }))
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        window: &Window,
        target: &Target,
        mut lay_out: impl FnMut(&egui::Context),
    ) {
        let context = self.input.egui_ctx().clone();
        let input = self.input.take_egui_input(window);
        let mut output = context.run_ui(input, |ui| lay_out(ui.ctx()));
        let shapes =
            context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [target.size().width, target.size().height],
            pixels_per_point: output.pixels_per_point,
        };
        for (id, changes) in output.textures_delta.set.drain() {
            for change in &changes {
                self.renderer.update_texture(&gpu.device, &gpu.queue, id, change);
            }
        }
        if !shapes.is_empty() {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            self.renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &shapes, &screen);
            let pass = target.begin(&mut encoder, wgpu::LoadOp::Load);
            self.renderer.render(&mut pass.forget_lifetime(), &shapes, &screen);
            gpu.queue.submit([encoder.finish()]);
        }
        for id in std::mem::take(&mut output.textures_delta.free) {
            self.renderer.free_texture(&id);
        }
    }
}
