//! Turns the CPU's particles into batches that any renderer can draw.
//!
//! This is the twin of `shaders/src/draw/`. It uses floats, so it matches closely, not exactly. The
//! axes are the simulation's, with y up.

mod observe;
mod path;
mod ribbons;
mod sprites;
mod stance;
mod surface;
pub mod textures;

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Mat3A, Vec2, Vec3A};
use sparkcast_protocol::{
    Blend, EmitterHistory, EmitterSerial, Facing, Look, Program, Texture, Tick, Timeline,
};

use self::observe::Observer;
pub use self::ribbons::Edge;
pub use self::sprites::{Sprite, premultiplied};
pub use self::surface::{Detail, Lighting, Opacity, Surface};
use crate::CpuSimulation;
use crate::anchor::Anchors;

/// The camera that quads and ribbons are turned toward.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    /// What all positions count from, so that floats stay small anywhere in the world.
    pub center: DVec3,
    /// Its columns are the picture's right, up and backward.
    pub axes: Mat3A,
    /// From the centre. With no perspective it is the middle of the picture.
    pub eye: Vec3A,
    pub is_flat: bool,
    /// How far the picture is behind the simulation's present, from 0 to 1 tick.
    pub behind: f32,
    /// The least width of what is drawn at the centre, and how that grows along each axis. A smaller quad
    /// would fall between pixels and flicker, so it is widened and dimmed.
    pub finest: (f32, Vec3A),
}

impl Viewpoint {
    #[inline(always)]
    fn least_size(&self, place: Vec3A) -> f32 {
        (self.finest.0 + self.finest.1.dot(place)).abs()
    }

    /// From the eye, or with no perspective across the picture.
    pub(crate) fn distance(&self, place: Vec3A) -> f32 {
        let way = place - self.eye;
        if self.is_flat { way.reject_from_normalized(self.axes.z_axis) } else { way }.length()
    }

    /// A vector from a place as the picture shows it, in world units.
    fn on_picture(&self, v: Vec3A, place: Vec3A) -> Vec2 {
        let v = self.axes.transpose_mul_vec3a(v);
        if self.is_flat {
            return v.truncate();
        }
        let place = self.axes.transpose_mul_vec3a(place - self.eye);
        v.truncate() - place.truncate() * (v.z / place.z)
    }

    /// A vector of the picture in the world.
    #[inline(always)]
    fn in_world(&self, v: Vec2) -> Vec3A {
        self.axes.x_axis * v.x + self.axes.y_axis * v.y
    }
}

/// All that there is to draw. Keep it between frames, and its memory is used again.
#[derive(Debug, Default)]
pub struct Drawing {
    /// Emitters that are drawn in another way, in order. No batch reaches across one.
    pub breaks: Vec<EmitterSerial>,
    /// Whether all colours are to be sRGB values, or all linear light. Without it each layer has its own.
    pub is_srgb: Option<bool>,
    /// In the order to draw them.
    pub batches: Vec<DrawBatch>,
    pub sprites: Vec<Sprite>,
    /// One for each sprite, up to the last whose batch has a surface or a mark.
    pub details: Vec<Detail>,
    /// Each is a ribbon: a stretch of `edges`, with a piece from each of them to the next.
    pub strips: Vec<Range<usize>>,
    pub edges: Vec<Edge>,
}

/// What one draw call can draw. It has sprites or strips, never both.
#[derive(Clone, Debug)]
pub struct DrawBatch {
    pub texture: Texture,
    /// The texture's columns and rows of frames.
    pub grid: [u16; 2],
    pub blend: Blend,
    /// Whether it blends as sRGB values, and [by default](Drawing::is_srgb) has those. Otherwise it is linear light.
    pub is_srgb: bool,
    pub lighting: Lighting,
    /// With a mesh there, each sprite stands for one.
    pub surface: Option<Arc<Surface>>,
    /// What the caller has [marked](Drawing::fill_marked) its layers with, or 0.
    pub mark: u32,
    is_sorted: bool,
    /// The first emitter that it has particles of.
    pub emitter: EmitterSerial,
    /// How many of the [breaks](Drawing::breaks) come before it.
    stretch: usize,
    pub sprites: Range<usize>,
    pub strips: Range<usize>,
}

impl Drawing {
    /// Replaces it with a simulation's particles, as of its last advance.
    pub fn fill(
        &mut self,
        simulation: &CpuSimulation,
        timeline: &Timeline,
        anchors: &Anchors,
        view: &Viewpoint,
    ) {
        self.fill_marked((simulation, timeline, anchors), view, |_, _| 0);
    }

