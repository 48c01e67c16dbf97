//! Finds the program that emitters share whatever their colours and their limited numbers are.
//!
//! It compiles the effect with trial values and compares the results, so no module or look has to say
//! what it makes of a parameter. A parameter is data if it changes numbers and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value as Json, json};
use sparkcast_protocol::{Binding, Layer, Look, Origin, Part, Program, Row, Span};

use crate::json::{Node, Params};
use crate::mentions::is_text_or_asset_name;
use crate::scales::Scales;
use crate::tuning::{fit, quantum, value_of};
use crate::{Assets, compile, is_transparent};

/// The most parameters that are data. Each takes a few compilations, so a large effect has fewer.
/// Any more are compiled in.
const MAX_DATA: usize = 64;
/// The most of them times the effect's [weight](crate::Compiled::weight).
const MAX_WORK: usize = 100_000;

/// Values for the parameters that are data.
type Trial<'a> = BTreeMap<&'a str, Json>;

/// What a colour is while its program is compiled: unlike any other, so that no keys merge.
pub(crate) fn stand_in(name: &str, lift: i32) -> Json {
    let hash = name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte));
    let bytes = hash.wrapping_mul(0x9e37_79b9) & 0x1f1f_1f1f;
    json!(format!("#{:08x}", (0x5364_7586 + bytes).wrapping_add_signed(lift * 0x0101_0101)))
}

/// Whether a parameter's value is a colour that can be data.
pub(crate) fn is_color(value: &Node) -> bool {
    value.color().is_ok() && !is_transparent(value)
}

/// A program with all that values and steps can change left out.
pub(crate) fn skeleton(program: &Program) -> Vec<Layer> {
    let bare = |layer: &Layer| {
        let (life, children) = (Span::default(), Vec::new());
        let mut layer = Layer { emit: None, life, children, radius: None, ..layer.clone() };
        for (rows, bound) in rows_mut(&mut layer) {
            rows.fill(Row::default());
            bound.clear();
        }
        for (part, place, _) in numbers(&layer.look) {
            layer.look.number_mut(part, place).into_iter().for_each(|number| *number = 0.0);
        }
        layer.look.bindings = Arc::default();
        layer
    };
    program.layers.iter().map(bare).collect()
}

/// Each module's rows, and which of them are bound.
pub(crate) fn rows_mut(
    layer: &mut Layer,
) -> impl Iterator<Item = (&mut Vec<Row>, &mut Vec<(usize, usize)>)> {
    let inits = layer.init.iter_mut().map(|it| (&mut it.rows, &mut it.bound));
    inits.chain(layer.update.iter_mut().map(|it| (&mut it.rows, &mut it.bound)))
}

/// All of a look that can follow values.
pub(crate) fn numbers(look: &Look) -> Vec<(Part, usize, f64)> {
    let (mut look, mut all) = (look.clone(), Vec::new());
    for part in Part::ALL {
        let number = |place| Some((part, place, f64::from(*look.number_mut(part, place)?)));
        all.extend((0..).map_while(number));
    }
    all
}

fn colors(program: &Program) -> Vec<f64> {
    let all = program.layers.iter().flat_map(|layer| numbers(&layer.look));
    all.filter(|it| it.0.is_color()).map(|it| it.2).collect()
}

struct Prober<'a> {
    root: &'a Node<'a>,
    params: &'a Params<'a>,
    assets: &'a Assets,
    /// Coarse enough for every value that has been tried so far.
    scales: Vec<Scales>,
}

/// How far one number of a value moves, and the program after that.
struct Response {
    lanes: Vec<(usize, f64)>,
    program: Program,
}

impl<'a> Prober<'a> {
    fn compile(&self, trial: &Trial, scales: &[Scales]) -> Option<Program> {
        let mut params = self.params.clone();
        params.extend(trial.iter().map(|(name, value)| (*name, Node::root(value))));
        let layers = self.root.clone().with_params(&params).any_object().ok()?.required("layers");
        Some(compile::program(&layers.ok()?, self.assets, scales).ok()?.0)
    }

    fn with(&self, trial: &Trial<'a>, name: &'a str, value: Json) -> Option<Program> {
        self.compile(&changed(trial, name, value), &self.scales)
    }

