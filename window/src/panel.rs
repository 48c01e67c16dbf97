//! What lies over the picture: a line of status, the panel below it, and a recording's scrubber.

use std::time::Duration;

use egui::{Align2, Color32, Context, RichText, Ui};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};

use crate::controls::Act;
use crate::feed::{FeedState, Progress, Wish};

const MARGIN: f32 = 14.0;
const PANEL_WIDTH: f32 = 290.0;
const BRIGHT: Color32 = Color32::from_gray(225);
const DIM: Color32 = Color32::from_gray(140);
const GOOD: Color32 = Color32::from_rgb(90, 220, 140);
const BAD: Color32 = Color32::from_rgb(255, 170, 70);
const ACCENT: Color32 = Color32::from_rgb(190, 90, 30);
const GLASS: Color32 = Color32::from_rgba_premultiplied(14, 15, 20, 232);
const HELP: &str =
    "Tab: panel    1 to 9: fire    drag: lead or orbit    wheel: zoom    F: frame    S: screenshot";

/// What there is to tell.
pub(crate) struct Status<'a> {
    pub feed_state: FeedState<'a>,
    /// The window's own word, such as where a screenshot went.
    pub note: Option<&'a str>,
    pub adapter: &'a str,
    pub particles: u64,
    pub halvings: u32,
    pub is_catching_up: bool,
    pub is_following: bool,
    pub frames_per_second: f64,
}

impl Status<'_> {
    pub fn summary(&self) -> String {
        let Status {
            feed_state: FeedState { name, state, progress, .. },
            particles,
            frames_per_second,
            ..
        } = self;
        let subset = match self.halvings {
            0 => String::new(),
            halvings => format!(" (showing 1 in {})", 1 << halvings),
        };
        let tick = progress
            .filter(|it| !it.is_playing)
            .map(|it| format!(" at tick {}", it.now))
            .unwrap_or_default();
        let behind = if self.is_catching_up { " · catching up" } else { "" };
        format!(
            "{name} · {state}{tick} · {particles} particles{subset} · {frames_per_second:.0} fps{behind}"
        )
    }
}

pub(crate) fn set_style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.interaction.selectable_labels = false;
        (style.spacing.item_spacing, style.spacing.button_padding) =
            ([6.0, 6.0].into(), [8.0, 3.0].into());
        let visuals = &mut style.visuals;
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, Color32::WHITE);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(38, 40, 50);
        visuals.widgets.inactive.fg_stroke.color = BRIGHT;
    });
}

/// Adds what the user clicked to `acts`.
pub(crate) fn lay_out(context: &Context, status: &Status, is_open: bool, acts: &mut Vec<Act>) {
    let corner = |name, corner, offset: [f32; 2]| {
        egui::Area::new(egui::Id::unique(name)).anchor(corner, offset).movable(false)
    };
    corner("status", Align2::LEFT_TOP, [MARGIN, MARGIN]).show(context, |ui| {
        ui.horizontal(|ui| {
            let (_, lamp) = ui.allocate_space([10.0, 16.0].into());
            ui.painter().circle_filled(
                lamp.center(),
                4.0,
                if status.feed_state.is_well { GOOD } else { BAD },
            );
            let line = egui::Label::new(RichText::new(status.summary()).color(BRIGHT).size(14.0));
            acts.extend(
                ui.add(line.extend().sense(egui::Sense::click()))
                    .clicked()
                    .then_some(Act::TogglePanel),
            );
        });
        for (text, color) in [(status.feed_state.trouble, BAD), (status.note, BRIGHT)] {
            text.map(|text| {
                ui.add(
                    egui::Label::new(RichText::new(text).color(color).background_color(GLASS))
                        .extend(),
                )
            });
        }
        if is_open {
            glass().show(ui, |ui| {
                ui.set_width(PANEL_WIDTH);
                let room =
                    (context.content_rect().height() - ui.cursor().top() - 5.0 * MARGIN).max(60.0);
                let scrolled =
                    egui::ScrollArea::vertical().min_scrolled_height(room).max_height(room);
                scrolled.show(ui, |ui| panel(ui, status, acts));
            });
        }
    });
    let bottom = corner("bottom", Align2::LEFT_BOTTOM, [MARGIN, -MARGIN]);
    match status.feed_state.progress {
        Some(progress) => {
            bottom.show(context, |ui| _ = glass().show(ui, |ui| scrubber(ui, progress, acts)))
        }
        None => bottom.interactable(false).show(context, |ui| {
            _ = ui.add(egui::Label::new(RichText::new(HELP).color(DIM)).extend())
        }),
    };
}

