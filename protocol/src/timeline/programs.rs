//! The programs that a timeline holds, each for as long as an edition runs it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Timeline;
use crate::{Audience, Edition, Lineage, Program, ProgramError, ProgramHash, Step};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Loaded {
    pub plain: Arc<Runnable>,
    /// As editions with steps run it, each with how many do.
    pub stepped: HashMap<Vec<Step>, (Arc<Runnable>, usize)>,
    /// How many editions run it, for each audience that has any.
    pub users: BTreeMap<Audience, usize>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Runnable {
    pub program: Arc<Program>,
    pub lineages: Result<Vec<Lineage>, ProgramError>,
    pub reach: i64,
    /// That of its lineages that read the level, or 0.
    pub level_reach: i64,
    pub row_values: usize,
}

impl Loaded {
    pub fn unused(plain: Arc<Runnable>) -> Loaded {
        Loaded { plain, stepped: HashMap::new(), users: BTreeMap::new() }
    }
}

impl Runnable {
    fn new(program: Arc<Program>) -> Arc<Runnable> {
        let (lineages, row_values) = (program.lineages(), program.row_values());
        let reach = lineages.iter().flatten().map(|lineage| lineage.reach(&program)).max();
        let level_reach = program.level_reach(lineages.as_deref().unwrap_or_default());
        Arc::new(Runnable { program, lineages, reach: reach.unwrap_or(0), level_reach, row_values })
    }
}

impl Timeline {
    pub(super) fn load(&mut self, hash: ProgramHash, program: Arc<Program>) {
        let load = || Loaded::unused(Runnable::new(program.with_steps(&[])));
        self.programs.entry(hash).or_insert_with(load);
    }

    pub(super) fn runnable(&self, edition: &Edition) -> Option<&Runnable> {
        let loaded = self.programs.get(&edition.program)?;
        Some(if edition.steps.is_empty() {
            &loaded.plain
        } else {
            &loaded.stepped.get(&edition.steps)?.0
        })
    }

    /// A program goes with its last user.
    pub(super) fn count_user(
        &mut self,
        audience: &Audience,
        hash: &ProgramHash,
        steps: &[Step],
        change: isize,
    ) {
        let Some(loaded) = self.programs.get_mut(hash) else { return };
        if !steps.is_empty() {
            let new = || (Runnable::new(loaded.plain.program.with_steps(steps)), 0);
            let (_, users) = loaded.stepped.entry(steps.to_vec()).or_insert_with(new);
            *users = users.saturating_add_signed(change);
            if *users == 0 {
                loaded.stepped.remove(steps);
            }
        }
        let users = loaded.users.entry(audience.clone()).or_default();
        *users = users.saturating_add_signed(change);
        if *users == 0 {
            loaded.users.remove(audience);
        }
        if loaded.users.is_empty() {
            self.programs.remove(hash);
        }
    }
}
