//! Where an emitter's particles can be drawn, and whether a camera can see any of that.

use glam::{DMat4, DVec2, DVec3, DVec4, Vec3};
use sparkcast_protocol::{
    Band, EmitterHistory, Layer, Look, RangeKey, TICKS_PER_SECOND, Tick, Timeline, Values,
};

use crate::anchor::Path;
use crate::draw::Viewpoint;
use crate::plan::Running;

/// The longest that a position or a velocity can be, in its layer's scale.
const LONGEST: f64 = 1.74 * (1 << 30) as f64;
/// For quads that are widened, and for the filtering of their edges.
const MARGIN_PIXELS: f64 = 4.0;

/// All that is within a distance of a box.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    center: DVec3,
    half: DVec3,
    radius: f64,
}

/// How far a layer's quads get from their origin, in its effect's units.
fn radius_of(layer: &Layer, values: Values, tick: Tick) -> f64 {
    let unit = |bits: u32| 1.0 / (1u64 << bits) as f64;
    let travel = layer.radius.map_or(LONGEST, |share| f64::from(share) * f64::from(1 << 20));
    let Look { size, height, depth, stretch, summed, pivot, band, mesh, .. } =
        &*values.look(&layer.look, tick);
    let largest = |curve: &[RangeKey], is_summed| {
        let ends = curve.iter().flat_map(|key| key.1).fold(0.0, |most: f32, it| most.max(it.abs()));
        f64::from(ends) * if is_summed { 2.0 } else { 1.0 }
    };
    let side = largest(size, summed[0]).max(largest(height, summed[1])).max(largest(depth, false));
    let length = |point: [f32; 3]| f64::from(Vec3::from(point).length());
    let corner = match (band, mesh) {
        (Some(Band::Span([first, second])), _) => {
            length(*second) + (length(*first) + length(*second)) * side
        }
        (_, Some(_)) => side * (0.87 + length(*pivot)),
        _ => side * (0.71 + length(*pivot)),
    };
    // Perspective lengthens a tail toward the picture's edge.
    let tail =
        2.0 * f64::from(*stretch) * TICKS_PER_SECOND as f64 * LONGEST * unit(layer.velocity_bits);
    travel * unit(layer.position_bits) + corner + tail
}

impl Extent {
    fn around(points: impl Iterator<Item = DVec3>, radius: f64) -> Extent {
        let widen = |(low, high): (DVec3, DVec3), it| (low.min(it), high.max(it));
        let (low, high) = points.fold((DVec3::MAX, DVec3::MIN), widen);
        Extent { center: low.midpoint(high), half: (high - low) / 2.0, radius }
    }

    /// That of an emitter with no anchor, from a tick on, while its looks stay as they are.
    pub fn of(timeline: &Timeline, history: &EmitterHistory, tick: Tick) -> Extent {
        let born = tick - timeline.reach(history) - 1;
        let bursts = history.editions().flat_map(|it| &it.bursts).filter(|it| it.tick >= born);
        let mut layers = Running::each_of(timeline, history).flat_map(|it| &it.program.layers);
        let targets = layers.any(Layer::is_tethered).then(|| history.target.corners_from(born));
        let origins = history.position.corners_from(born).chain(targets.into_iter().flatten());
        let origins = origins.chain(bursts.filter_map(|it| it.position));
        let radii =
            Running::each_of(timeline, history).flat_map(|Running { program, values, .. }| {
                program.layers.iter().map(move |layer| radius_of(layer, values, tick))
            });
        let scale = history.scale.corners_from(born).max().unwrap_or_default().to_number();
        Extent::around(origins.map(|it| it.to_units().into()), radii.fold(0.0, f64::max) * scale)
    }

    /// As it is drawn at an anchor.
    pub fn anchored(self, anchor: &Path, y_down: bool) -> Extent {
        let scale = anchor.placements(y_down).map(|it| it.scale).fold(0.0, f64::max);
        let radius = (self.center.abs() + self.half).length() + self.radius;
        Extent::around(anchor.placements(y_down).map(|it| it.position), radius * scale)
    }
}

/// What one picture shows.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    view: Viewpoint,
    /// Each has a normal of length 1 toward the inside, and counts from the view's centre.
    planes: [DVec4; 6],
}

impl Frustum {
    /// `clip` goes from an offset from the view's centre to wgpu's clip space.
    pub fn new(view: Viewpoint, clip: DMat4, pixels: DVec2) -> Frustum {
        let ([x, y, z, w], wide) =
            ([0, 1, 2, 3].map(|it| clip.row(it)), 1.0 + 2.0 * MARGIN_PIXELS / pixels);
        let planes = [w * wide.x - x, w * wide.x + x, w * wide.y - y, w * wide.y + y, z, w - z];
        // A picture that goes on for ever has no far plane.
        let unit = |it: DVec4| Some(it / it.truncate().length()).filter(|it| it.is_finite());
        Frustum { view, planes: planes.map(|it| unit(it).unwrap_or(DVec4::W)) }
    }

    /// Whether it may show any of an extent, whose particles fade out by some distance.
    pub fn sees(
        &self,
        Extent { center, half, radius }: Extent,
        visible_within: Option<f32>,
    ) -> bool {
        let center = center - self.view.center;
        let is_near = |limit: f32| {
            f64::from(self.view.distance(center.as_vec3a())) - half.length() - radius
                < f64::from(limit)
        };
        let reaches =
            |it: &DVec4| it.dot(center.extend(1.0)) + it.truncate().abs().dot(half) + radius >= 0.0;
        self.planes.iter().all(reaches) && visible_within.is_none_or(is_near)
    }
}
