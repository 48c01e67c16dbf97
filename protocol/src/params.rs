//! Parameters as data: how emitters that share a program differ.
//!
//! A program has a list of values, which are four integers each. Some stand for rows of its modules,
//! and its looks are worked out from the others. An emitter has a track for each that it has changed.
//! What decides births cannot glide, so an edition has its own copy of that, in [`Step`]s.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Child, Emit, Glides, Layer, Look, Module, Program, Row, Span, Tick, Track, is_default,
};

/// A row of a module, a colour from 0 to 65,535, or a range's two ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value(pub [i64; 4]);

impl Glides for Value {
    const ROUNDS_DOWN: bool = true;

    fn numbers(&mut self) -> &mut [i64] {
        &mut self.0
    }
}

/// What an edition has in place of a part of one layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    /// The layer's index.
    pub layer: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    emit: Option<Emit>,
    #[serde(default, skip_serializing_if = "is_default")]
    life: Option<Span>,
    #[serde(default, skip_serializing_if = "is_default")]
    children: Option<Vec<Child>>,
    #[serde(default, skip_serializing_if = "is_default")]
    radius: Option<u32>,
}

impl Step {
    /// What turns one layer into another in these parts, unless nothing has to.
    pub fn between(layer: usize, from: &Layer, to: &Layer) -> Option<Step> {
        fn changed<T: Clone + PartialEq>(from: &T, to: &T) -> Option<T> {
            (from != to).then(|| to.clone())
        }
        let step = Step {
            layer,
            emit: changed(&from.emit, &to.emit).flatten(),
            life: changed(&from.life, &to.life),
            children: changed(&from.children, &to.children),
            radius: from.radius.and(changed(&from.radius, &to.radius)).flatten(),
        };
        (step != Step { layer, emit: None, life: None, children: None, radius: None })
            .then_some(step)
    }
}

/// How one emitter differs from its program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tuning {
    /// In order of layer.
    #[serde(skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// Those that are not the program's, each with its index, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub values: Vec<(usize, Value)>,
}

/// What a scene needs to change a running emitter's parameters. Viewers never get it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The effect as it was written.
    pub definition: serde_json::Value,
    /// What the compiler needs of the stored files that it was compiled with.
    #[serde(rename = "textures")]
    pub assets: serde_json::Value,
    /// The parameters that are data, each with the value that its looks read, if any do.
    pub data: BTreeMap<String, Option<usize>>,
    /// What the compiler had to leave out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
}

impl Program {
    /// As an edition with these steps runs it, and without its origin.
    pub fn with_steps(self: &Arc<Program>, steps: &[Step]) -> Arc<Program> {
        if steps.is_empty() && self.origin.is_none() {
            return self.clone();
        }
        let mut program = Program { origin: None, ..Program::clone(self) };
        for Step { layer, emit, life, children, radius } in steps.iter().cloned() {
            let Some(layer) = program.layers.get_mut(layer) else { continue };
            (layer.emit, layer.life) = (emit.or(layer.emit.take()), life.unwrap_or(layer.life));
            layer.children = children.unwrap_or(std::mem::take(&mut layer.children));
            layer.radius = radius.or(layer.radius);
        }
        Arc::new(program)
    }

    /// How many of its first values are rows, which the simulation reads.
    pub fn row_values(&self) -> usize {
        2 * self.layers.iter().flat_map(Layer::bound_rows).map(<[_]>::len).sum::<usize>()
    }
}

impl Layer {
    /// Each module's [`bound`](Module::bound), those of `init` first.
    fn bound_rows(&self) -> impl Iterator<Item = &[(usize, usize)]> {
        self.init.iter().map(|it| &it.bound[..]).chain(self.update.iter().map(|it| &it.bound[..]))
    }

    /// Whether any of its modules reads a value.
    pub fn is_bound(&self) -> bool {
        self.bound_rows().any(|bound| !bound.is_empty())
    }
}

/// An emitter's values for one program.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    /// The program's.
    pub usual: &'a [Value],
    /// See [`Tuning::values`].
    pub tracks: &'a [(usize, Track<Value>)],
    /// See [`Program::row_values`].
    pub rows: usize,
}

