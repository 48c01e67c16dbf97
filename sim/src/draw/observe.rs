//! Reads a slot as floats: where its particle is at the picture's moment, and its colour.

use std::array;
use std::borrow::Cow;
use std::sync::LazyLock;

use glam::{DVec3, Mat3A, Vec3A, Vec4};
use sparkcast_protocol::{Blend, EmitterHistory, Facing, Look, Stage, Tick, to_linear};

use super::Viewpoint;
use super::path::{Path, to_units};
use crate::anchor;
use crate::births::Birth;
use crate::cpu::page::{Occupant, PageState};
use crate::fixed::ONE;
use crate::life::Source;
use crate::look::{Age, inherited_color, mix};
use crate::pose::Pose;
use crate::update::State;

const SRGB_STEPS: usize = 4096;
/// Near enough to sRGB's, for a factor.
const GAMMA: f32 = 2.2;

/// The light of each sRGB value. Three powers a particle would cost as much as all the rest.
static LINEAR: LazyLock<[f32; SRGB_STEPS]> = LazyLock::new(|| {
    array::from_fn(|step| to_linear(step as f64 / (SRGB_STEPS - 1) as f64) as f32)
});

/// What one group's particles share.
pub(super) struct Observer<'a> {
    pub view: &'a Viewpoint,
    pub source: &'a Source<'a>,
    pub history: &'a EmitterHistory,
    pub anchor: Option<&'a anchor::Path>,
    /// Its layer's, with the emitter's values.
    pub look: Cow<'a, Look>,
    /// Whether an ancestor's colour may have changed since it was inherited.
    is_inherited_color_stale: bool,
    pub present: Tick,
    y_down: bool,
    /// Of a position and of a velocity.
    units: [f32; 2],
    is_traced: bool,
    /// The frame that they are all in, if they are local.
    pub local: Option<Placement>,
    /// Whether it is a ribbon along the line to the target.
    pub is_beam: bool,
    /// Whether it gives sRGB values, whatever its layer blends as.
    is_srgb: bool,
    tint: Vec4,
    linear: &'static [f32; SRGB_STEPS],
}

/// A frame at the picture's moment.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    origin: DVec3,
    scale: f32,
    turn: Option<Mat3A>,
}

impl Placement {
    fn new(origin: DVec3, pose: &Pose) -> Placement {
        let [x, y, z] = pose.matrix.map(|row| to_units(row, 1.0 / ONE as f32));
        Placement {
            origin,
            scale: pose.scale() as f32,
            turn: Some(Mat3A::from_cols(x, y, z).transpose()),
        }
    }
}

/// A live particle.
pub(super) struct Seen {
    pub age: Age,
    pub born: Tick,
    /// In ticks. It is negative for one that is due later in the last tick than the picture's moment.
    pub since_due: f32,
    /// From the view's centre.
    pub position: Vec3A,
    /// In world units.
    pub path: Path,
    /// Its frame's.
    pub scale: f32,
    pub turn: Option<Mat3A>,
    /// How far along the line to the target it is, from 0 to 1.
    pub along: f32,
    pub trace: u32,
}

impl<'a> Observer<'a> {
    pub fn new(
        source: &'a Source<'a>,
        (history, anchor): (&'a EmitterHistory, Option<&'a anchor::Path>),
        (present, stage): (Tick, Stage),
        (view, is_srgb): (&'a Viewpoint, Option<bool>),
    ) -> Observer<'a> {
        let layer = source.last_layer();
        let local = source.layer(0).is_local.then(|| {
            let phase = (view.behind * 256.0) as u8;
            let origin = source.origin.birthplace(present, phase).to_units().into();
            let now = Placement::new(origin, &source.poses.birth_pose(present, phase));
            let before = source.poses.sample_at(present - 1).scale() as f32;
            Placement { scale: mix(now.scale, before, view.behind), ..now }
        });
        Observer {
            view,
            source,
            history,
            anchor,
            look: source.values.look(&layer.look, present),
            is_inherited_color_stale: source
                .lineage
                .links
                .last()
                .is_some_and(|it| it.child.inherit_color)
                && !source.values.tracks.is_empty(),
            present,
            y_down: stage.y_down,
            units: [layer.position_bits, layer.velocity_bits]
                .map(|bits| 1.0 / (1u64 << bits) as f32),
            is_traced: layer.is_traced() && !layer.keeps_normal(),
            local,
            is_beam: layer.is_tethered() && layer.look.facing == Facing::Ribbon,
            is_srgb: is_srgb.unwrap_or(layer.look.is_srgb),
            tint: history.tint.at(present).to_channels().into(),
            linear: &LINEAR,
        }
    }

