//! A layer as it was written, before its scales are known.

use serde_json::json;
use sparkcast_protocol::{
    Emit, Facing, Incident, InitKind, Layer, Look, Span, Trigger, UpdateKind, group_number,
};

use crate::children::{self, ChildDraft};
use crate::json::{Node, Object, Result};
use crate::modules::{self, Context, Draft};
use crate::numbers::ReadNumbers;
use crate::{Assets, emit, look};

#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "name", "emit", "life", "space", "init", "update", "on_death", "on_collision", "on_path",
    "events", "report_group", "max_speed", "look",
];

/// When a layer's particles come and go, which its modules may depend on.
pub(crate) struct Timing<'a> {
    fields: Object<'a>,
    pub emit: Option<Emit>,
    pub life: Span,
    pub longest_life: u32,
    pub children: Vec<ChildDraft<'a>>,
}

pub(crate) struct LayerDraft<'a> {
    pub node: Node<'a>,
    pub timing: Timing<'a>,
    /// As written, if it was.
    pub is_local: Option<bool>,
    pub init: Vec<Draft<InitKind>>,
    pub update: Vec<Draft<UpdateKind>>,
    /// What its own modules do, without what it inherits.
    pub found: Context<'a>,
    pub events: Vec<Incident>,
    pub report_group: i32,
    pub look: Look,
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

/// Reads every layer.
pub(crate) fn read_all<'a>(
    nodes: &[Node<'a>],
    names: &[String],
    assets: &'a Assets,
) -> Result<Vec<LayerDraft<'a>>> {
    let timings = nodes.iter().map(|node| Timing::read(node, names)).collect::<Result<Vec<_>>>()?;
    let batches: Vec<_> = (0..timings.len()).map(|index| batch(index, &timings)).collect();
    let read = |(timing, batch)| LayerDraft::read(timing, assets, batch);
    let children = timings.iter().flat_map(|it| &it.children);
    let of_contacts =
        Vec::from_iter(children.filter(|it| it.when == Trigger::Collision).map(|it| it.layer));
    let mut drafts = timings.into_iter().zip(batches).map(read).collect::<Result<Vec<_>>>()?;
    for index in of_contacts {
        let facing = &mut drafts[index].look.facing;
        *facing = if *facing == Facing::Normal { Facing::Contact } else { *facing };
    }
    Ok(drafts)
}

/// The most of a layer's particles that come at once, if any do.
fn batch(index: usize, timings: &[Timing]) -> Option<u32> {
    let own = timings[index].emit.iter().flat_map(|emit| {
        let timed = emit.bursts.iter().map(|burst| burst.count);
        timed
            .chain(emit.population.map(|it| it.slots))
            .chain((emit.burst.high() > 0).then_some(emit.burst))
    });
    let children = timings.iter().flat_map(|timing| &timing.children);
    let born = children.filter(|it| it.layer == index && !matches!(it.when, Trigger::Path { .. }));
    own.chain(born.map(|child| child.count)).map(Span::high).max()
}

fn events(fields: &Object, collides: bool) -> Result<Vec<Incident>> {
    let names = [("died", Incident::Died), ("collided", Incident::Collided)];
    let mut events =
        fields.each("events", names.len(), |node| match node.choice("event", &names)? {
            Incident::Collided if !collides => {
                Err(node.error("\"collided\" needs a \"collide\" module in \"update\""))
            }
            incident => Ok(incident),
        })?;
    events.sort();
    events.dedup();
    Ok(events)
}

impl<'a> Timing<'a> {
    fn read(node: &Node<'a>, names: &[String]) -> Result<Timing<'a>> {
        let fields = node.object(KEYS)?;
        let emit = fields.optional("emit", emit::read)?;
        let life = fields.required("life")?.ticks(1..=Layer::MAX_LIFE)?;
        let first = emit.as_ref().and_then(|emit| emit.population?.first_life);
        let longest_life = life.high().max(first.map_or(0, Span::high));
        let children = children::read(&fields, names, longest_life)?;
        Ok(Timing { fields, emit, life, longest_life, children })
    }
}

impl<'a> LayerDraft<'a> {
    fn read(timing: Timing<'a>, assets: &'a Assets, batch: Option<u32>) -> Result<LayerDraft<'a>> {
        let (fields, plain) = (&timing.fields, json!({}));
        let mut look =
            look::read(&fields.get("look")?.unwrap_or_else(|| Node::root(&plain)), assets)?;
        let mut found = Context::new(assets, batch, look.facing == Facing::Ribbon);
        let mut init = fields.each("init", Layer::MAX_MODULES, |module| {
            modules::read(module, modules::init::CATALOGUE, &mut found)
        })?;
        let update = fields.each("update", Layer::MAX_MODULES, |module| {
            modules::read(module, modules::update::CATALOGUE, &mut found)
        })?;
        fields.optional("max_speed", |speed| found.limit_speed(speed))?;
        found.settle_speed(timing.longest_life);
        if found.is_blank {
            // Its particles still come and go, so that the emitter lasts as long as with any other text.
            look = look::read(&Node::root(&json!({ "size": 0 })), assets)?;
        }
        init.extend(found.scatter.take());
        if init.len() > Layer::MAX_MODULES {
            return Err(fields.required("init")?.error("\"assemble\" counts as one more of these"));
        }
        if let Some((_, start)) = found.tether.as_ref().filter(|_| look.facing == Facing::Ribbon) {
            look.pivot = start.map(|it| it as f32);
        }
        let spaces = [("world", false), ("local", true)];
        let events = events(fields, found.collides)?;
        let report_group = fields.optional("report_group", |name| match found.level.is_some() && events.contains(&Incident::Collided) {
            true => name.name().map(group_number),
            false => Err(name.error("\"report_group\" needs \"collided\" in \"events\", and a \"collide\" with the scene")),
        })?;
        let draft = LayerDraft {
            node: fields.node().clone(),
            is_local: fields.optional("space", |space| space.choice("space", &spaces))?,
            events,
            report_group: report_group.unwrap_or(0),
            init,
            update,
            found,
            look,
            timing,
        };
        draft.check().map(|()| draft)
    }

    fn check(&self) -> Result<()> {
        let Timing { fields, emit, life, children, .. } = &self.timing;
        if let Some(child) = children.iter().find(|child| child.when == Trigger::Collision)
            && !self.found.collides
        {
            return Err(child
                .node
                .error("\"on_collision\" needs a \"collide\" module in \"update\""));
        }
        // A viewer that joins late would otherwise join other pairs of particles.
        if self.look.facing == Facing::Ribbon {
            if life.low() < life.high() {
                return Err(fields.required("life")?.expected("one life for all of a ribbon"));
            } else if emit.as_ref().is_some_and(|emit| emit.population.is_some()) {
                return Err(fields
                    .required("emit")?
                    .error("a population has no order for a ribbon to follow"));
            }
        }
        Ok(())
    }
}
