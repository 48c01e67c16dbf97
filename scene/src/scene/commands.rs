//! What each command does to a scene. Each checks all that could refuse it before changing anything.

use std::collections::BTreeMap;

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Clearance, EmitterSerial, Event, TICKS_PER_SECOND, Tick};

use super::level::check_reader;
use super::{Existence, Preload, Scene};
use crate::budget::{Cost, within};
use crate::emitter::{Emitter, Retuned};
use crate::quota::Share;
use crate::runs::Run;
use crate::usage::Usage;
use crate::{
    Action, Command, EmitterId, EmitterSpec, EmitterView, Outcome, Refusal, Repeat, Selector,
    Settings, Update, snapshot_size,
};

/// Whose command it is, if it is a player's.
pub(super) type Player<'a> = Option<&'a str>;

impl Scene {
    /// Why a trigger cannot fire now, if it cannot.
    pub fn cooling(&self, trigger: &str) -> Option<Refusal> {
        let left = *self.cooldowns.get(trigger)? - self.open;
        (left > 0).then_some(Refusal::Cooling(left))
    }

    pub(super) fn perform(&mut self, command: Command, player: Player) -> Result<Outcome, Refusal> {
        let existed = self.exists();
        let (is_new, emitters) = match command {
            Command::Limit(limits) => {
                self.ledger.limits = limits;
                (false, Vec::new())
            }
            Command::Outages(_) => (false, Vec::new()),
            Command::Once(retry, command) => {
                if let Some(outcome) = self.receipts.find(&retry) {
                    return outcome;
                }
                let outcome = self.perform(*command, player)?;
                self.receipts.keep(retry, outcome.clone(), self.ledger.limits.idempotency_keys);
                return Ok(outcome);
            }
            Command::As(player, command, groups) => {
                return self.perform_as(&player, *command, &Clearance::Groups(groups));
            }
            Command::Cooled { trigger, ticks, command } => {
                self.cooling(&trigger).map_or(Ok(()), Err)?;
                let outcome = self.perform(*command, player)?;
                self.cooldowns.retain(|_, until| *until > self.open);
                self.cooldowns.insert(trigger, self.open + i64::from(ticks));
                return Ok(outcome);
            }
            Command::Together(commands) => return self.perform_together(commands, player),
            Command::Queue(command) => return self.perform_on_queue(command),
            Command::Run { id, show, params, start, audience, cues, repeat } => {
                let earliest = start.after(self.open);
                let start = repeat
                    .as_ref()
                    .map_or(Some(earliest), |it| it.next(earliest))
                    .ok_or_else(|| Refusal::Invalid(Repeat::never()))?;
                return self.begin_run(Run {
                    id,
                    show,
                    params,
                    start,
                    audience,
                    cues: cues.into(),
                    repeat,
                    given: 0,
                });
            }
            Command::Open(settings) => self.configure(settings).map(|()| (!existed, Vec::new()))?,
            Command::Create(id, spec) => self.create(id, *spec, player)?,
            Command::Prop(kind, command) => return self.perform_on_props(kind, command, player),
            _ if !existed => return Err(Refusal::NoScene),
            Command::Adjust(patch) => {
                patch.check(&self.settings)?;
                self.configure(patch.onto(self.settings)).map(|()| (false, Vec::new()))?
            }
            Command::Preload { effects, is_edit } => {
                self.preload(effects, is_edit).map(|()| (false, Vec::new()))?
            }
            Command::Close => (false, self.close()),
            Command::Change(id, action) => (false, vec![self.change(&id, action, player)?]),
            Command::Edit { effect, overrides, compiled, emitters } => {
                (false, self.edit(&effect, &overrides, &compiled, &emitters)?)
            }
            Command::Renew { selector, lease } => {
                self.renew_props(&selector, lease, player);
                (false, self.renew(&selector, lease, player)?)
            }
            Command::Remove { selector, clear } => {
                if let Selector::Tied(_) = selector {
                    self.end_props(None, &selector, player);
                }
                (false, self.remove_all(&selector, clear, player)?)
            }
            Command::Cancel { run, clear, keeps_schedule } => {
                (false, self.cancel(run, clear, keeps_schedule)?)
            }
        };
        Ok(Outcome::new(self.open, is_new, emitters))
    }

    /// The emitters that a selector names, with those that are deleted but not forgotten.
    pub(super) fn select(
        &self,
        selector: &Selector,
        player: Player,
    ) -> Result<Vec<EmitterSerial>, Refusal> {
        let those = |labels, tie| {
            let mut meant: Vec<_> = self.matching(labels, tie, player).collect();
            meant.sort_by_key(|it| &it.id);
            meant.into_iter().map(|it| it.serial).collect()
        };
        Ok(match selector {
            Selector::Id(id) => vec![self.own_serial(id, player)?],
            Selector::Labelled(labels) => those(labels, None),
            Selector::Tied(tie) => those(&[], Some(tie)),
        })
    }