    #[inline(always)]
    pub fn observe(&self, page: &PageState, slot: usize, state: State) -> Seen {
        let (Occupant { who, origin, .. }, behind) = (page.occupants[slot], self.view.behind);
        let Placement { mut origin, mut scale, mut turn } = match self.local {
            Some(local) => local,
            None if page.is_posed => Placement::new(origin, &page.runners[slot].frame.pose),
            None => Placement { origin, scale: 1.0, turn: None },
        };
        let lived = (self.present.0 - who.born.0) as f32 + f32::from(who.phase) / 256.0;
        let mut path = Path::straight(to_units(state.velocity, self.units[1]), lived, behind);
        if self.is_traced {
            path = path.traced(state, self.units[0], lived, behind);
        }
        let turn_path = |path: &mut Path, turn: Mat3A| {
            (path.velocity, path.heading) = (turn * path.velocity, turn * path.heading)
        };
        let mut offset = (to_units(state.position, self.units[0]) - path.remainder) * scale;
        if let Some(turn) = self.local.and_then(|it| it.turn) {
            turn_path(&mut path, turn);
            offset = turn * offset;
        }
        let (mut since_due, mut along) = (lived - behind, 0.0);
        if self.source.is_tethered {
            let line;
            (line, along) = self.line(page.runners[slot].candidate.0);
            origin += if self.local.is_some() { line * f64::from(along) } else { DVec3::ZERO };
            if self.is_beam {
                let start = turn.unwrap_or_default() * Vec3A::from(self.look.pivot) * scale;
                // It takes over from the last one with no dark frame between them.
                (offset, since_due) =
                    (pinned(offset, start, line.as_vec3a(), along), since_due.max(0.0));
            }
        }
        let mut position = (origin - self.view.center).as_vec3a() + offset;
        if let Some(anchor) = self.anchor {
            let root = page.runners[slot].candidate.0;
            let (tick, phase) =
                if self.local.is_some() { (self.present, 0) } else { (root.tick, root.phase) };
            let anchor = anchor.at(tick, phase, self.y_down);
            let (rotation, size) =
                (Mat3A::from_quat(anchor.rotation.as_quat()), anchor.scale as f32);
            position = (anchor.position - self.view.center).as_vec3a()
                + rotation * (origin.as_vec3a() + offset) * size;
            turn_path(&mut path, rotation);
            (scale, turn) = (scale * size, Some(turn.map_or(rotation, |own| rotation * own)));
        }
        path.velocity *= scale;
        let (ticks, moving) = (since_due.max(0.0), path.moving.max(0.0));
        let age = Age { key: who.key, ticks, progress: ticks / who.life as f32, moving };
        Seen {
            age,
            born: who.born,
            since_due,
            position,
            path,
            scale,
            turn,
            along,
            trace: state.trace,
        }
    }

    /// The way from the emitter to its target that a root lies on, and how far along that it is.
    #[inline(never)]
    fn line(&self, root: Birth) -> (DVec3, f32) {
        let now = (self.present, (self.view.behind * 256.0) as u8);
        let (tick, phase) = if self.local.is_some() { now } else { (root.tick, root.phase) };
        let [start, end] = [self.source.origin, self.source.goal]
            .map(|it| DVec3::from(it.birthplace(tick, phase).to_units()));
        (end - start, self.source.way_along(root).unwrap_or(0) as f32 / 65_536.0)
    }

    /// See [`Sprite::color`](super::Sprite::color). `coverage` is the share of its quad that it fills.
    #[inline(always)]
    pub fn color(&self, (page, slot): (&PageState, usize), seen: &Seen, coverage: f32) -> Vec4 {
        let age = seen.age;
        let inherited = match self.is_inherited_color_stale {
            true => inherited_color(self.source, page.runners[slot].candidate, self.present),
            false => page.occupants[slot].inherited_color,
        };
        let look = &*self.look;
        let mut color = age.color(look) * (self.tint.truncate() * inherited).extend(1.0);
        if !self.is_srgb {
            let steps = (color.saturate() * (SRGB_STEPS - 1) as f32 + 0.5).as_u16vec4();
            let [red, green, blue] =
                [0, 1, 2].map(|i| self.linear[usize::from(steps[i]) % SRGB_STEPS]);
            color = Vec4::new(red, green, blue, color.w);
        }
        let mut fade = self.tint.w * age.alpha(look) * coverage;
        if let Some(limit) = self.history.visible_within {
            let left = (4.0 - 4.0 * self.view.distance(seen.position) / limit).clamp(0.0, 1.0);
            fade *= left * left * (3.0 - 2.0 * left);
        }
        let weight =
            if matches!(look.blend, Blend::Premultiplied | Blend::AddColor) { fade } else { 1.0 };
        let mut brightness = age.brightness(look);
        if self.is_srgb != look.is_srgb && brightness != 1.0 {
            brightness = brightness.powf(if self.is_srgb { 1.0 / GAMMA } else { GAMMA });
        }
        color * Vec3A::splat(brightness * weight).extend(fade)
    }
}

/// Leaves a beam's particle only what it strays sideways, and none of that at the beam's ends. `start` is
/// where the beam begins, and `line` the way to the target.
fn pinned(offset: Vec3A, start: Vec3A, line: Vec3A, along: f32) -> Vec3A {
    let on_line = start * (1.0 - along);
    let (stray, way) = (offset - on_line, (line - start).normalize_or_zero());
    on_line + (stray - way * stray.dot(way)) * 4.0 * along * (1.0 - along)
}
