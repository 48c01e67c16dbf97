//! The fields of the routes for solids and forces, and of the commands that do the same. Callers check the keys.

use std::sync::LazyLock;

use serde_json::{Value, json};
use sparkcast_effect::Assets;
use sparkcast_json::{Node, Object, Result};
use sparkcast_protocol::Form;

use super::emitters::{self, SPEC, UPDATE, labels, lease, subject};
use super::schema::{name_schema, object};
use super::setup::{point, setup, vector_schema};
use crate::level::form::{LENGTHS, MAX_BLAST, SCALES, SIGNED};
use crate::{Custody, Definition, PropChange, PropKind, PropSpec, SettingsPatch};

/// More than the longest polygon's.
const MAX_DEFINITION_BYTES: usize = 32 << 10;

/// The bodies of one kind's routes.
pub struct Schemas {
    pub put: Value,
    pub change: Value,
}

static SCHEMAS: LazyLock<[Schemas; 2]> = LazyLock::new(|| {
    [
        Schemas::new(
            PropKind::Solid,
            "shape",
            json!({ "shape": "box", "size": [6, 0.02, 6], "position": [0, 3, 0], "rotation": 30 }),
        ),
        Schemas::new(
            PropKind::Force,
            "kind",
            json!({ "kind": "vortex", "radius": 5, "acceleration": 20, "axis": [0, 1, 0] }),
        ),
    ]
});

pub static WIND: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "wind": vector_schema("The velocity of the air, in units a second"),
        "gusts": { "type": "number", "minimum": 0, "maximum": 1, "description": "The share of that by which gusts add to it and take from it" },
    });
    object(fields, &[], json!({ "wind": [3, 0, 0], "gusts": 0.5 }))
});

/// The fields that say what a prop is.
pub fn definition_schema(kind: PropKind) -> Value {
    let number = |limits: std::ops::RangeInclusive<f64>, description: &str| json!({ "type": "number", "minimum": limits.start(), "maximum": limits.end(), "description": description });
    let list = |item: Value, [least, most]: [usize; 2], description: &str| json!({ "type": "array", "items": item, "minItems": least, "maxItems": most, "description": description });
    let vector = |limits, description| list(number(limits, ""), [2, 3], description);
    let choice = json!({ "type": "string", "enum": Vec::from_iter(kind.names()), "description": "Which of the other fields it takes" });
    let group = name_schema("The name by which layers can choose it");
    match kind {
        PropKind::Solid => json!({
            "shape": choice,
            "normal": vector(SIGNED, "The way that a plane faces. Default: up"),
            "radius": number(LENGTHS, "A sphere's or a capsule's"),
            "height": number(LENGTHS, "A capsule's along y, with both ends"),
            "size": vector(LENGTHS, "A box's or a heightmap's. A box with no depth is endless along z"),
            "points": list(list(number(SIGNED, ""), [2, 2], ""), [3, Form::MAX_EDGES], "A polygon's corners. It is endless along z"),
            "texture": { "type": "string", "description": "A heightmap's stored picture" },
            "mesh": { "type": "string", "description": "A stored or a built-in mesh" },
            "scale": number(SCALES, "Multiplies the units of a mesh's file. Default: 1"),
            "group": group,
        }),
        PropKind::Force => json!({
            "kind": choice,
            "radius": number(LENGTHS, "How far it reaches"),
            "falloff": { "type": "string", "enum": ["linear", "none", null], "description": "How it weakens toward its radius. Default: linear" },
            "acceleration": number(SIGNED, "An attractor's or a vortex's, in units a second squared"),
            "axis": vector(SIGNED, "What a vortex goes anticlockwise around. Default: z"),
            "speed": number(SIGNED, "What a blast adds outward in all, in units a second"),
            "duration": number(0.0..=MAX_BLAST, "The seconds that a blast lasts. Default: 0.1"),
            "group": group,
        }),
    }
}

impl Schemas {
    fn new(kind: PropKind, chooser: &str, example: Value) -> Schemas {
        let with = |required: &[&str], (other, keys): (&Value, &[&str]), example| {
            let mut schema = object(definition_schema(kind), required, example);
            for key in keys.iter().chain(&["position", "rotation", "labels"]) {
                schema["properties"][key] = other["properties"][key].clone();
            }
            schema
        };
        let mut change =
            with(&[], (&UPDATE, &["glide"]), json!({ "position": [4, 1], "glide": 0.5 }));
        change["properties"]["lease"] = emitters::RENEWAL["properties"]["lease"].clone();
        Schemas { put: with(&[chooser], (&SPEC, &["lease", "owner"]), example), change }
    }

    pub fn of(kind: PropKind) -> &'static Schemas {
        &SCHEMAS[kind as usize]
    }
}

fn definition(kind: PropKind, body: &Node, assets: &Assets) -> Result<Definition> {
    let given =
        kind.keys().filter_map(|key| Some((key.to_owned(), body.value().get(key)?.clone())));
    let mut definition = Definition { fields: given.collect(), mould: None };
    if !definition.fields.is_empty()
        && json!(definition.fields).to_string().len() > MAX_DEFINITION_BYTES
    {
        return Err(body.error(format!(
            "a {}'s own fields may have {MAX_DEFINITION_BYTES} bytes",
            kind.noun()
        )));
    }
    definition.attach(assets, body.pointer()).map(|()| definition)
}

pub fn spec(kind: PropKind, fields: &Object, assets: &Assets) -> Result<PropSpec> {
    let mut definition = definition(kind, fields.node(), assets)?;
    definition.fields.retain(|_, value| !value.is_null());
    definition.compile(kind, fields.node().pointer())?;
    let (given, labels) =
        (placing(fields.node()), fields.optional("labels", labels)?.unwrap_or_default());
    let setup = setup(&Node::at(&given, fields.node().pointer()).any_object()?)?;
    Ok(PropSpec {
        definition,
        position: setup.position,
        rotation: setup.rotation,
        labels: labels.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        custody: Custody {
            owner: fields.optional("owner", subject)?,
            lease: lease(fields)?,
            ..Custody::default()
        },
    })
}

/// The fields that are read as an emitter's. A mesh's `scale` is not.
fn placing(body: &Node) -> Value {
    ["position", "rotation", "glide", "labels"]
        .into_iter()
        .filter_map(|key| Some((key, body.value().get(key)?.clone())))
        .collect()
}

/// A merge patch. With a `lease` it also renews.
pub fn change(kind: PropKind, fields: &Object, assets: &Assets) -> Result<PropChange> {
    let (body, lease) = (fields.node(), lease(fields)?);
    let update = emitters::update(&Node::at(&placing(body), body.pointer()).any_object()?)?;
    Ok(PropChange {
        update,
        definition: definition(kind, body, assets)?,
        renews: lease.is_some(),
        lease,
    })
}

/// The wind in a body. What is `null` goes back to none.
pub fn wind(fields: &Object) -> Result<SettingsPatch> {
    let has = |key| fields.node().value().get(key).is_some();
    let (wind, gusts) =
        (fields.optional("wind", point)?, fields.optional("gusts", |it| it.number(0.0..=1.0))?);
    let (wind, gusts) = (
        has("wind").then(|| wind.unwrap_or_default()),
        has("gusts").then(|| gusts.unwrap_or_default()),
    );
    Ok(SettingsPatch { wind, gusts, ..SettingsPatch::default() })
}