    fn own_serial(&self, id: &EmitterId, player: Player) -> Result<EmitterSerial, Refusal> {
        let serial = self.serial_of(id)?;
        let is_own = self.emitters[&serial].0.custody.allows(player);
        if is_own { Ok(serial) } else { Err(Refusal::NotOwned(id.clone())) }
    }

    fn configure(&mut self, settings: Settings) -> Result<(), Refusal> {
        within("budget", self.ledger.particles(), settings.budget.into())?;
        self.set_wind(&settings, false)?;
        if settings.stage != self.settings.stage {
            self.stream.publish(Event::Staged { stage: settings.stage });
        }
        (self.settings, self.existence) = (settings, Existence::Declared);
        Ok(())
    }

    fn close(&mut self) -> Vec<EmitterView> {
        self.drop_runs();
        self.force_preload(Preload::new());
        self.end_props(None, &Selector::Labelled(Vec::new()), None);
        _ = self.set_wind(&Settings::default(), true);
        // Also those already deleted, whose particles are living out.
        for serial in self.emitters.keys().copied().collect::<Vec<_>>() {
            self.remove(serial, true);
        }
        self.stream.publish(Event::Staged { stage: Settings::default().stage });
        (self.settings, self.existence) = (Settings::default(), Existence::Absent);
        (self.receipts, self.cooldowns, self.queue) = Default::default();
        Vec::new()
    }

    pub(super) fn imply(&mut self) {
        if !self.exists() {
            self.existence = Existence::Implied;
        }
    }

    fn create(
        &mut self,
        id: EmitterId,
        mut spec: EmitterSpec,
        player: Player,
    ) -> Result<(bool, Vec<EmitterView>), Refusal> {
        let replaced = self.listed.get(&id).copied();
        let holder = replaced.map(|serial| &self.emitters[&serial].0);
        let is_new = holder.is_none_or(|it| it.custody.yields(&id.0, player));
        if !is_new {
            self.own_serial(&id, player)?;
        }
        if let Some(serial) = self.made_by(&id, spec.digest.as_deref()) {
            _ = self.renew(&Selector::Id(id), spec.custody.lease, player);
            return Ok((false, vec![self.view(serial)]));
        }
        Emitter::check_labels(&spec.labels)?;
        check_reader(&spec.compiled, spec.anchor.is_some(), &self.props.past, &self.ledger.limits)?;
        if replaced.is_none() {
            let count = self.listed.len() + self.unrehearsed;
            within("emitters", count as u64 + 1, self.ledger.limits.emitters)?;
        }
        if self.settings.stage.y_down {
            spec.setup = spec.setup.flipped();
        }
        spec.custody.note_maker(player);
        let cost = Cost::of_emitter(&spec.compiled, Usage::at_first(&spec.setup)).with_bytes(
            snapshot_size::of_emitter(&spec.compiled, &spec.audience, spec.compiled.reach()),
        );
        let (hash, bytes) = (&spec.compiled.hash, self.ledger.programs.size_of(&spec.compiled));
        let share = Share::new(is_new, cost, spec.effect.as_deref(), &spec.custody)
            .with_program(hash, bytes);
        self.quotas.allow(player, &share, &self.ledger.limits)?;
        self.ledger.exchange_with_program(
            Cost::default(),
            cost,
            (hash, bytes),
            self.settings.budget,
        )?;
        if let Some(serial) = replaced {
            self.remove(serial, false);
        }
        self.imply();
        self.serials_used += 1;
        let serial = EmitterSerial(self.serials_used);
        let emitter = Emitter::create(serial, id.clone(), spec, cost, self.open, &mut self.stream);
        self.index.add(&emitter);
        self.emitters.insert(serial, (emitter, self.open));
        self.listed.insert(id, serial);
        self.note_program(serial);
        self.update_emitter(serial);
        Ok((is_new, vec![self.view(serial)]))
    }