    fn declaration(&self, name: &str) -> &'a Json {
        &self.root.value()["params"][name]
    }

    fn limits(&self, name: &str) -> Option<[f64; 2]> {
        let [min, max] = ["min", "max"].map(|key| self.declaration(name)[key].as_f64());
        Some([min?, max?]).filter(|_| !self.declaration(name)["default"].is_string())
    }

    /// Values within a number's limits, the likeliest to compile and to be nothing special first.
    fn inside(&self, name: &str) -> Vec<f64> {
        let ([min, max], default) =
            (self.limits(name).unwrap_or_default(), &self.declaration(name)["default"]);
        let default = default.as_f64().or(default[0].as_f64()).unwrap_or(min);
        let toward = |share: f64| [max, min].map(|end| default + (end - default) * share);
        let spots =
            [[0.375, 0.625].map(|it| min + (max - min) * it), toward(0.25), toward(1.0 / 64.0)];
        let whole = spots.as_flattened().iter().map(|it| it.round()).filter(|_| max - min >= 8.0);
        let all = whole.chain(spots.into_iter().flatten()).chain([max, min, default]);
        all.filter(|it| (min..=max).contains(it)).collect()
    }

    /// Makes room for a number at its limits, and leaves it at the one that needs more.
    fn widen(&mut self, corner: &mut Trial<'a>, name: &'a str) {
        let mut worst = None;
        for end in self.limits(name).into_iter().flatten() {
            // A limit may go with no other parameter's value.
            let mut nearest = self.inside(name);
            nearest.sort_by(|a, b| (a - end).abs().total_cmp(&(b - end).abs()));
            let compile = |it| Some((it, self.compile(&changed(corner, name, json!(it)), &[])?));
            let Some((value, program)) = nearest.into_iter().find_map(compile) else { continue };
            let own = Vec::from_iter(program.layers.iter().map(Scales::of));
            let bits: u32 = own.iter().map(|it| it.position_bits + it.velocity_bits).sum();
            self.scales.resize(own.len(), Scales::FINEST);
            self.scales.iter_mut().zip(own).for_each(|(all, own)| *all = all.shared_with(own));
            let need = (-i64::from(bits), value.abs(), value);
            worst = Some(worst.filter(|worst| *worst > need).unwrap_or(need));
        }
        corner.extend(worst.map(|it| (name, json!(it.2))));
    }

    /// How the program follows a parameter from its value in the trial, unless it is no data.
    fn responses(&self, trial: &Trial<'a>, name: &'a str, base: &Program) -> Option<Vec<Response>> {
        let shape = skeleton(base);
        let respond = |value, lanes| {
            let program = self.with(trial, name, value).filter(|it| skeleton(it) == shape)?;
            Some(Response { lanes, program })
        };
        let Some(from) = trial[name].as_f64() else {
            let lanes = Vec::from_iter((0..4).map(|lane| (lane, 64.0 * 257.0)));
            let lifted = respond(stand_in(name, 64), lanes)?;
            let [from, to] = [base, &lifted.program].map(colors);
            // An easing may push it against a limit, which no weight can follow.
            let is_straight = [-82, 90].into_iter().all(|lift| {
                let expected = from
                    .iter()
                    .zip(&to)
                    .map(|(a, b)| (a + (b - a) * f64::from(lift) / 64.0).clamp(0.0, 1.0));
                let found = respond(stand_in(name, lift), Vec::new()).map(|it| colors(&it.program));
                found.is_some_and(|it| expected.zip(it).all(|(a, b)| (a - b).abs() < 1e-3))
            });
            return is_straight.then(|| vec![lifted]);
        };
        let way = |to: f64| (to - from) / quantum(self.declaration(name));
        let mut others = self.inside(name).into_iter().filter(|&it| it != from);
        let (to, both) =
            others.find_map(|to| Some((to, respond(json!(to), vec![(0, way(to))])?)))?;
        // A number that also moves a colour cannot be data: the colour's weights would depend on it.
        (colors(&both.program) == colors(base)).then_some(())?;
        // Where it can be a range, moving one end alone tells the two ends' weights apart.
        let (range, end) = (json!([from.min(to), from.max(to)]), usize::from(to > from));
        let one = respond(range, vec![(end, way(to))]);
        Some([both].into_iter().chain(one).collect())
    }
}

fn changed<'a>(trial: &Trial<'a>, name: &'a str, value: Json) -> Trial<'a> {
    trial.clone().into_iter().chain([(name, value)]).collect()
}

/// The weights of a value's numbers in the `at`th number of a layer's look.
fn weights(responses: &[Response], changes: &[Vec<f64>], at: usize, place: usize) -> [f64; 4] {
    let mut weights = [0.0; 4];
    match (responses, changes) {
        ([color], [change]) if color.lanes.len() == 4 => {
            weights[place % 4] = change[at] / color.lanes[0].1
        }
        ([both, rest @ ..], [whole, more @ ..]) => {
            let (all, end) =
                (whole[at] / both.lanes[0].1, rest.first().map_or(0, |it| it.lanes[0].0));
            weights[end] = more.first().map_or(all, |one| one[at] / both.lanes[0].1);
            weights[1 - end] = all - weights[end];
        }
        _ => {}
    }
    weights
}

