//! Compiles a prop's definition. A scene does this as it applies its log, so it uses only arithmetic that is the
//! same on every platform.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};
use sparkcast_effect::{Assets, Mould};
use sparkcast_json::{Node, Object, Result};
use sparkcast_protocol::{AssetKind, Form, Row, TICKS_PER_SECOND, group_number};

use super::{Definition, PropKind};

pub(crate) const LENGTHS: RangeInclusive<f64> = 0.0..=1e6;
pub(crate) const SIGNED: RangeInclusive<f64> = -1e6..=1e6;
pub(crate) const SCALES: RangeInclusive<f64> = 1e-6..=1e6;
/// In seconds.
pub(crate) const MAX_BLAST: f64 = 10.0;
const USUAL_BLAST: f64 = 0.1;
const ONE: f64 = (1 << 30) as f64;

type Point = [f64; 3];
type Reader = fn(&Object, Option<&Mould>) -> Result<Form>;
/// A name, its reader, and the keys that it takes.
type Variety = (&'static str, (Reader, &'static [&'static str]));

const SHAPES: &[Variety] = &[
    ("plane", (plane, &["normal"])),
    ("sphere", (sphere, &["radius"])),
    ("box", (block, &["size"])),
    ("capsule", (capsule, &["radius", "height"])),
    ("polygon", (polygon, &["points"])),
    ("heightmap", (heightmap, &["texture", "size"])),
    ("mesh", (mesh, &["mesh", "scale"])),
];
const FIELDS: &[Variety] = &[
    ("attractor", (attractor, &["radius", "falloff", "acceleration"])),
    ("vortex", (vortex, &["radius", "falloff", "acceleration", "axis"])),
    ("blast", (blast, &["radius", "falloff", "speed", "duration"])),
];

/// A definition, ready for the timeline.
pub(crate) struct Formed {
    pub form: Form,
    pub group: i32,
    /// The ticks after which it goes by itself.
    pub duration: Option<u32>,
}

impl PropKind {
    /// The key that chooses among its varieties, and those.
    fn varieties(self) -> (&'static str, &'static [Variety]) {
        [("shape", SHAPES), ("kind", FIELDS)][self as usize]
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        self.varieties().1.iter().map(|it| it.0)
    }

    /// Those of its definitions, some of them twice.
    pub(crate) fn keys(self) -> impl Iterator<Item = &'static str> {
        let (chooser, all) = self.varieties();
        all.iter().flat_map(|it| it.1.1).copied().chain([chooser, "group"])
    }
}

impl Definition {
    /// Takes along the stored file that it names.
    pub(crate) fn attach(&mut self, assets: &Assets, pointer: &str) -> Result<()> {
        let value = Value::from(self.fields.clone());
        let fields = Node::at(&value, pointer).any_object()?;
        for kind in [AssetKind::Texture, AssetKind::Mesh] {
            self.mould = fields
                .optional(kind.noun(), |name| assets.mould(kind, name))?
                .or(self.mould.take());
        }
        Ok(())
    }

    /// As seen with y pointing the other way. A mesh and a heightmap stay upright, as effects do.
    pub(crate) fn flipped(mut self) -> Definition {
        let flip = |vector: &mut Value| {
            if let Some(y) = vector.get_mut(1).filter(|it| it.is_number()) {
                *y = json!(0.0 - y.as_f64().unwrap_or_default());
            }
        };
        for (key, value) in &mut self.fields {
            match key.as_str() {
                "normal" | "axis" => flip(value),
                "points" => value.as_array_mut().into_iter().flatten().for_each(flip),
                _ => {}
            }
        }
        self
    }

    /// After a change. One that makes it another variety keeps only its group.
    pub(crate) fn with(
        &self,
        kind: PropKind,
        Definition { fields, mould }: Definition,
    ) -> Definition {
        let (mut merged, chooser) = (self.clone(), kind.varieties().0);
        if fields.get(chooser).is_some_and(|it| Some(it) != self.fields.get(chooser)) {
            merged.fields.retain(|key, _| key == "group");
            merged.mould = None;
        }
        if ["mesh", "texture"].iter().any(|it| fields.contains_key(*it)) {
            merged.mould = mould;
        }
        merged.fields.extend(fields);
        merged.fields.retain(|_, value| !value.is_null());
        merged
    }

    /// With every key that its kind has.
    pub(crate) fn in_full(self, kind: PropKind) -> Map<String, Value> {
        kind.keys().map(|key| (key.to_owned(), Value::Null)).chain(self.fields).collect()
    }

    /// Errors are below `pointer`.
    pub(crate) fn compile(&self, kind: PropKind, pointer: &str) -> Result<Formed> {
        let (value, (chooser, all)) = (Value::from(self.fields.clone()), kind.varieties());
        let fields = Node::at(&value, pointer).any_object()?;
        let name = fields.required(chooser)?;
        let (read, keys) = name.choice(chooser, all)?;
        for (key, stray) in fields.entries()? {
            if !keys.contains(&key) && ![chooser, "group"].contains(&key) {
                return Err(stray.error(format!(
                    "{key:?} is not for a {}, which takes {}",
                    name.text()?,
                    keys.join(", ")
                )));
            }
        }
        let group = fields.optional("group", Node::name)?.map_or(0, group_number);
        let duration = keys.contains(&"duration").then(|| duration(&fields)).transpose()?;
        Ok(Formed { form: read(&fields, self.mould.as_ref())?, group, duration })
    }
}

/// The power of two that a number is below.
fn exponent(number: f64) -> i32 {
    (number.abs().max(1e-30).to_bits() >> 52) as i32 - 1022
}

fn fixed(number: f64, bits: i32) -> i32 {
    (number * f64::from_bits(((1023 + bits) as u64) << 52)).round() as i32
}

/// A form that reaches so far along each axis, and the fractional bits of its lengths.
struct Draft {
    form: Form,
    bits: i32,
}

impl Draft {
    fn new(kind: i32, reach: Point, count: usize, radius: f64) -> Draft {
        // Lengths stay within 26 bits, so that a direction's rounding moves no point by a unit.
        let longest = reach.into_iter().filter(|it| it.is_finite()).fold(0.0, f64::max);
        let bits = (26 - exponent(longest)).min(22);
        // With room for the margins around a solid. An infinite reach becomes endless.
        let reach = reach
            .map(|it| fixed(it + longest / 4096.0, Form::COARSE_BITS as i32).saturating_add(1));
        let rows = vec![[kind, bits, count as i32, fixed(radius, bits)]];
        Draft { form: Form { rows, reach, source: None }, bits }
    }

    fn lengths(&self, lengths: [f64; 4]) -> Row {
        lengths.map(|it| fixed(it, self.bits))
    }

    fn with(mut self, rows: impl IntoIterator<Item = Row>) -> Form {
        self.form.rows.extend(rows);
        self.form
    }
}

fn length(fields: &Object, key: &str) -> Result<f64> {
    fields.required(key)?.number(LENGTHS)
}

fn direction(fields: &Object, key: &str, usual: Point) -> Result<Row> {
    let read = |node: &Node| {
        let way = node.vector(|axis| axis.number(SIGNED))?;
        match way.iter().map(|it| it * it).sum::<f64>().sqrt() {
            ..1e-30 => Err(node.expected("a direction that is not zero")),
            length => Ok(way.map(|it| it / length)),
        }
    };
    let [x, y, z] = fields.optional(key, read)?.unwrap_or(usual);
    Ok([x, y, z, 0.0].map(|it| fixed(it, 30)))
}

fn plane(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    Ok(Draft::new(Form::PLANE, [f64::INFINITY; 3], 0, 0.0).with([direction(
        fields,
        "normal",
        [0.0, 1.0, 0.0],
    )?]))
}

fn rounded_box(half @ [x, y, z]: Point, radius: f64) -> Result<Form> {
    let draft = Draft::new(Form::BLOCKS, half.map(|it| it + radius), 1, radius);
    let rows =
        [draft.lengths([0.0, 0.0, z, 0.0]), draft.lengths([0.0, 0.0, x, y]), [ONE as i32, 0, 0, 0]];
    Ok(draft.with(rows))
}

fn sphere(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    rounded_box([0.0; 3], length(fields, "radius")?)
}

fn block(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    let [x, y, z] = fields.required("size")?.vector(|side| side.number(LENGTHS))?;
    rounded_box([x, y, if z == 0.0 { f64::INFINITY } else { z }].map(|it| it / 2.0), 0.0)
}

fn capsule(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    let (radius, height) = (length(fields, "radius")?, length(fields, "height")?);
    if height < 2.0 * radius {
        return Err(fields
            .required("height")?
            .expected("at least twice the radius, since it includes both ends"));
    }
    rounded_box([0.0, height / 2.0 - radius, 0.0], radius)
}

fn polygon(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    let list = fields.required("points")?;
    let point = |node: Node| {
        node.list(2..=2).and_then(|it| Ok([it[0].number(SIGNED)?, it[1].number(SIGNED)?]))
    };
    let mut points =
        list.list(3..=Form::MAX_EDGES)?.into_iter().map(point).collect::<Result<Vec<_>>>()?;
    let edges = |points: &[[f64; 2]]| {
        let pairs = points.iter().copied().zip(points.iter().copied().cycle().skip(1));
        Vec::from_iter(pairs.filter(|(start, end)| {
            (start[0] - end[0]).abs().max((start[1] - end[1]).abs()) > 1e-12
        }))
    };
    match edges(&points)
        .iter()
        .map(|(start, end)| start[0] * end[1] - end[0] * start[1])
        .sum::<f64>()
    {
        0.0 => return Err(list.error("these points enclose nothing")),
        0.0.. => points.reverse(),
        _ => {}
    }
    let reach = |axis: usize| points.iter().map(|it| it[axis].abs()).fold(0.0, f64::max);
    let edges = edges(&points);
    let draft = Draft::new(Form::BLOCKS, [reach(0), reach(1), f64::INFINITY], edges.len(), 0.0);
    let rows = Vec::from_iter(edges.into_iter().flat_map(|([left, low], [right, high])| {
        let (across, up) = (right - left, high - low);
        let length = (across * across + up * up).sqrt();
        let [.., start, end] = draft.lengths([0.0, 0.0, low, high]);
        let middle = draft.lengths([left.midpoint(right), low.midpoint(high), length / 2.0, 0.0]);
        [middle, [fixed(across / length, 30), fixed(up / length, 30), start, end]]
    }));
    Ok(draft.with([[0, 0, Form::ENDLESS, 0]].into_iter().chain(rows)))
}

/// The mould that a key names.
fn mould_of<'a>(fields: &Object, kind: AssetKind, mould: Option<&'a Mould>) -> Result<&'a Mould> {
    let name = fields.required(kind.noun())?;
    mould
        .filter(|it| it.kind == kind)
        .ok_or_else(|| name.expected(&format!("the name of a stored {}", kind.noun())))
}

