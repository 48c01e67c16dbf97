//! How logs and checkpoints name what an emitter runs, so that a program is stored once.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_effect::{Compiled, Schedule};
use sparkcast_protocol::{Program, ProgramHash, Tuning};

/// Programs by name.
pub type Programs = BTreeMap<ProgramHash, Arc<Program>>;

/// A compiled effect without its program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    program: ProgramHash,
    schedule: Schedule,
    #[serde(flatten)]
    tuning: Tuning,
}

/// What was stored names a program that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("program {} is missing or damaged", .0.0)]
pub struct Unrunnable(ProgramHash);

impl Recipe {
    /// Puts the effect's program among `programs`, and gives the rest.
    pub fn of(compiled: &Compiled, programs: &mut Programs) -> Recipe {
        programs.entry(compiled.hash.clone()).or_insert_with(|| compiled.template.clone());
        Recipe {
            program: compiled.hash.clone(),
            schedule: compiled.schedule,
            tuning: compiled.tuning.clone(),
        }
    }

    /// The program that it names.
    pub fn program(&self) -> &ProgramHash {
        &self.program
    }

    /// The compiled effect again.
    pub fn resolve(self, programs: &Programs) -> Result<Arc<Compiled>, Unrunnable> {
        let Recipe { program: hash, schedule, tuning } = self;
        let template = programs.get(&hash).map(|it| (hash.clone(), it.clone()));
        let compiled = template.and_then(|it| Compiled::assemble(it, tuning, schedule).ok());
        compiled.map(Arc::new).ok_or(Unrunnable(hash))
    }
}
