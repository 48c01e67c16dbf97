//! Turns an emitter's parameters into values and steps for a [template](crate::template).

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value as Json;
use sparkcast_protocol::{AssetHash, Origin, Program, ProgramHash, Step, Tint, Tuning, Value};

use crate::json::{Node, Params, Result};
use crate::numbers::ReadNumbers;
use crate::scales::Scales;
use crate::template::{is_color, numbers, rows_mut, skeleton, stand_in};
use crate::{Assets, Compiled, Overrides, params};

/// What a 1 in a number's value stands for: its limits take 30 bits.
pub(crate) fn quantum(declaration: &Json) -> f64 {
    let [min, max] = ["min", "max"].map(|key| declaration[key].as_f64().unwrap_or(0.0).abs());
    libm::ldexp(1.0, libm::frexp(min.max(max)).1 - 30)
}

/// A colour or a number, as looks read it.
pub(crate) fn value_of(declaration: &Json, given: &Node) -> Value {
    if let Ok(color) = given.color() {
        return Value(Tint::from_channels(color).0);
    }
    let range = given.range(f64::MIN..=f64::MAX).unwrap_or_default();
    Value([range.low, range.high, 0.0, 0.0].map(|it| (it / quantum(declaration)).round() as i64))
}

/// Sets the values that looks read.
fn set_looks(origin: &Origin, params: &Params, values: &mut [Value]) {
    for (name, index) in &origin.data {
        if let Some((value, given)) =
            index.and_then(|it| values.get_mut(it)).zip(params.get(&**name))
        {
            *value = value_of(&origin.definition["params"][name], given);
        }
    }
}

/// The colours that are data, each with its stand-in.
fn stand_ins(origin: &Origin) -> Vec<(&str, Json)> {
    let colors =
        origin.data.keys().filter(|&it| origin.definition["params"][it]["default"].is_string());
    colors.map(|name| (&**name, stand_in(name, 0))).collect()
}

fn with<'a>(params: &Params<'a>, others: &'a [(&str, Json)]) -> Params<'a> {
    params.clone().into_iter().chain(others.iter().map(|it| (it.0, Node::root(&it.1)))).collect()
}

fn changes(template: &Program, values: Vec<Value>) -> Vec<(usize, Value)> {
    values.into_iter().enumerate().filter(|&(index, it)| template.values[index] != it).collect()
}

/// What turns a template into a program that was compiled with its scales and its stand-ins, unless
/// nothing can.
pub(crate) fn fit(template: &Program, mut own: Program, params: &Params) -> Option<Tuning> {
    let (origin, mut values) = (template.origin.as_ref()?, template.values.clone());
    (skeleton(template) == skeleton(&own)).then_some(())?;
    set_looks(origin, &with(params, &stand_ins(origin)), &mut values);
    let mut steps = Vec::new();
    for (index, (mut layer, own)) in
        template.layers.iter().cloned().zip(&mut own.layers).enumerate()
    {
        let bound = numbers(&layer.look.bound(|index| values[index]));
        let mut pairs = bound.iter().zip(numbers(&own.look));
        pairs.all(|(a, b)| (a.2 - b.2).abs() <= 1e-4 * b.2.abs() + 1e-6).then_some(())?;
        (layer.radius.is_none() || own.radius.is_some()).then_some(())?;
        steps.extend(Step::between(index, &layer, own));
        for ((rows, bound), (own, _)) in rows_mut(&mut layer).zip(rows_mut(own)) {
            for (row, own) in own.iter().enumerate() {
                match bound.iter().find(|it| it.0 == row & !1) {
                    Some((_, first)) => values[first + row % 2] = Value(own.map(i64::from)),
                    None => (rows[row] == *own).then_some(())?,
                }
            }
        }
    }
    set_looks(origin, params, &mut values);
    Some(Tuning { steps, values: changes(template, values) })
}

impl Compiled {
    /// A template as an emitter with these parameters runs it, unless it cannot hold them.
    pub(crate) fn fitted(
        (hash, template): (ProgramHash, Arc<Program>),
        params: &Params,
        overrides: &Overrides,
        assets: &Assets,
        pointer: &str,
    ) -> Result<Option<Compiled>> {
        let Some(origin) = template.origin.clone() else { return Ok(None) };
        let (root, colors) = (Node::at(&origin.definition, pointer), stand_ins(&origin));
        let scales = Vec::from_iter(template.layers.iter().map(Scales::of));
        let Compiled { program, schedule, .. } =
            Compiled::plain(&root, &with(params, &colors), overrides, assets, &scales)?;
        let tuning = fit(&template, Arc::unwrap_or_clone(program), params);
        Ok(tuning.and_then(|it| Compiled::assemble((hash, template), it, schedule).ok()))
    }

    /// One of its values.
    pub fn value(&self, index: usize) -> Value {
        let own = self.tuning.values.iter().find(|it| it.0 == index);
        own.map_or(self.template.values[index], |it| it.1)
    }

    /// The stored assets that it can be [retuned](Self::retune) with.
    pub fn assets(&self) -> Assets {
        let stored = self.template.origin.as_ref().map(|it| Deserialize::deserialize(&it.assets));
        Assets(stored.and_then(|it| it.ok()).unwrap_or_default())
    }

    /// The size of each of those that it draws with.
    pub fn asset_pixels(&self) -> BTreeMap<AssetHash, u64> {
        self.assets().pixels_in(&self.program)
    }

    /// Overrides without the parameters that are data. `with_numbers` keeps those that are numbers.
    pub fn shared_part(&self, overrides: &Json, with_numbers: bool) -> Json {
        let mut shared = overrides.clone();
        if let Some((origin, Json::Object(given))) =
            self.template.origin.as_ref().zip(shared.get_mut("params"))
        {
            given.retain(|name, it| {
                !origin.data.contains_key(name) || with_numbers && !it.is_string()
            });
        }
        shared
    }

    /// With other overrides than those that it was made with. The result is as if it had been compiled
    /// with them, and costs far less where only data differs.
    pub fn retune(
        &self,
        before: &Overrides,
        after: &Overrides,
        assets: &Assets,
        pointer: &str,
    ) -> Result<Compiled> {
        let Some(origin) = &self.template.origin else {
            return params::resolve(None, after.params.as_ref()).map(|_| self.clone());
        };
        let root = Node::at(&origin.definition, pointer);
        let declared = root.any_object()?.get("params")?;
        let old = params::resolve(declared.clone(), before.params.as_ref())?;
        let new = params::resolve(declared, after.params.as_ref())?;
        let changed =
            Vec::from_iter(new.iter().filter(|(name, it)| old[*name].value() != it.value()));
        let is_data = |&(name, it): &(&&str, &Node)| {
            origin.data.contains_key(*name) && (is_color(it) || !it.value().is_string())
        };
        if !changed.iter().all(is_data) {
            return Compiled::new(&root, after, assets);
        }
        let [earlier, later] = [before, after].map(|it| it.schedule.as_ref().map(Node::value));
        if earlier == later && changed.iter().all(|it| it.1.value().is_string()) {
            let mut values =
                Vec::from_iter((0..self.template.values.len()).map(|it| self.value(it)));
            set_looks(origin, &new, &mut values);
            let tuning = Tuning { values: changes(&self.template, values), ..self.tuning.clone() };
            return Ok(Compiled { tuning, ..self.clone() });
        }
        let template = (self.hash.clone(), self.template.clone());
        let fitted = Compiled::fitted(template, &new, after, assets, pointer)?;
        fitted.map_or_else(|| Compiled::new(&root, after, assets), Ok)
    }
}
