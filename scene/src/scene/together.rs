//! Applies several commands or none, by rehearsing them on a copy of what they touch.

use std::collections::{BTreeMap, BTreeSet};

use sparkcast_protocol::Tick;

use super::Scene;
use super::commands::Player;
use super::shows::made_by_run;
use crate::stream::Stream;
use crate::{Command, Outcome, Refusal, Selector};

impl Scene {
    pub(super) fn perform_together(
        &mut self,
        commands: Vec<Command>,
        player: Player,
    ) -> Result<Outcome, Refusal> {
        self.understudy(&commands, player).perform_each(commands.clone(), player)?;
        self.perform_each(commands, player)
    }

    fn perform_each(&mut self, commands: Vec<Command>, player: Player) -> Result<Outcome, Refusal> {
        let part = |(index, command)| {
            self.perform(command, player).map_err(|refusal| Refusal::Part(index, refusal.into()))
        };
        let parts = commands.into_iter().enumerate().map(part).collect::<Result<_, _>>()?;
        Ok(Outcome { parts, ..Outcome::new(self.open, false, Vec::new()) })
    }

    /// A scene that answers these commands as this one would, at a cost that follows their number.
    fn understudy(&self, commands: &[Command], player: Player) -> Scene {
        let touched = |command: &Command| match command {
            Command::Create(id, _) | Command::Change(id, _) => Some(Selector::Id(id.clone())),
            Command::Renew { selector, .. } | Command::Remove { selector, .. } => {
                Some(selector.clone())
            }
            Command::Cancel { run, .. } => Some(made_by_run(run)),
            Command::Run { .. } => None,
            _ => Some(Selector::Labelled(Vec::new())),
        };
        let selected = commands.iter().filter_map(touched).flat_map(|selector| {
            // Another's emitter is needed for its refusal.
            self.select(&selector, player.filter(|_| !matches!(selector, Selector::Id(_))))
        });
        let serials: BTreeSet<_> = selected.flatten().collect();
        let listed = serials.iter().map(|serial| &self.emitters[serial].0);
        let listed: BTreeMap<_, _> = listed
            .filter(|it| it.removed().is_none())
            .map(|it| (it.id.clone(), it.serial))
            .collect();
        let has_runs =
            commands.iter().any(|it| matches!(it, Command::Run { .. } | Command::Cancel { .. }));
        let mut stream = Stream::default();
        (stream.is_muted, stream.followed_from) = (true, Tick::NEVER);
        stream.timeline = self.stream.timeline.excerpt(serials.iter().copied());
        Scene {
            existence: self.existence,
            settings: self.settings,
            now: self.now,
            open: self.open,
            emitters: serials.iter().map(|it| (*it, self.emitters[it].clone())).collect(),
            unrehearsed: self.listed.len() - listed.len(),
            listed,
            serials_used: self.serials_used,
            runs: if has_runs { self.runs.clone() } else { Default::default() },
            quotas: self.quotas.only(player),
            ledger: self.ledger.clone(),
            stream,
            ..Scene::default()
        }
    }
}
