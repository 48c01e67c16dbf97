//! The text over the picture.

use egui::{Align2, Color32, RichText};
use sparkcast_effect::gallery;
use winit::event::WindowEvent;
use winit::window::Window;

use super::feed::Standing;
use crate::{Gpu, Target};

const MARGIN: f32 = 14.0;
const BRIGHT: Color32 = Color32::from_gray(225);
const DIM: Color32 = Color32::from_gray(140);
const GOOD: Color32 = Color32::from_rgb(90, 220, 140);
const BAD: Color32 = Color32::from_rgb(255, 170, 70);

/// What there is to tell.
pub(super) struct Status<'a> {
    pub standing: Standing<'a>,
    pub particles: u64,
    pub halvings: u32,
    pub is_catching_up: bool,
    pub frames_per_second: f64,
}

impl Status<'_> {
    pub fn summary(&self) -> String {
        let Status { standing: Standing { name, state, .. }, particles, frames_per_second, .. } =
            self;
        let subset = match self.halvings {
            0 => String::new(),
            halvings => format!(" (showing 1 in {})", 1 << halvings),
        };
        let behind = if self.is_catching_up { " · catching up" } else { "" };
        format!(
            "{name} · {state} · {particles} particles{subset} · {frames_per_second:.0} fps{behind}"
        )
    }
}

pub(super) struct Hud {
    input: egui_winit::State,
    renderer: egui_wgpu::Renderer,
    help: String,
}

impl Hud {
    pub fn new(gpu: &Gpu, window: &Window, format: wgpu::TextureFormat) -> Hud {
        let (context, scale) = (egui::Context::default(), Some(window.scale_factor() as f32));
        let keys = (1..=9).zip(gallery::all()).map(|(key, (name, _))| format!("{key} {name}"));
        let keys = keys.collect::<Vec<_>>().join("    ");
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
            help: format!(
                "{keys}\ndrag: lead the swarm    right-drag: orbit    wheel: zoom    F: frame"
            ),
        }
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        _ = self.input.on_window_event(window, event);
    }

    pub fn draw(&mut self, gpu: &Gpu, window: &Window, target: &wgpu::Texture, status: &Status) {
        let context = self.input.egui_ctx().clone();
        let input = self.input.take_egui_input(window);
        let mut output = context.run_ui(input, |ui| lay_out(ui.ctx(), status, &self.help));
        let shapes =
            context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point: output.pixels_per_point,
        };
        for (id, changes) in output.textures_delta.set.drain() {
            for change in &changes {
                self.renderer.update_texture(&gpu.device, &gpu.queue, id, change);
            }
        }
        let mut encoder = gpu.encoder();
        self.renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &shapes, &screen);
        let view = target.create_view(&Default::default());
        let pass = Target::new(&view).begin(&mut encoder, wgpu::LoadOp::Load);
        self.renderer.render(&mut pass.forget_lifetime(), &shapes, &screen);
        gpu.queue.submit([encoder.finish()]);
        for id in std::mem::take(&mut output.textures_delta.free) {
            self.renderer.free_texture(&id);
        }
    }
}

fn lay_out(context: &egui::Context, status: &Status, help: &str) {
    let corner = |name, corner, offset: [f32; 2]| {
        egui::Area::new(egui::Id::unique(name)).anchor(corner, offset).interactable(false)
    };
    let line = |text: RichText| egui::Label::new(text).selectable(false).extend();
    corner("status", Align2::LEFT_TOP, [MARGIN, MARGIN]).show(context, |ui| {
        ui.horizontal(|ui| {
            let (_, lamp) = ui.allocate_space([10.0, 16.0].into());

            ui.painter().circle_filled(
                lamp.center(),
                4.0,
                if status.standing.is_well { GOOD } else { BAD },
            );
            ui.add(line(RichText::new(status.summary()).color(BRIGHT).size(14.0)));
        });

        if let Some(trouble) = status.standing.trouble {
            ui.add(line(
                RichText::new(trouble).color(BAD).background_color(Color32::from_black_alpha(220)),
            ));
        }
    });
    corner("help", Align2::LEFT_BOTTOM, [MARGIN, -MARGIN]).show(context, |ui| {
        ui.add(line(RichText::new(help).color(DIM)));
    });
}
