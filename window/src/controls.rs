//! What the pointer and the keys do.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};
use serde_json::{Value, json};
use sparkcast_effect::gallery;
use sparkcast_protocol::{Position, Setup, Stage, TICKS_PER_SECOND, Tick, Timeline, Trait};
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, KeyCode, NamedKey};

use crate::feed::Wish;
use sparkcast_viewer::{Camera, Size};

/// How much one notch of the wheel zooms.
const ZOOM: f64 = 1.15;
const PIXELS_PER_NOTCH: f64 = 50.0;
const FIRED_SECONDS: u32 = 3;
/// Gallery effects are made for a view of about this many units, and are scaled to suit others.
const USUAL_HEIGHT: f64 = 12.0;
/// They fire the gallery's effects, in its order.
#[rustfmt::skip]
const NUMBER_KEYS: [KeyCode; 9] = [
    KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3, KeyCode::Digit4, KeyCode::Digit5,
    KeyCode::Digit6, KeyCode::Digit7, KeyCode::Digit8, KeyCode::Digit9,
];

enum Drag {
    Orbit,
    Pan,
    Lead(Handle),
}

/// What a drag moves.
struct Handle {
    emitter: String,
    /// `position` or `target`.
    field: &'static str,
}

/// What the user asks for, of the window or of its feed.
pub(crate) enum Act {
    Wish(Wish),
    /// At the middle of the view.
    Fire(String),
    TogglePanel,
    ToggleFullscreen,
    Follow(bool),
    Screenshot,
    RestartGpu,
    Close,
}

/// The picture that the camera is made for, and where the window lies in it.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    pub size: Size,
    pub corner: [u32; 2],
}

pub(crate) struct Controls {
    pub camera: Camera,
    /// Whether the camera is still the scene's own, or follows what is there. Moving it ends that.
    pub is_following: bool,
    /// One screen of a wall must not look elsewhere than the others.
    is_locked: bool,
    /// From the middle of the wall, up and to the right, in heights of the wall.
    pointer: DVec2,
    drag: Option<Drag>,
    stage: Stage,
}

impl Controls {
    pub fn new(camera: Camera, is_following: bool, is_locked: bool) -> Controls {
        Controls {
            camera,
            is_following,
            is_locked,
            pointer: DVec2::ZERO,
            drag: None,
            stage: Stage::default(),
        }
    }

    pub fn follow(&mut self, is_following: bool) {
        if !self.is_locked {
            self.is_following = is_following;
        }
    }

