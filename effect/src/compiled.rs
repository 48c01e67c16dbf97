//! An effect as one emitter runs it.

use std::sync::Arc;

use serde_json::{Value, json};
use sparkcast_protocol::{Emit, Lineage, Program, ProgramError, ProgramHash, Tuning};

use crate::json::{FieldError, Node, Params, Result};
use crate::mentions::has_text;
use crate::scales::Scales;
use crate::silence::waits_for_bursts;
use crate::{Assets, Schedule, compile, params, template};

/// The version of the format that this release reads.
const VERSION: f64 = 1.0;

/// All that a scene needs to run an emitter.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiled {
    /// What viewers get. Emitters share it as far as their parameters are data.
    pub template: Arc<Program>,
    /// That program's name.
    pub hash: ProgramHash,
    /// How this emitter differs from it.
    pub tuning: Tuning,
    /// The template with those steps.
    pub program: Arc<Program>,
    /// That one's lineages.
    pub lineages: Arc<[Lineage]>,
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

impl<'a> Overrides<'a> {
    /// From an object with those two keys.
    pub fn of(object: &'a Value) -> Overrides<'a> {
        let field = |key: &str| {
            object.get(key).filter(|it| !it.is_null()).map(|it| Node::at(it, &format!("/{key}")))
        };
        Overrides { params: field("params"), schedule: field("schedule") }
    }
}

impl Compiled {
    /// From its parts, as they were stored.
    pub fn assemble(
        (hash, template): (ProgramHash, Arc<Program>),
        tuning: Tuning,
        schedule: Schedule,
    ) -> std::result::Result<Compiled, ProgramError> {
        let program = if tuning.steps.is_empty() {
            template.clone()
        } else {
            template.with_steps(&tuning.steps)
        };
        Ok(Compiled {
            lineages: program.lineages()?.into(),
            template,
            hash,
            tuning,
            program,
            schedule,
        })
    }

    /// What the compiler had to leave out.
    pub fn warnings(&self) -> &[String] {
        self.template.origin.as_ref().map_or(&[], |it| &it.warnings)
    }

    /// About how long it takes to compile, in rows of a table.
    pub fn weight(&self) -> usize {
        self.program.bulk() + 100 * self.program.layers.len()
    }

    pub(crate) fn new(root: &Node, overrides: &Overrides, assets: &Assets) -> Result<Compiled> {
        // The version comes first: a newer file's keys are not mistakes.
        if let Some(version) = root.any_object()?.get("version")?
            && version.value().as_f64() != Some(VERSION)
        {
            return Err(
                version.expected("1, the only version of the format that this release reads")
            );
        }
        let keys = ["$schema", "version", "params", "schedule", "layers"];
        let params =
            params::resolve(root.object(&keys)?.get("params")?, overrides.params.as_ref())?;
        let plain = Compiled::plain(root, &params, overrides, assets, &[])?;
        let (assets, warnings) = match params.is_empty() && !has_text(root.value()) {
            true => Default::default(),
            false => assets.for_origin(root.value(), &params),
        };
        let has_origin = !(params.is_empty() && warnings.is_empty());
        // Numbers that no shared program can hold are compiled in, and the colours are still data.
        let shared = [true, false].into_iter().filter(|_| has_origin).find_map(|with_numbers| {
            let effort = (with_numbers, plain.weight());
            let template = Arc::new(template::derive(root, &params, (&assets, &warnings), effort)?);
            Compiled::fitted((template.hash(), template), &params, overrides, &assets, "").ok()?
        });
        Ok(shared.unwrap_or_else(|| Compiled { hash: plain.program.hash(), ..plain }))
    }

    /// With every parameter compiled in. Its `hash` is left empty.
    pub(crate) fn plain(
        root: &Node,
        params: &Params,
        overrides: &Overrides,
        assets: &Assets,
        finest: &[Scales],
    ) -> Result<Compiled> {
        let fields = root.clone().with_params(params).any_object()?;
        let layers = fields.required("layers")?;
        let (program, lineages) = compile::program(&layers, assets, finest)?;

        let is_manual =
            layers.value().as_array().is_some_and(|layers| layers.iter().any(waits_for_bursts));
        let own = fields.get("schedule")?;
        let schedule = match &overrides.schedule {
            None => Schedule::read(own, &program, is_manual)?,
            Some(patch) => {
                let mut merged = own.map_or_else(|| json!({}), |own| own.value().clone());
                json_patch::merge(&mut merged, patch.value());
                let merged = Node::at(&merged, patch.pointer()).with_params(params);
                Schedule::read(Some(merged), &program, is_manual)?
            }
        };
        let (program, lineages, tuning) = (Arc::new(program), lineages.into(), Tuning::default());
        let (template, hash) = (program.clone(), ProgramHash(String::new()));
        let compiled = Compiled { template, hash, tuning, program, lineages, schedule };
        check_curves(&compiled, &layers)?;
        check_peak(&compiled, &layers).map(|()| compiled)
    }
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
