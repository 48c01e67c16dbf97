//! A checked effect, and what it compiles to.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use sparkcast_protocol::{Emit, Lineage, Program, ProgramHash};

use crate::json::{FieldError, Node, Result};
use crate::silence::waits_for_bursts;
use crate::{Image, Schedule, SourceError, Textures, compile, params, source, timed_2d};

/// The version of the format that this release reads.
const VERSION: f64 = 1.0;

/// An effect that is known to compile.
#[derive(Clone, Debug)]
pub struct Effect {
    definition: Value,
    compiled: Arc<Compiled>,
}

/// All that a scene needs to run an emitter.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiled {
    /// What viewers run.
    pub program: Arc<Program>,
    /// The program's name.
    pub hash: ProgramHash,
    /// The program's lineages.
    pub lineages: Vec<Lineage>,
    /// What only the server runs.
    pub schedule: Schedule,
}

/// What one emitter changes about its effect.
#[derive(Clone, Debug, Default)]
pub struct Overrides<'a> {
    /// Values for the effect's parameters.
    pub params: Option<Node<'a>>,
    /// A merge patch (RFC 7396) for its schedule.
    pub schedule: Option<Node<'a>>,
}

impl Effect {
    /// Reads a file's contents, which may have comments and trailing commas. It can name only the
    /// built-in textures.
    pub fn parse(bytes: &[u8]) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, Effect::read)
    }

    /// Likewise, with the pictures that `find` gives for the names in it.
    pub fn parse_with(
        bytes: &[u8],
        mut find: impl FnMut(&str) -> std::result::Result<Option<Image>, String>,
    ) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, |root| {
            let mut textures = Textures::default();
            let mut seen = BTreeSet::new();
            for (name, pointer) in Textures::mentions(root.value()).filter(|it| seen.insert(it.0)) {
                let error = |cause| FieldError::new(&pointer, cause);
                let Some(image) = find(name).map_err(error)? else { continue };
                let (stem, hash) = (Textures::stem(name), image.hash.clone());
                if textures
                    .0
                    .insert(stem.to_owned(), image.into())
                    .is_some_and(|it| it.hash != hash)
                {
                    return Err(error(format!(
                        "two different pictures would both be the texture {stem:?}: rename one"
                    )));
                }
            }
            Effect::read_with(root, &textures)
        })
    }

    /// Reads an effect, or a timed 2D emitter's flat JSON. It can name only the built-in textures.
    pub fn read(node: &Node) -> Result<Effect> {
        Effect::read_with(node, &Textures::default())
    }

    /// Likewise, with stored textures.
    pub fn read_with(node: &Node, textures: &Textures) -> Result<Effect> {
        let is_flat = timed_2d::recognises(node.value());
        let definition = if is_flat { timed_2d::convert(node)? } else { node.value().clone() };
        let compiled =
            compile(Node::at(&definition, node.pointer()), &Overrides::default(), textures);
        let compiled =
            compiled.map_err(|it| if is_flat { timed_2d::blame(node, it) } else { it })?;
        Ok(Effect { definition, compiled: Arc::new(compiled) })
    }

    /// The effect in Sparkcast's own format.
    pub fn definition(&self) -> &Value {
        &self.definition
    }

    /// The effect with its default parameters and its own schedule.
    pub fn compiled(&self) -> &Arc<Compiled> {
        &self.compiled
    }

    /// The effect as one emitter runs it. Errors within the definition point below `pointer`.
    pub fn compile_with(
        &self,
        overrides: &Overrides,
        textures: &Textures,
        pointer: &str,
    ) -> Result<Arc<Compiled>> {
        if overrides.params.is_none() && overrides.schedule.is_none() {
            return Ok(self.compiled.clone());
        }
        compile(Node::at(&self.definition, pointer), overrides, textures).map(Arc::new)
    }
}

fn compile(root: Node, overrides: &Overrides, textures: &Textures) -> Result<Compiled> {
    // The version comes first: a newer file's keys are not mistakes.
    if let Some(version) = root.any_object()?.get("version")?
        && version.value().as_f64() != Some(VERSION)
    {
        return Err(version.expected("1, the only version of the format that this release reads"));
    }
    let keys = ["$schema", "version", "params", "schedule", "layers"];
    let params = params::resolve(root.object(&keys)?.get("params")?, overrides.params.as_ref())?;
    let fields = root.with_params(&params).any_object()?;
    let layers = fields.required("layers")?;
    let (program, lineages) = compile::program(&layers, textures)?;

    let is_manual =
        layers.value().as_array().is_some_and(|layers| layers.iter().any(waits_for_bursts));
    let own = fields.get("schedule")?;
    let schedule = match &overrides.schedule {
        None => Schedule::read(own, &program, is_manual)?,
        Some(patch) => {
            let mut merged = own.map_or_else(|| json!({}), |own| own.value().clone());
            json_patch::merge(&mut merged, patch.value());
            Schedule::read(
                Some(Node::at(&merged, patch.pointer()).with_params(&params)),
                &program,
                is_manual,
            )?
        }
    };
    let compiled =
        Compiled { hash: program.hash(), program: Arc::new(program), lineages, schedule };
    check_curves(&compiled, &layers)
        .and_then(|()| check_peak(&compiled, &layers))
        .map(|()| compiled)
}

fn check_curves(Compiled { program, schedule, .. }: &Compiled, layers: &Node) -> Result<()> {
    let is_endless = schedule.active.is_none() && schedule.lifetime.is_none();
    let lacks_end =
        |emit: &Emit| is_endless && !emit.rate_curve.is_empty() && emit.duration.is_none();
    match program.layers.iter().position(|layer| layer.emit.as_ref().is_some_and(lacks_end)) {
        Some(index) => Err(FieldError::new(
            format!("{}/{index}/emit/rate", layers.pointer()),
            "a curve needs an end: a \"duration\" beside it, or the schedule's \"active\" or \"lifetime\"",
        )),
        None => Ok(()),
    }
}

fn check_peak(compiled: &Compiled, layers: &Node) -> Result<()> {
    let (peak, limit) = (compiled.peak(), Program::MAX_PARTICLES);
    match compiled.lineages.iter().max_by_key(|lineage| compiled.peak_of(lineage)) {
        Some(largest) if peak > limit.into() => Err(FieldError::new(
            format!("{}/{}/emit", layers.pointer(), largest.root),
            format!("up to {peak} particles would be alive at once; no scene holds over {limit}"),
        )),
        _ => Ok(()),
    }
}