/// Binds the numbers of a layer's look that some parameters move. Each of those gets a value.
fn bind_look<'a>(
    (layer, look): (usize, &Look),
    moved: &[(&'a str, Vec<Response>, [i64; 4])],
    index_of: &mut impl FnMut(&'a str) -> usize,
) -> Arc<[Binding]> {
    let before = numbers(look);
    let change = |it: &Response| {
        let after = numbers(&it.program.layers[layer].look);
        Vec::from_iter(after.iter().zip(&before).map(|(after, before)| after.2 - before.2))
    };
    let changes = Vec::from_iter(moved.iter().map(|it| Vec::from_iter(it.1.iter().map(change))));
    let bind = |(at, &(part, place, mut base)): (usize, &(Part, usize, f64))| {
        let mut terms = Vec::new();
        for ((name, responses, value), changes) in moved.iter().zip(&changes) {
            let lanes = weights(responses, changes, at, place).into_iter().enumerate();
            for (lane, weight) in lanes.filter(|it| it.1 != 0.0) {
                base -= weight * value[lane] as f64;
                terms.push((4 * index_of(name) + lane, weight));
            }
        }
        // What is left of a zero is the rounding of the trials.
        let base = if base.abs() < 1e-6 * before[at].2.abs() { 0.0 } else { base };
        (!terms.is_empty()).then_some(Binding(part, place, base, terms))
    };
    before.iter().enumerate().filter_map(bind).collect()
}

/// Binds each pair of rows that differs in another program. Gives how many values that takes.
fn bind_rows<'a>(template: &mut Program, others: impl Iterator<Item = &'a Program>) -> usize {
    let (mut others, mut count) = (Vec::from_iter(others.cloned()), 0);
    let mut others =
        Vec::from_iter(others.iter_mut().map(|it| it.layers.iter_mut().flat_map(rows_mut)));
    for (rows, bound) in template.layers.iter_mut().flat_map(rows_mut) {
        let counterparts = Vec::from_iter(others.iter_mut().filter_map(Iterator::next));
        for (pair, own) in rows.chunks(2).enumerate() {
            if counterparts.iter().any(|other| other.0.chunks(2).nth(pair) != Some(own)) {
                bound.push((2 * pair, count));
                count += 2;
            }
        }
    }
    count
}

/// The template of an effect whose other parameters have these values. Its origin keeps all of `assets`.
pub(crate) fn derive(
    root: &Node,
    params: &Params,
    (assets, warnings): (&Assets, &[String]),
    (with_numbers, weight): (bool, usize),
) -> Option<Program> {
    let mut prober = Prober { root, params, assets, scales: Vec::new() };
    let may_be_data =
        |name: &&str| is_color(&params[name]) || with_numbers && prober.limits(name).is_some();
    let mut names: BTreeSet<_> = params
        .keys()
        .copied()
        .filter(may_be_data)
        .filter(|name| !is_text_or_asset_name(root.value(), name))
        .take((MAX_WORK / weight).min(MAX_DATA))
        .collect();
    // Each round leaves out those that have turned out to be no data.
    let (trial, mut template, moved) = loop {
        let (mut trial, before) = (Trial::new(), names.len());
        prober.scales.clear();
        names.retain(|&name| {
            let values = match prober.limits(name) {
                Some(_) => prober.inside(name).into_iter().map(Json::from).collect(),
                None => vec![stand_in(name, 0)],
            };
            let found =
                values.into_iter().find(|it| prober.with(&trial, name, it.clone()).is_some());
            found.map(|value| trial.insert(name, value)).is_some()
        });
        let mut corner = trial.clone();
        names.iter().for_each(|name| prober.widen(&mut corner, name));
        let base = prober.compile(&trial, &prober.scales)?;
        prober.scales = base.layers.iter().map(Scales::of).collect();
        let mut moved = Vec::new();
        names.retain(|&name| {
            let value = value_of(prober.declaration(name), &Node::root(&trial[name])).0;
            prober.responses(&trial, name, &base).map(|it| moved.push((name, it, value))).is_some()
        });
        if names.len() == before {
            break (trial, base, moved);
        }
    };

    let programs = moved.iter().flat_map(|it| &it.1).map(|it| &it.program);
    let mut count = bind_rows(&mut template, programs);
    let mut data = BTreeMap::from_iter(names.iter().map(|&name| (name.to_owned(), None)));
    let is_bound = count > 0;
    let mut index_of = |name: &str| {
        let index = data.entry(name.to_owned()).or_default().get_or_insert(count);
        count += usize::from(*index == count);
        *index
    };
    for (index, layer) in template.layers.iter_mut().enumerate() {
        layer.look.bindings = bind_look((index, &layer.look), &moved, &mut index_of);
        // A particle may meet one value at its birth and others later.
        layer.radius.take_if(|_| is_bound);
    }
    template.values = vec![Default::default(); count];
    let (definition, warnings) = (root.value().clone(), warnings.to_vec());
    template.origin =
        Some(Arc::new(Origin { definition, assets: json!(assets.0), data, warnings }));

    // An emitter that gives no parameters then needs no tuning.
    let default = |name: &str| &prober.declaration(name)["default"];
    let usual = trial
        .iter()
        .map(|(&name, it)| (name, if it.is_string() { it } else { default(name) }.clone()));
    let defaults = Params::from_iter(names.iter().map(|&name| (name, Node::root(default(name)))));
    let usual = prober.compile(&usual.collect(), &prober.scales);
    if let Some(tuning) = usual.and_then(|usual| fit(&template, usual, &defaults)) {
        tuning.values.into_iter().for_each(|(index, value)| template.values[index] = value);
        let origin = template.origin.clone();
        template = Program {
            origin,
            ..Arc::unwrap_or_clone(Arc::new(template).with_steps(&tuning.steps))
        };
    }
    Some(template)
}
