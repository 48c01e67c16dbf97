//! A look's `color`, `palette` and `brightness`.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3, DVec4};
use serde_json::{Value, json};
use sparkcast_protocol::{to_linear, to_srgb};

use super::textures::ramp;
use crate::Result;
use crate::godot::curves::{Curve, fit, moments, over_life};
use crate::godot::emitter::Emitter;
use crate::godot::project::Project;
use crate::written::{self, Span};

const PALETTE: u32 = 16;
/// Hues that are fewer turns apart are close to a straight line between their ends.
const NARROW_HUES: f64 = 0.15;

/// What a material makes of an alpha.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Opaque,
    /// Opaque from this alpha on, and else clear.
    Cut(f64),
    Blended,
}

/// What is done with a particle's own colour as it is drawn.
pub(super) struct Paint {
    /// In 3D, colours are linear light. In 2D they are sRGB throughout.
    pub is_linear: bool,
    pub uses_own_color: bool,
    pub is_own_srgb: bool,
    pub tint: DVec4,
    pub glow: DVec3,
    pub coverage: Coverage,
    pub fade: f64,
    /// Whether its picture is unknown, so that a dot is the better guess.
    pub is_guessed: bool,
}

impl Coverage {
    pub fn of(self, alpha: f64) -> f64 {
        match self {
            Coverage::Opaque => 1.0,
            Coverage::Cut(least) => f64::from(alpha >= least),
            Coverage::Blended => alpha,
        }
    }
}

impl Paint {
    pub fn spatial(tint: DVec4) -> Paint {
        Paint {
            is_linear: true,
            uses_own_color: true,
            is_own_srgb: false,
            tint,
            glow: DVec3::ZERO,
            coverage: Coverage::Blended,
            fade: 1.0,
            is_guessed: false,
        }
    }

    pub fn canvas(tint: DVec4) -> Paint {
        Paint { is_linear: false, ..Paint::spatial(tint) }
    }

    fn own(&self, color: DVec4) -> DVec4 {
        match (self.uses_own_color, self.is_own_srgb) {
            (false, _) => DVec4::ONE,
            (true, true) => linear(color),
            (true, false) => color,
        }
    }

    fn applied(&self, color: DVec4) -> DVec4 {
        let color = (self.own(color) * self.tint).max(DVec4::ZERO);
        (color.truncate() + self.glow).extend(self.coverage.of(color.w) * self.fade)
    }

    /// As an effect has it, with this much of its light left to `brightness`.
    fn channels(&self, color: DVec4, brightness: f64) -> [f64; 4] {
        let light = (color.truncate() / brightness).clamp(DVec3::ZERO, DVec3::ONE);
        (if self.is_linear { light.map(to_srgb) } else { light })
            .extend(color.w.clamp(0.0, 1.0))
            .into()
    }
}

pub(super) fn linear(color: DVec4) -> DVec4 {
    color.truncate().map(to_linear).extend(color.w)
}

/// The usual turn of a hue in YIQ. Godot applies its matrix transposed, so even white takes a colour.
fn with_hue(color: DVec4, turns: f64) -> DVec4 {
    let grey = DMat3::from_cols_array_2d(&[[0.299, 0.587, 0.114]; 3]);
    let quarter = DMat3::from_cols_array_2d(&[
        [0.168, 0.33, -0.497],
        [-0.328, 0.035, 0.292],
        [1.25, -1.05, -0.203],
    ]);
    let (sine, cosine) = (turns * TAU).sin_cos();
    ((grey + (DMat3::IDENTITY - grey) * cosine + quarter * sine) * color.truncate()).extend(color.w)
}

fn uses_opengl(project: &mut Project) -> bool {
    let method = project.setting("res://project.godot", "renderer/rendering_method");
    method.is_some_and(|it| it.text() == Some("gl_compatibility"))
}

fn peak(colors: impl IntoIterator<Item = DVec4>) -> f64 {
    colors.into_iter().map(|it| it.truncate().max_element()).fold(1.0, f64::max)
}

pub(super) fn write(
    look: &mut Value,
    emitter: &Emitter,
    paint: &Paint,
    project: &mut Project,
) -> Result<()> {
    let process = &emitter.process;
    let base = process.color("color")?;
    // A process material's colour is made linear for its shader, and its ramps are not. That darkens it in 2D.
    let is_converted =
        emitter.is_gpu && base != DVec4::ONE && (paint.is_linear || !uses_opengl(project));
    let base = if is_converted { linear(base) } else { base };
    let (over_time, at_birth) =
        (ramp(process, "color_ramp", project)?, ramp(process, "color_initial_ramp", project)?);
    let alpha = Curve::read(process, "alpha_curve", project)?.unwrap_or_default();
    let glow = Curve::read(process, "emission_curve", project)?;
    let (hues, hue_curve) = (
        process.range("hue_variation", 0.0)?,
        Curve::read(process, "hue_variation_curve", project)?,
    );
    // The CPU's classes vary the hue only with a curve.
    let hues = if emitter.is_gpu || hue_curve.is_some() { hues } else { Span::default() };
    let hue_curve = hue_curve.unwrap_or_default();

    let plain = |at: f64| {
        let light = 1.0 + glow.as_ref().map_or(0.0, |it| it.at(at));
        base * over_time.as_ref().map_or(DVec4::ONE, |it| it(at))
            * DVec3::splat(light).extend(alpha.at(at))
    };
    let color = |at: f64, hue: f64| paint.applied(with_hue(plain(at), hue * hue_curve.at(at)));
    let shares = || (0..PALETTE).map(|it| (f64::from(it) + 0.5) / f64::from(PALETTE));
    let has_one_tone =
        moments().all(|at| plain(at).truncate().abs_diff_eq(plain(0.0).truncate(), 0.01));

    // A palette multiplies the curve, so it can hold all of a colour that only fades.
    let (mut palette, mut ends) = (Vec::new(), [hues.0, hues.1]);
    let is_rainbow =
        hues.width() > NARROW_HUES && has_one_tone && hue_curve.is_level() && at_birth.is_none();
    if is_rainbow {
        palette.extend(shares().map(|it| color(0.0, hues.0 + hues.width() * it).with_w(1.0)));
    } else if hues.width() > NARROW_HUES {
        process.warn("hue_variation", "is a mix of two hues");
        ends = [0.2, 0.8].map(|it| hues.0 + hues.width().min(0.5) * it);
    }
    palette.extend(
        at_birth
            .iter()
            .filter(|_| paint.uses_own_color)
            .flat_map(|it| shares().map(|share| paint.own(it(share)))),
    );
    let pair = |at: f64| {
        ends.map(
            |hue| if is_rainbow { DVec3::ONE.extend(color(at, hue).w) } else { color(at, hue) },
        )
    };

    let keys = fit(|at| {
        let channels = pair(at).map(|it| paint.channels(it, peak(pair(at))));
        std::array::from_fn::<_, 8, _>(|i| channels[i / 4][i % 4])
    });
    let key = |(at, channels): (f64, [f64; 8])| {
        let [one, other] =
            [0, 4].map(|first| written::color(std::array::from_fn(|i| channels[first + i])));
        (at, if one == other { one } else { json!([one, other]) })
    };
    let most = peak(palette.iter().copied());
    let brightness = over_life(|at| Span::exactly((peak(pair(at)) * most).min(1000.0)));
    look["color"] = written::curve(keys.into_iter().map(key), false);
    look["brightness"] = (brightness != 1.0).then_some(brightness).into();
    look["palette"] =
        palette.into_iter().map(|it| written::color(paint.channels(it, most))).collect();
    Ok(())
}
