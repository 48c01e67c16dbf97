//! Reads a show into the cues of a run.

use serde_json::Value;
use sparkcast_effect::params;
use sparkcast_json::{self as json, FieldError, Node};
use sparkcast_protocol::{Audience, Seed};
use sparkcast_sim::random::hash;

use super::emitters::ticks;
use crate::{
    Action, Command, Cue, EmitterId, MAX_LABELS, PropCommand, RUN_LABEL, Selector, Start, Update,
};

/// In a show.
pub const MAX_CUES: usize = 2000;
/// In seconds.
const MAX_AT: f64 = 7.0 * 86_400.0;
/// An emitter's id is its run's, a hyphen, and its own in the show.
const MAX_ID_BYTES: usize = 31;

/// A show's cues in order of time, and in their own order where that is the same. `read` reads each one's command, which has some more keys.
pub fn cues<'a, Error: From<FieldError>>(
    show: &Node<'a>,
    given: Option<&Node<'a>>,
    (run, audience): (&str, &Audience),
    seed: Seed,
    mut read: impl FnMut(&Node, &[&str]) -> Result<Command, Error>,
) -> Result<Vec<Cue>, Error> {
    let fields = show.object(&["params", "cues"])?;
    let (params, mut cues) = (params::resolve(fields.get("params")?, given)?, Vec::new());
    for (index, written) in (0..).zip(fields.required("cues")?.list(1..=MAX_CUES)?) {
        let filled = fill(&written.clone().with_params(&params))?;
        let node = Node::at(&filled, written.pointer());
        let fields = node.any_object()?;
        if let Some(time) = fields.get("start_at")? {
            return Err(time.error("a cue has its time in \"at\"").into());
        } else if ["run", "cancel"].iter().any(|verb| filled["type"] == *verb) {
            return Err(fields.required("type")?.error("a show cannot run or cancel shows").into());
        } else if ["skip", "clear_queue"].iter().any(|verb| filled["type"] == *verb) {
            return Err(fields.required("type")?.error("a show cannot change the queue").into());
        }
        let id = match fields.optional("id", own_id)? {
            Some(id) => EmitterId(format!("{run}-{id}")),
            None => EmitterId(format!("{run}-{index}")),
        };
        let mut command = read(&node, &["at"])?;
        let labels = match &mut command {
            Command::Create(_, spec) => {
                spec.seed = fields.get("seed")?.map_or(Seed(hash(seed.0, index)), |_| spec.seed);
                if spec.audience.is_open() {
                    spec.audience = audience.clone();
                }
                Some(&mut spec.labels)
            }
            Command::Prop(_, PropCommand::Put(_, spec)) => Some(&mut spec.labels),
            _ => None,
        };
        if let Some(labels) = labels {
            if labels.len() >= MAX_LABELS {
                let rule = format!("a cue may have {} labels", MAX_LABELS - 1);
                return Err(fields.required("labels")?.error(rule).into());
            }
            labels.insert(RUN_LABEL.to_owned(), run.to_owned());
        }
        confine(&mut command, id, run);
        cues.push(Cue { at: ticks(&fields.required("at")?, MAX_AT)?, command });
    }
    cues.sort_by_key(|cue| cue.at);
    Ok(cues)
}

/// The command that plays a show at once, in a scene that has no other run.
pub fn run_alone<'a, Error: From<FieldError>>(
    show: &Node<'a>,
    given: Option<&Node<'a>>,
    seed: Seed,
    read: impl FnMut(&Node, &[&str]) -> Result<Command, Error>,
) -> Result<Command, Error> {
    let (id, (params, audience)) = ("show".to_owned(), Default::default());
    let cues = cues(show, given, (&id, &audience), seed, read)?;
    Ok(Command::Run {
        show: id.clone(),
        id,
        params,
        start: Start::In(0),
        audience,
        cues,
        repeat: None,
    })
}

/// A run's id, or one in a show.
pub fn short_id<'a>(node: &Node<'a>) -> json::Result<&'a str> {
    let rule = || format!("an id in a show, or a run's, may have {MAX_ID_BYTES} characters");
    Some(node.name()?).filter(|id| id.len() <= MAX_ID_BYTES).ok_or_else(|| node.error(rule()))
}

/// No two runs' emitters, with or without one, can then have the same id.
fn own_id<'a>(node: &Node<'a>) -> json::Result<&'a str> {
    match short_id(node)? {
        id if id.starts_with(char::is_alphabetic) && !id.contains('-') => Ok(id),
        _ => Err(node.error("an id in a show starts with a letter, and has no hyphen")),
    }
}

/// The JSON as the node reads it, with its parameters' values in place.
fn fill(node: &Node) -> json::Result<Value> {
    match node.value() {
        Value::Object(_) => {
            let entries = node.any_object()?.entries()?.into_iter();
            entries.map(|(key, value)| Ok((key, fill(&value)?))).collect()
        }
        Value::Array(_) => node.list(0..=usize::MAX)?.iter().map(fill).collect(),
        plain => Ok(plain.clone()),
    }
}

/// Keeps a cue to its own run's emitters and props, and them in it.
fn confine(command: &mut Command, id: EmitterId, run: &str) {
    let keep_label = |update: &mut Update| {
        if update.drop_labels || !update.labels.is_empty() {
            update.labels.insert(RUN_LABEL.to_owned(), Some(run.to_owned()));
        }
    };
    match command {
        Command::Create(own, _) => *own = id,
        Command::Prop(_, PropCommand::Put(own, _)) => *own = id.0,
        Command::Change(own, action) => {
            *own = id;
            if let Action::Update(update) = action {
                keep_label(update);
            }
        }
        Command::Prop(_, PropCommand::Change(own, change)) => {
            *own = id.0;
            keep_label(&mut change.update);
        }
        Command::Renew { selector, .. }
        | Command::Remove { selector, .. }
        | Command::Prop(_, PropCommand::Remove(selector)) => match selector {
            Selector::Labelled(labels) => labels.push((RUN_LABEL.to_owned(), run.to_owned())),
            _ => *selector = Selector::Id(id),
        },
        _ => {}
    }
}