    /// `is_taken` says that the event fell on the panel.
    pub fn handle(
        &mut self,
        event: &WindowEvent,
        is_taken: bool,
        wall: Wall,
        (timeline, now): (&Timeline, Tick),
    ) -> Option<Act> {
        self.stage = timeline.stage();
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                let pixel =
                    DVec2::new(position.x, position.y) + DVec2::from(wall.corner.map(f64::from));
                let (width, height) = (f64::from(wall.size.width), f64::from(wall.size.height));
                self.point(DVec2::new(pixel.x - width / 2.0, height / 2.0 - pixel.y) / height)
                    .map(Act::Wish)
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } if !is_taken => {
                self.drag = match button {
                    MouseButton::Left => Some(
                        nearest_handle(timeline, now, self.pointed_at())
                            .map_or(Drag::Orbit, Drag::Lead),
                    ),
                    MouseButton::Middle => Some(Drag::Pan),
                    _ => Some(Drag::Orbit),
                };
                self.drag.take_if(|drag| self.is_locked && !matches!(drag, Drag::Lead(_)));
                self.hold_camera();
                self.point(self.pointer).map(Act::Wish)
            }
            WindowEvent::MouseInput { .. } | WindowEvent::Focused(false) => {
                self.drag = None;
                None
            }
            WindowEvent::MouseWheel { delta, .. } if !is_taken && !self.is_locked => {
                let notches = match *delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                };
                self.camera.height = (self.camera.height * ZOOM.powf(-notches)).clamp(1e-4, 1e7);
                Some(Act::Follow(false))
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() =>
            {
                self.press(event)
            }
            _ => None,
        }
    }

    pub fn fire_at_middle(&mut self, effect: String) -> Wish {
        self.fire(effect, self.camera.center)
    }

    fn fire(&mut self, effect: String, at: DVec3) -> Wish {
        self.hold_camera();
        Wish::Fire(effect, fired_fields(self.stage.flip(at.into()), self.camera.height))
    }

    /// A camera that went on framing would move the world from under the pointer.
    fn hold_camera(&mut self) {
        if self.stage.camera.is_none() {
            self.follow(false);
        }
    }

    fn press(&mut self, event: &KeyEvent) -> Option<Act> {
        let letter = event.logical_key.to_text().unwrap_or_default().to_lowercase();
        Some(match (&event.logical_key, &*letter) {
            (Key::Named(NamedKey::ArrowLeft), _) => Act::Wish(Wish::Skip(-TICKS_PER_SECOND)),
            (Key::Named(NamedKey::ArrowRight), _) => Act::Wish(Wish::Skip(TICKS_PER_SECOND)),
            (_, ",") => Act::Wish(Wish::Skip(-1)),
            (_, ".") => Act::Wish(Wish::Skip(1)),
            _ if event.repeat => return None,
            (Key::Named(NamedKey::Space), _) => Act::Wish(Wish::PlayOrPause),
            (Key::Named(NamedKey::Home), _) => Act::Wish(Wish::Seek(Tick::DAWN)),
            (Key::Named(NamedKey::End), _) => Act::Wish(Wish::Seek(Tick::NEVER)),
            (Key::Named(NamedKey::Tab), _) => Act::TogglePanel,
            (Key::Named(NamedKey::F5), _) => Act::RestartGpu,
            (Key::Named(NamedKey::F11), _) => Act::ToggleFullscreen,
            (Key::Named(NamedKey::Escape), _) => Act::Close,
            (_, "f") => Act::Follow(true),
            (_, "s") => Act::Screenshot,
            _ => {
                let number = NUMBER_KEYS.iter().position(|&key| event.physical_key == key)?;
                Act::Wish(self.fire(gallery::all().nth(number)?.0.to_owned(), self.pointed_at()))
            }
        })
    }

    fn point(&mut self, pointer: DVec2) -> Option<Wish> {
        let moved = pointer - std::mem::replace(&mut self.pointer, pointer);
        match self.drag.as_ref()? {
            Drag::Lead(Handle { emitter, field }) => {
                let to = self.stage.flip(self.pointed_at().into());
                return Some(Wish::Move(json!({ "type": "move", "id": emitter, *field: to })));
            }
            Drag::Orbit => {
                self.camera.yaw -= moved.x * PI;
                self.camera.pitch = (self.camera.pitch - moved.y * PI).clamp(-FRAC_PI_2, FRAC_PI_2);
            }
            Drag::Pan => self.camera.center -= self.in_world(moved),
        }
        self.is_following &= moved == DVec2::ZERO;
        None
    }

    fn in_world(&self, on_screen: DVec2) -> DVec3 {
        self.camera.orientation() * (on_screen * self.camera.height).extend(0.0)
    }

    /// The point under the pointer, in the plane through the camera's centre.
    fn pointed_at(&self) -> DVec3 {
        let limit = DVec3::splat(Position::LIMIT);
        (self.camera.center + self.in_world(self.pointer)).clamp(-limit, limit)
    }
}

/// The twin of `web/view/firing.js`. `height` is the view's, in units.
fn fired_fields(position: [f64; 3], height: f64) -> Value {
    let scale = (height / USUAL_HEIGHT).clamp(*Setup::SCALES.start(), *Setup::SCALES.end());
    json!({ "position": position, "scale": scale, "schedule": { "lifetime": FIRED_SECONDS, "cycles": 1 } })
}

/// Of the emitters and targets that particles are drawn to or trail from, the nearest to a point.
fn nearest_handle(timeline: &Timeline, now: Tick, point: DVec3) -> Option<Handle> {
    let running = timeline.emitters().filter(|history| history.current.last_birth() >= Some(now));
    let handles = running.filter_map(|history| {
        let (program, _) = timeline.program(&history.current)?;
        let (field, track) = if program.has_target() {
            ("target", &history.target)
        } else {
            let is_trail = program
                .layers
                .iter()
                .any(|it| it.emit.as_ref().is_some_and(|emit| emit.per_distance.is_some()));
            let follows = is_trail || program.uses(Trait::ToEmitter);
            follows.then_some(("position", &history.position))?
        };
        let distance = point.distance(track.at(now).to_units().into());
        Some((distance, Handle { emitter: history.id.clone(), field }))
    });
    handles.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_fires_what_the_page_does() {
        let file: Value =
            serde_json::from_str(include_str!("../../tests/fixtures/firing.json")).unwrap();
        let numbered = gallery::all().take(NUMBER_KEYS.len()).map(|(name, _)| name);
        assert_eq!(Value::from_iter(numbered), file["numbered"]);
        for case in file["cases"].as_array().unwrap() {
            let position = serde_json::from_value(case["fields"]["position"].clone()).unwrap();
            assert_eq!(fired_fields(position, case["height"].as_f64().unwrap()), case["fields"]);
        }
    }
}
