//! A path formula, which gives the way aside for the way along, as a speed and a turn over the life.

use std::f64::consts::{E, FRAC_1_SQRT_2, LN_2, LN_10, PI, SQRT_2};

use fasteval::{Evaler, Parser, Slab};

use super::motion::Course;
use super::track::Track;
use crate::fields::quoted;
use crate::written::Span;

const PIECES: u32 = 64;

/// The velocity at a share of the life.
pub(super) struct Point {
    pub time: f64,
    /// Before a particle's draw multiplies it.
    pub speed: f64,
    /// Degrees from the heading.
    pub turn: f64,
}

/// `None`, after a warning, where the formula cannot be followed.
pub(super) fn course(
    formula: &str,
    speed: &Track<1>,
    draw: Span,
    course: &Course,
) -> Option<Vec<Point>> {
    let followed = follow(formula, speed, draw, course);
    let straight = |cause| {
        course.fields.warn("path", format_args!("{:?} is left out: {cause}", quoted(formula)))
    };
    if followed.is_ok() && draw.width() > 0.0 {
        course.fields.warn("path", "is stretched for faster particles, and shrunk for slower ones");
    }
    followed.map_err(straight).ok()
}

fn follow(
    formula: &str,
    speed: &Track<1>,
    draw: Span,
    course: &Course,
) -> Result<Vec<Point>, String> {
    // The parser's own `log` is to the base of 10.
    let (formula, mut slab) =
        (formula.replace("Math.", "").replace("log(", "ln(").replace("**", "^"), Slab::new());
    if formula.contains("print") {
        return Err("print is no part of Math".to_owned());
    }
    let expression =
        Parser::new().parse(&formula, &mut slab.ps).map_err(|error| quoted(&error.to_string()))?;
    let aside = |along: f64| {
        let value = expression
            .from(&slab.ps)
            .eval(&slab, &mut |name: &str, arguments: Vec<f64>| math(name, &arguments, along));
        value.map_err(|error| quoted(&error.to_string()))
    };
    let (mut points, mut along) = (Vec::new(), 0.0);
    for piece in 0..=PIECES {
        let time = f64::from(piece) / f64::from(PIECES);
        let [speed] = speed.at(course.ease, time);
        let step = speed * draw.middle() * course.life / f64::from(PIECES);
        let (before, after) =
            (if piece == 0 { along } else { along - step / 2.0 }, along + step / 2.0);
        let slope =
            if step == 0.0 { 0.0 } else { (aside(after)? - aside(before)?) / (after - before) };
        if !slope.is_finite() || (speed * slope).abs() > 1e5 {
            return Err(format!("it has no slope to follow at x = {along:.0}"));
        }
        let [speed, turn] = [speed * slope.hypot(1.0), slope.atan().to_degrees()]
            .map(|it| (it * 100.0).round() / 100.0);
        points.push(Point { time, speed, turn });
        along += step;
    }
    Ok(points)
}

/// What JavaScript's `Math` has and the parser lacks.
fn math(name: &str, arguments: &[f64], x: f64) -> Option<f64> {
    Some(match (name, arguments) {
        ("x", []) => x,
        ("PI", []) => PI,
        ("E", []) => E,
        ("LN2", []) => LN_2,
        ("LN10", []) => LN_10,
        ("SQRT2", []) => SQRT_2,
        ("SQRT1_2", []) => FRAC_1_SQRT_2,
        ("sqrt", [a]) => a.sqrt(),
        ("cbrt", [a]) => a.cbrt(),
        ("exp", [a]) => a.exp(),
        ("ln", [a]) => a.ln(),
        ("log2", [a]) => a.log2(),
        ("log10", [a]) => a.log10(),
        ("trunc", [a]) => a.trunc(),
        ("pow", [a, b]) => a.powf(*b),
        ("atan2", [a, b]) => a.atan2(*b),
        ("hypot", [a, b]) => a.hypot(*b),
        _ => return None,
    })
}