fn ground(mould: &Mould, reach: Point, [width, height, depth]: Point, [x, y, z]: Point) -> Form {
    let draft = Draft::new(Form::GROUND, reach, 0, 0.0);
    let rows = [draft.lengths([width, height, depth, 0.0]), draft.lengths([x, y, z, 0.0])];
    Form { source: Some((mould.kind, mould.hash.clone())), ..draft.with(rows) }
}

fn heightmap(fields: &Object, mould: Option<&Mould>) -> Result<Form> {
    let (mould, given) = (mould_of(fields, AssetKind::Texture, mould)?, fields.required("size")?);
    let size @ [width, height, depth] = given.vector(|side| side.number(LENGTHS))?;
    if width.min(depth) == 0.0 {
        return Err(given.expected("[width, height, depth], with a width and a depth above 0"));
    }
    Ok(ground(mould, [width / 2.0, height, depth / 2.0], size, [-width / 2.0, 0.0, -depth / 2.0]))
}

fn mesh(fields: &Object, mould: Option<&Mould>) -> Result<Form> {
    let mould = mould_of(fields, AssetKind::Mesh, mould)?;
    let scale = fields.optional("scale", |it| it.number(SCALES))?.unwrap_or(1.0);
    let [low, high] = mould.corners.map(|corner| corner.map(|it| it * scale));
    let reach = [0, 1, 2].map(|axis| low[axis].abs().max(high[axis].abs()));
    if !reach.iter().all(|it| LENGTHS.contains(it)) {
        let rule = format!(
            "it would reach over {} units from its origin; give a smaller \"scale\"",
            LENGTHS.end()
        );
        return Err(fields.required("mesh")?.error(rule));
    }
    Ok(ground(
        mould,
        reach,
        [(0..3).map(|axis| high[axis] - low[axis]).fold(0.0, f64::max); 3],
        low,
    ))
}

