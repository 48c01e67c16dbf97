//! What the pointer and the keys do.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};
use sparkcast_effect::gallery;
use sparkcast_protocol::{Position, Stage, Tick, Timeline, UpdateKind};
use winit::event::{ElementState, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::feed::{Handle, Wish};
use crate::{Camera, Size};

/// How much one notch of the wheel zooms.
const ZOOM: f64 = 1.15;
const PIXELS_PER_NOTCH: f64 = 50.0;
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

pub(super) struct Controls {
    pub camera: Camera,
    /// Whether the camera is still the scene's own, or follows what is there.
    /// Taking hold of anything ends that.
    pub is_framing: bool,
    /// From the middle of the window, up and to the right, in heights of the window.
    pointer: DVec2,
    drag: Option<Drag>,
    stage: Stage,
}

impl Controls {
    pub fn new(camera: Camera, is_framing: bool) -> Controls {
        Controls { camera, is_framing, pointer: DVec2::ZERO, drag: None, stage: Stage::default() }
    }

    /// Takes in an event, and gives what it asks of the server.
    pub fn handle(
        &mut self,
        event: &WindowEvent,
        size: Size,
        timeline: &Timeline,
        now: Tick,
    ) -> Option<Wish> {
        self.stage = timeline.stage();
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                let (width, height) = (f64::from(size.width), f64::from(size.height));
                self.point(DVec2::new(position.x - width / 2.0, height / 2.0 - position.y) / height)
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => {
                self.is_framing = false;
                self.drag = Some(match button {
                    MouseButton::Left => nearest_handle(timeline, now, self.pointed_at())
                        .map_or(Drag::Orbit, Drag::Lead),
                    MouseButton::Middle => Drag::Pan,
                    _ => Drag::Orbit,
                });
                self.point(self.pointer)
            }
            WindowEvent::MouseInput { .. } | WindowEvent::Focused(false) => {
                self.drag = None;
                None
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match *delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                };
                self.is_framing = false;
                self.camera.height = (self.camera.height * ZOOM.powf(-notches)).clamp(1e-4, 1e7);
                None
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() && !event.repeat =>
            {
                self.is_framing |= event.physical_key == PhysicalKey::Code(KeyCode::KeyF);
                let number = NUMBER_KEYS.iter().position(|&key| event.physical_key == key)?;
                Some(Wish::Fire(gallery::all().nth(number)?.0, self.wished_for()))
            }
            _ => None,
        }
    }

    fn point(&mut self, pointer: DVec2) -> Option<Wish> {
        let moved = pointer - std::mem::replace(&mut self.pointer, pointer);
        match self.drag.as_ref()? {
            Drag::Lead(handle) => return Some(Wish::Move(handle.clone(), self.wished_for())),
            Drag::Orbit => {
                self.camera.yaw -= moved.x * PI;
                self.camera.pitch = (self.camera.pitch - moved.y * PI).clamp(-FRAC_PI_2, FRAC_PI_2);
            }
            Drag::Pan => self.camera.center -= self.in_world(moved),
        }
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

    fn wished_for(&self) -> DVec3 {
        self.stage.flip(self.pointed_at().into()).into()
    }
}

/// Of the emitters and targets that particles are drawn to or trail from, the nearest to a point.
fn nearest_handle(timeline: &Timeline, now: Tick, point: DVec3) -> Option<Handle> {
    let running = timeline.emitters().filter(|history| history.current.last_birth() >= Some(now));
    let handles = running.filter_map(|history| {
        let (program, _) = timeline.program(&history.current)?;
        let uses = |kinds: [UpdateKind; 2]| kinds.into_iter().any(|kind| program.uses(kind));
        let (field, track) = if uses([UpdateKind::AttractToTarget, UpdateKind::HomeOnTarget]) {
            ("target", &history.target)
        } else {
            let is_trail = program
                .layers
                .iter()
                .any(|it| it.emit.as_ref().is_some_and(|emit| emit.per_distance.is_some()));
            let follows =
                is_trail || uses([UpdateKind::AttractToEmitter, UpdateKind::HomeOnEmitter]);
            follows.then_some(("position", &history.position))?
        };
        let distance = point.distance(track.at(now).to_units().into());
        Some((distance, Handle { emitter: history.id.clone(), field }))
    });
    handles.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
}
