//! Commands as their senders write them, and the answers. A server and a local scene share this.

pub mod answers;
pub mod emitters;
pub mod props;
pub mod schema;
pub mod setup;
pub mod shows;
pub mod verbs;

use sparkcast_effect::Assets;
use sparkcast_json::{Node, Object, Result};

use self::verbs::Verb;
use crate::{
    Action, Command, EmitterId, PropCommand, PropKind, PropSpec, QueueCommand, Selector, Update,
};

/// A command, or one that has yet to be looked up in a library.
pub enum Asked {
    Ready(Command),
    Spawn(Option<EmitterId>),
    /// A solid or a force, which may have yet to be given an id.
    Put(PropKind, Option<String>, Box<PropSpec>),
    Run,
}

pub fn read(verb: Verb, fields: &Object, assets: &Assets) -> Result<Asked> {
    let name = || fields.required("id")?.name().map(str::to_owned);
    let change = |action| name().map(|id| Command::Change(EmitterId(id), action));
    let clears = || {
        fields
            .optional("particles", |it| it.choice("value", &[("clear", ())]))
            .map(|it| it.is_some())
    };
    Ok(Asked::Ready(match verb {
        Verb::Spawn => {
            let id = fields.optional("id", Node::name)?;
            return Ok(Asked::Spawn(id.map(|id| EmitterId(id.to_owned()))));
        }
        Verb::Run => return Ok(Asked::Run),
        Verb::Move => {
            let bridges_gap = fields.get("glide")?.is_none();
            change(Update { bridges_gap, ..emitters::update(fields)? }.into())?
        }
        Verb::Update => change(emitters::update(fields)?.into())?,
        Verb::Burst => change(emitters::burst(fields)?)?,
        Verb::Pause => change(Action::Pause)?,
        Verb::Resume => change(Action::Resume)?,
        Verb::Renew => {
            Command::Renew { selector: selector(fields)?, lease: emitters::lease(fields)? }
        }
        Verb::Stop => Command::Remove { selector: selector(fields)?, clear: clears()? },
        Verb::Cancel => {
            let keeps_schedule =
                fields.optional("schedule", |it| it.choice("value", &[("keep", ())]))?.is_some();
            Command::Cancel { run: name()?, clear: clears()?, keeps_schedule }
        }
        Verb::Skip => {
            Command::Queue(QueueCommand::Skip(fields.optional("id", Node::name)?.map(Into::into)))
        }
        Verb::ClearQueue => Command::Queue(QueueCommand::Clear),
        Verb::Put(kind) => {
            let id = fields.optional("id", Node::name)?.map(str::to_owned);
            return Ok(Asked::Put(kind, id, props::spec(kind, fields, assets)?.into()));
        }
        Verb::MoveProp(kind) | Verb::UpdateProp(kind) => {
            let mut change = props::change(kind, fields, assets)?;
            change.update.bridges_gap =
                verb == Verb::MoveProp(kind) && fields.get("glide")?.is_none();
            Command::Prop(kind, PropCommand::Change(name()?, change.into()))
        }
        Verb::Remove(kind) => Command::Prop(kind, PropCommand::Remove(selector(fields)?)),
        Verb::Wind => Command::Adjust(props::wind(fields)?.into()),
    }))
}

fn selector(fields: &Object) -> Result<Selector> {
    match (fields.optional("id", Node::name)?, fields.get("labels")?) {
        (Some(id), None) => Ok(Selector::Id(EmitterId(id.to_owned()))),
        (None, Some(node)) => {
            // Leaving one out would widen the choice.
            let pair = |(key, value): (String, Option<String>)| Some(key).zip(value);
            let labels: Option<_> = emitters::labels(&node)?.into_iter().map(pair).collect();
            labels
                .map(Selector::Labelled)
                .ok_or_else(|| node.error("a label to choose by cannot be null"))
        }
        _ => Err(fields.node().error("give either \"id\" or \"labels\"")),
    }
}