fn glass() -> egui::Frame {
    egui::Frame::new()
        .fill(GLASS)
        .stroke((1.0, Color32::from_gray(48)))
        .corner_radius(8)
        .inner_margin(10)
}

fn panel(ui: &mut Ui, status: &Status, acts: &mut Vec<Act>) {
    let FeedState { name, link, scenes, effects, .. } = status.feed_state;
    ui.horizontal(|ui| {
        for (label, is_following) in [("Shared camera", true), ("Free", false)] {
            let button = egui::Button::new(label).selected(status.is_following == is_following);
            acts.extend(ui.add(button).clicked().then_some(Act::Follow(is_following)));
        }
        acts.extend(ui.button("Screenshot").clicked().then_some(Act::Screenshot));
    });
    let millis = |time: Duration| format!("{:.1} ms", time.as_secs_f64() * 1000.0);
    let figures = [
        ("Round trip", link.map(|it| millis(it.round_trip))),
        ("Clock error", link.map(|it| format!("at most {}", millis(it.clock_error)))),
        ("Particles", Some(status.particles.to_string())),
        ("Adapter", Some(status.adapter.to_owned())),
    ];
    egui::Grid::new("figures").num_columns(2).min_row_height(0.0).spacing([14.0, 6.0]).show(
        ui,
        |ui| {
            for (label, figure) in
                figures.into_iter().filter_map(|(label, figure)| Some((label, figure?)))
            {
                ui.label(RichText::new(label).color(DIM));
                ui.add(egui::Label::new(RichText::new(figure).color(BRIGHT)).truncate());
                ui.end_row();
            }
        },
    );
    acts.extend(choose(ui, "Scenes", scenes, name).map(|scene| Act::Wish(Wish::Visit(scene))));
    acts.extend(choose(ui, "Fire an effect", effects, "").map(Act::Fire));
}

/// A heading and a button for each name. Gives the one that was clicked.
fn choose(ui: &mut Ui, heading: &str, names: &[String], current: &str) -> Option<String> {
    names.first()?;
    ui.separator();
    ui.label(RichText::new(heading).color(DIM));
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        for name in names {
            if ui
                .add(
                    egui::Button::new(name)
                        .selected(name == current)
                        .wrap_mode(egui::TextWrapMode::Extend),
                )
                .clicked()
            {
                clicked = Some(name.clone());
            }
        }
    });
    clicked
}

fn scrubber(ui: &mut Ui, Progress { first, now, last, is_playing }: Progress, acts: &mut Vec<Act>) {
    let clock = |tick: Tick| {
        let tenths = (tick - first) * 10 / TICKS_PER_SECOND;
        format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
    };
    ui.horizontal(|ui| {
        let button = egui::Button::new(if is_playing { "Pause" } else { "Play" })
            .min_size([56.0, 0.0].into());
        acts.extend(ui.add(button).clicked().then_some(Act::Wish(Wish::PlayOrPause)));
        ui.spacing_mut().slider_width =
            (ui.ctx().content_rect().width() - 2.0 * MARGIN - 220.0).max(40.0);
        let mut played = now - first;
        if ui
            .add(
                egui::Slider::new(&mut played, 0..=last - first)
                    .show_value(false)
                    .smart_aim(false)
                    .trailing_fill(true),
            )
            .changed()
        {
            acts.push(Act::Wish(Wish::Seek(first + played)));
        }
        ui.label(
            RichText::new(format!("{} / {}", clock(now), clock(last))).color(BRIGHT).monospace(),
        );
    });
}