impl Values<'_> {
    /// One of them on a tick.
    pub fn at(self, index: usize, tick: Tick) -> Value {
        let own = self.tracks.iter().find(|it| it.0 == index).map(|it| it.1.at(tick));
        own.or(self.usual.get(index).copied()).unwrap_or_default()
    }

    /// The ticks outside which the rows all rest.
    pub fn motion(self) -> Option<std::ops::RangeInclusive<Tick>> {
        crate::track::hull(self.tracks.iter().filter(|it| it.0 < self.rows).map(|it| it.1.motion()))
    }

    /// A module's rows on a tick.
    #[inline]
    pub fn rows_of<Kind>(self, module: &Module<Kind>, tick: Tick) -> [Row; 4] {
        let mut rows = std::array::from_fn(|row| module.row(row));
        for &(row, index) in &module.bound {
            for (row, index) in rows.iter_mut().skip(row).zip([index, index.wrapping_add(1)]) {
                *row = self.at(index, tick).0.map(|number| number as i32);
            }
        }
        rows
    }

    /// A look as it is on a tick.
    pub fn look(self, look: &Look, tick: Tick) -> Cow<'_, Look> {
        look.bound(|index| self.at(index, tick))
    }
}

/// The fields of a look whose numbers can follow values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the field of its name")]
#[rustfmt::skip]
pub enum Part {
    Color, OtherColor, Palette, ColorVariance, Size, Height, Alpha, Brightness, Turning, Rotation,
    Spin, SpinAcceleration, Stretch, Depth, Tilt, Ramp, Dissolve, EdgeColor,
}

impl Part {
    /// Whether its numbers are channels, from 0 to 1.
    pub fn is_color(self) -> bool {
        matches!(
            self,
            Part::Color | Part::OtherColor | Part::Palette | Part::Ramp | Part::EdgeColor
        )
    }

    /// In any order.
    #[rustfmt::skip]
    pub const ALL: [Part; 18] = {
        use Part::*;
        [
            Color, OtherColor, Palette, ColorVariance, Size, Height, Alpha, Brightness, Turning,
            Rotation, Spin, SpinAcceleration, Stretch, Depth, Tilt, Ramp, Dissolve, EdgeColor,
        ]
    };
}

/// One number of a look: its field, its place among that field's numbers, and what it is when all
/// values are zero. Then come the numbers of values that add to it, each by its place among all
/// those numbers and with its weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding(pub Part, pub usize, pub f64, pub Vec<(usize, f64)>);

impl Look {
    /// One of a field's numbers. The times of its keys do not count.
    pub fn number_mut(&mut self, part: Part, place: usize) -> Option<&mut f32> {
        let key = place / 4;
        let numbers: &mut [f32] = match part {
            Part::Color => &mut self.color.get_mut(key)?.1,
            Part::OtherColor => &mut self.other_color.get_mut(key)?.1,
            Part::Palette => self.palette.get_mut(key)?,
            Part::ColorVariance => &mut self.color_variance.get_mut(key)?.1,
            Part::Size => &mut self.size.get_mut(key)?.1,
            Part::Height => &mut self.height.get_mut(key)?.1,
            Part::Alpha => &mut self.alpha.get_mut(key)?.1,
            Part::Brightness => &mut self.brightness.get_mut(key)?.1,
            Part::Turning => &mut self.turning.get_mut(key)?.1,
            Part::Depth => &mut self.depth.get_mut(key)?.1,
            Part::Tilt => self.tilt.get_mut(key).filter(|_| self.mesh.is_some())?,
            Part::Ramp => &mut self.ramp.get_mut(key)?.1,
            Part::Dissolve => &mut self.dissolve.as_mut()?.amount.get_mut(key)?.1,
            Part::EdgeColor => return self.dissolve.as_mut()?.edge_color.get_mut(place),
            Part::Rotation => return self.rotation.get_mut(place),
            Part::Spin => return self.spin.get_mut(place),
            Part::SpinAcceleration => return self.spin_acceleration.get_mut(place),
            Part::Stretch => return (place == 0).then_some(&mut self.stretch),
        };
        numbers.get_mut(place % 4)
    }

    /// With the numbers that some values give it.
    pub fn bound(&self, value: impl Fn(usize) -> Value) -> Cow<'_, Look> {
        let mut look = Cow::Borrowed(self);
        for Binding(part, place, base, terms) in self.bindings.iter() {
            let term = |&(at, weight): &(usize, f64)| value(at / 4).0[at % 4] as f64 * weight;
            let sum = (base + terms.iter().map(term).sum::<f64>()) as f32;
            if let Some(number) = look.to_mut().number_mut(*part, *place) {
                *number = if part.is_color() { sum.clamp(0.0, 1.0) } else { sum };
            }
        }
        look
    }
}