    fn change(
        &mut self,
        id: &EmitterId,
        action: Action,
        player: Player,
    ) -> Result<EmitterView, Refusal> {
        let serial = self.serial_of(id)?;
        let only_steers = matches!(&action, Action::Update(update) if update.only_steers());
        let custody = &self.emitters[&serial].0.custody;
        // A shared emitter's moves count toward the quota of the player who made it, if one did.
        let payer = match only_steers && custody.is_shared {
            true => custody.owner.clone().filter(|_| custody.is_self_made && player.is_some()),
            false => self.own_serial(id, player).map(|_| player.map(Into::into))?,
        };
        let relabels = matches!(&action, Action::Update(update) if update.relabels());
        let action = if self.settings.stage.y_down { action.flipped() } else { action };
        let is_anchored = self.is_anchored(serial);
        if let Some((emitter, _)) = self.emitters.get_mut(&serial) {
            let retuned = match &action {
                Action::Update(update) if update.retunes() => {
                    Some(retune(emitter, update, player, (&mut self.cooldowns, self.open))?)
                }
                _ => None,
            };
            let mut textures = BTreeMap::new();
            if let Some(Retuned { compiled, .. }) = &retuned {
                let life = compiled.program.layers.iter().map(|it| it.lives().high()).max();
                let seconds = u64::from(life.unwrap_or(0)).div_ceil(TICKS_PER_SECOND as u64);
                within("life_seconds", seconds, self.ledger.limits.life_seconds)?;
                check_reader(compiled, is_anchored, &self.props.past, &self.ledger.limits)?;
                textures = player.map(|_| compiled.asset_pixels()).unwrap_or_default();
            }
            let (before, reach) = (emitter.compiled.clone(), emitter.longest_reach);
            let next = retuned.as_ref().map(|it| &it.compiled).filter(|it| it.hash != before.hash);
            let next = next.map(|it| (it.hash.clone(), self.ledger.programs.size_of(it)));
            let mut reserve = |new: Cost, old: Cost| {
                let (share, budget) =
                    (Share::of_change(new - old, &textures), self.settings.budget);
                let Some((hash, bytes)) = &next else {
                    self.quotas.allow(payer.as_deref(), &share, &self.ledger.limits)?;
                    return self.ledger.exchange(old, new, budget);
                };
                self.quotas.allow(
                    payer.as_deref(),
                    &share.with_program(hash, *bytes),
                    &self.ledger.limits,
                )?;
                self.ledger.exchange_with_program(old, new, (hash, *bytes), budget)?;
                self.ledger.programs.replace(&before, self.open, reach);
                Ok(())
            };
            if relabels {
                self.index.remove(emitter);
            }
            let acted = emitter.act((action, retuned), self.open, &mut self.stream, &mut reserve);
            if relabels {
                self.index.add(emitter);
            }
            acted?;
            emitter.custody.textures.extend(textures);
            if !only_steers {
                self.note_program(serial);
            }
        }
        self.update_emitter(serial);
        Ok(self.view(serial))
    }

    /// Of several, those that cannot be renewed are passed over.
    fn renew(
        &mut self,
        selector: &Selector,
        lease: Option<u32>,
        player: Player,
    ) -> Result<Vec<EmitterView>, Refusal> {
        let mut renewed = Vec::new();
        for serial in self.select(selector, player)? {
            let Some((emitter, _)) = self.emitters.get_mut(&serial) else { continue };
            match emitter.renew(self.open, lease, matches!(selector, Selector::Tied(_))) {
                Ok(()) => {
                    self.update_emitter(serial);
                    renewed.push(self.view(serial));
                }
                Err(refusal) if matches!(selector, Selector::Id(_)) => return Err(refusal),
                Err(_) => {}
            }
        }
        Ok(renewed)
    }

    pub(super) fn remove_all(
        &mut self,
        selector: &Selector,
        clear: bool,
        player: Player,
    ) -> Result<Vec<EmitterView>, Refusal> {
        let mut removed = Vec::new();
        for serial in self.select(selector, player)? {
            let is_listed = self.emitters[&serial].0.removed().is_none();
            if is_listed || clear {
                self.remove(serial, clear);
            }
            removed.extend(is_listed.then(|| self.view(serial)));
        }
        Ok(removed)
    }

    pub(super) fn remove(&mut self, serial: EmitterSerial, clear: bool) {
        if let Some((emitter, _)) = self.emitters.get_mut(&serial) {
            emitter.remove(self.open, clear, &mut self.stream);
        }
        self.update_emitter(serial);
    }
}

/// The scene stands still while it compiles, so a player has to rest after a heavy effect.
fn retune(
    emitter: &Emitter,
    update: &Update,
    player: Player,
    (cooldowns, open): (&mut BTreeMap<String, Tick>, Tick),
) -> Result<Retuned, Refusal> {
    /// A few milliseconds of work.
    const WEIGHT_A_TICK: usize = 5000;
    // No trigger's name has a space.
    let key = player.map(|name| format!("params {name}"));
    if let Some(&until) = key.as_ref().and_then(|it| cooldowns.get(it)).filter(|&&it| it > open) {
        return Err(Refusal::Resting(until - open));
    }
    let retuned = emitter.retuned(update)?;
    let Compiled { hash, template, .. } = &*retuned.compiled;
    let origin = template.origin.as_ref().filter(|_| *hash != emitter.compiled.hash);
    let compilations = origin.map_or(1, |it| 3 + 6 * it.data.len());
    let ticks = compilations * retuned.compiled.weight() / WEIGHT_A_TICK;
    if let Some(key) = key.filter(|_| ticks > 0) {
        cooldowns.retain(|_, until| *until > open);
        cooldowns.insert(key, open + ticks as i64);
    }
    Ok(retuned)
}
