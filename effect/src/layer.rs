//! A layer as it was written, before its scales are known.

use serde_json::json;
use sparkcast_protocol::{Emit, InitKind, Layer, Look, Span, UpdateKind};

use crate::json::{Node, Result, unknown};
use crate::modules::{self, Draft};
use crate::numbers::Range;
use crate::scales::Bounds;
use crate::{emit, look};

/// The most entries in `on_death`.
const MAX_TRIGGERS: usize = 8;

pub(crate) struct LayerDraft<'a> {
    pub node: Node<'a>,
    pub emit: Option<Emit>,
    pub life: Span,
    pub init: Vec<Draft<InitKind>>,
    pub update: Vec<Draft<UpdateKind>>,
    /// What its own modules do, without what it inherits.
    pub bounds: Bounds,
    pub on_death: Vec<ChildDraft<'a>>,
    pub look: Look,
}

pub(crate) struct ChildDraft<'a> {
    pub node: Node<'a>,
    pub layer: usize,
    pub count: Span,
    pub inherit_velocity: Range,
}

/// Each layer's name. One without a name goes by its index.
pub(crate) fn names(layers: &[Node]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let given = layer.any_object()?.get("name")?;
        let name = given.as_ref().map(Node::name).transpose()?;
        let name = name.map_or_else(|| index.to_string(), str::to_owned);
        if names.contains(&name) {
            let place = given.as_ref().unwrap_or(layer);
            return Err(place.error(format!("two layers are named {name:?}")));
        }
        names.push(name);
    }
    Ok(names)
}

impl<'a> LayerDraft<'a> {
    pub fn read(node: &Node<'a>, names: &[String]) -> Result<LayerDraft<'a>> {
        let fields =
            node.object(&["name", "emit", "life", "init", "update", "on_death", "look"])?;
        let mut bounds = Bounds::default();
        let plain = json!({});
        Ok(LayerDraft {
            node: node.clone(),
            emit: fields.optional("emit", emit::read)?,
            life: fields.required("life")?.ticks(1..=Layer::MAX_LIFE)?,
            init: fields.each("init", Layer::MAX_MODULES, |module| {
                modules::read(module, modules::init::CATALOGUE, &mut bounds)
            })?,
            update: fields.each("update", Layer::MAX_MODULES, |module| {
                modules::read(module, modules::update::CATALOGUE, &mut bounds)
            })?,
            bounds,
            on_death: fields
                .each("on_death", MAX_TRIGGERS, |node| ChildDraft::read(node, names))?,
            look: look::read(&fields.get("look")?.unwrap_or_else(|| Node::root(&plain)))?,
        })
    }

    pub fn longest_life(&self) -> u32 {
        let first = self.emit.and_then(|emit| emit.population?.first_life);
        self.life.high().max(first.map_or(0, Span::high))
    }
}

impl<'a> ChildDraft<'a> {
    fn read(node: &Node<'a>, names: &[String]) -> Result<ChildDraft<'a>> {
        let fields = node.object(&["layer", "count", "inherit_velocity"])?;
        let reference = fields.required("layer")?;
        let name = reference.text()?;
        let absent = || reference.error(unknown("layer", name, names.iter().map(String::as_str)));
        let share = fields.optional("inherit_velocity", |share| share.range(-1.0..=1.0))?;
        Ok(ChildDraft {
            node: node.clone(),
            layer: names.iter().position(|known| known == name).ok_or_else(absent)?,
            count: fields.optional("count", Node::count)?.unwrap_or(Span::exactly(1)),
            inherit_velocity: share.unwrap_or_default(),
        })
    }
}