/// `push` is in units a second squared.
fn field(kind: i32, fields: &Object, push: f64) -> Result<Form> {
    let (radius, [x, y, z, _]) =
        (length(fields, "radius")?, direction(fields, "axis", [0.0, 0.0, 1.0])?);
    let weakens =
        fields.optional("falloff", |it| it.choice("falloff", &[("linear", 1), ("none", 0)]))?;
    let amount = push / (TICKS_PER_SECOND * TICKS_PER_SECOND) as f64;
    let bits = 30 - exponent(amount);
    Ok(Draft::new(kind, [radius; 3], 0, radius)
        .with([[x, y, z, weakens.unwrap_or(1)], [fixed(amount, bits), bits, 0, 0]]))
}

fn attractor(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    field(Form::ATTRACTOR, fields, fields.required("acceleration")?.number(SIGNED)?)
}

fn vortex(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    field(Form::VORTEX, fields, fields.required("acceleration")?.number(SIGNED)?)
}

fn duration(fields: &Object) -> Result<u32> {
    let seconds = fields.optional("duration", |it| it.number(0.0..=MAX_BLAST))?;
    Ok(((seconds.unwrap_or(USUAL_BLAST) * TICKS_PER_SECOND as f64).round() as u32).max(1))
}

fn blast(fields: &Object, _: Option<&Mould>) -> Result<Form> {
    let speed = fields.required("speed")?.number(SIGNED)?;
    field(Form::ATTRACTOR, fields, -speed * TICKS_PER_SECOND as f64 / f64::from(duration(fields)?))
}