    /// Likewise, keeping apart the layers that the caller draws in ways of its own. It marks each by its
    /// emitter's id and its name.
    pub fn fill_marked(
        &mut self,
        (simulation, timeline, anchors): (&CpuSimulation, &Timeline, &Anchors),
        view: &Viewpoint,
        mark: impl Fn(&str, &str) -> u32,
    ) {
        self.batches.clear();
        self.sprites.clear();
        self.details.clear();
        self.strips.clear();
        self.edges.clear();
        simulation.each_group(timeline, |running, source, _, pages| {
            let emitter = running.history.serial;
            let anchor = running.history.anchor.as_deref().and_then(|name| anchors.path(name));
            let observer = Observer::new(
                source,
                (running.history, anchor),
                (simulation.present(), timeline.stage()),
                (view, self.is_srgb),
            );
            let mark = mark(&running.history.id, &source.last_layer().name);
            let (look, sprites, strips) = (&*observer.look, self.sprites.len(), self.strips.len());
            if look.facing == Facing::Ribbon {
                ribbons::add(&observer, pages, &mut self.strips, &mut self.edges);
            } else if look.is_extended() || mark != 0 {
                let all = (&mut self.sprites, &mut self.details);
                sprites::add_extended(&observer, pages, all, mark != 0);
            } else {
                pages.iter().for_each(|page| sprites::add(&observer, page, &mut self.sprites));
            }
            let batch = DrawBatch {
                mark,
                stretch: self.breaks.partition_point(|&it| it < emitter),
                sprites: sprites..self.sprites.len(),
                strips: strips..self.strips.len(),
                ..DrawBatch::of(look, Some((running.history, simulation.present())))
            };
            append(&mut self.batches, batch);
        });
        self.sort(view.axes.z_axis);
    }

    /// Sorted batches that follow each other are sorted together, whatever they are drawn with.
    fn sort(&mut self, backward: Vec3A) {
        for run in std::mem::take(&mut self.batches)
            .chunk_by(|a, b| a.is_sorted && b.is_sorted && a.stretch == b.stretch)
        {
            if !run[0].is_sorted {
                self.batches.extend_from_slice(run);
                continue;
            }
            let mut all = Vec::new();
            for batch in run {
                all.extend(batch.sprites.clone().map(|index| {
                    let (sprite, detail) =
                        (self.sprites[index], batch.has_details().then(|| self.details[index]));
                    (backward.dot(sprite.center.into()), batch, sprite, detail)
                }));
            }
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (index, (_, batch, sprite, detail)) in (run[0].sprites.start..).zip(all) {
                self.sprites[index] = sprite;
                if let Some(detail) = detail {
                    self.details.resize(self.details.len().max(index + 1), detail);
                    self.details[index] = detail;
                }
                match self.batches.last_mut().filter(|last| last.material() == batch.material()) {
                    Some(last) => last.sprites.end = index + 1,
                    None => {
                        self.batches.push(DrawBatch { sprites: index..index + 1, ..batch.clone() })
                    }
                }
            }
        }
    }
}

impl DrawBatch {
    /// An empty one, for a program's layer with its usual values.
    pub fn of_layer(program: &Program, layer: usize) -> DrawBatch {
        let usual = |index: usize| program.values.get(index).copied().unwrap_or_default();
        DrawBatch::of(&program.layers[layer].look.bound(usual), None)
    }

    /// An empty one, for a look with its values, and for its emitter on a tick if it has one yet.
    pub fn of(look: &Look, emitter: Option<(&EmitterHistory, Tick)>) -> DrawBatch {
        let is_faded = |(history, tick): (&EmitterHistory, _)| {
            history.visible_within.is_some() || history.tint.at(tick).to_channels()[3] < 1.0
        };
        let has_surface = look.mesh.is_some() || look.has_surface();
        DrawBatch {
            texture: look.texture.clone(),
            grid: look.flipbook.map_or([1, 1], |it| [it.columns.max(1), it.rows.max(1)]),
            blend: look.blend,
            is_srgb: look.is_srgb,
            lighting: match look.facing {
                _ if !look.is_lit => Lighting::Unlit,
                Facing::Camera | Facing::Velocity | Facing::Ribbon if look.mesh.is_none() => {
                    Lighting::Rounded
                }
                _ => Lighting::Flat,
            },
            surface: has_surface.then(|| Surface::of(look, emitter.is_some_and(is_faded)).into()),
            mark: 0,
            is_sorted: look.is_sorted && look.facing != Facing::Ribbon,
            emitter: emitter.map_or(EmitterSerial(0), |it| it.0.serial),
            stretch: 0,
            sprites: 0..0,
            strips: 0..0,
        }
    }

    /// Whether its sprites have entries in [`Drawing::details`].
    pub fn has_details(&self) -> bool {
        self.surface.is_some() || self.mark != 0
    }

    fn material(&self) -> impl PartialEq + use<'_> {
        let kind = (self.is_srgb, self.is_sorted, self.strips.is_empty(), self.lighting);
        (&self.texture, self.grid, self.blend, kind, self.stretch, self.mark, &self.surface)
    }
}

/// Adds a batch, as part of the last one if they are drawn alike.
fn append(batches: &mut Vec<DrawBatch>, batch: DrawBatch) {
    match batches.last_mut() {
        _ if batch.sprites.is_empty() && batch.strips.is_empty() => {}
        Some(last) if last.material() == batch.material() => {
            (last.sprites.end, last.strips.end) = (batch.sprites.end, batch.strips.end)
        }
        _ => batches.push(batch),
    }
}
