//! Makes, changes and removes solids and forces. Each command checks all that could refuse it first.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use sparkcast_json::FieldError;
use sparkcast_protocol::{Event, PropHistory, PropSerial, Tick, Track};

use super::Scene;
use super::commands::Player;
use crate::budget::within;
use crate::emitter::{Emitter, key};
use crate::level::Prop;
use crate::level::form::Formed;
use crate::{
    Definition, Outcome, PropChange, PropCommand, PropKind, PropSpec, PropView, Refusal, Selector,
    Update, snapshot_size,
};

impl Scene {
    /// One solid or force.
    pub fn prop(&self, kind: PropKind, id: &str) -> Result<PropView, Refusal> {
        self.own_prop(kind, id, None).map(|prop| self.prop_view(kind, id, prop))
    }

    /// Those of a kind with all of these labels, in order of id, from after `after`.
    pub fn props(
        &self,
        kind: PropKind,
        labels: Vec<(String, String)>,
        after: &str,
    ) -> impl Iterator<Item = PropView> {
        let (later, selector) =
            ((Bound::Excluded(after), Bound::Unbounded), Selector::Labelled(labels));
        let chosen = self
            .props
            .of(kind)
            .range::<str, _>(later)
            .filter(move |it| it.1.is_chosen(&selector, None));
        chosen.map(move |(id, prop)| self.prop_view(kind, id, prop))
    }

    fn prop_view(&self, kind: PropKind, id: &str, prop: &Prop) -> PropView {
        let Prop { definition, labels, custody, changed, .. } = prop.clone();
        let history = self.stream.timeline.level().prop(prop.serial);
        let (position, rotation) = history
            .map(|it| (it.position.destination(), it.rotation.destination()))
            .unwrap_or_default();
        let (position, rotation, definition) = match self.settings.stage.y_down {
            true => (position.flipped(), rotation.flipped(), definition.flipped()),
            false => (position, rotation, definition),
        };
        PropView {
            id: id.to_owned(),
            position: position.to_units(),
            rotation: rotation.into(),
            labels,
            lease: custody.lease_seconds(),
            tied: custody.tie.is_some(),
            owner: custody.owner,
            tick: self.now.max(changed),
            definition: definition.in_full(kind),
        }
    }

    fn own_prop(&self, kind: PropKind, id: &str, player: Player) -> Result<&Prop, Refusal> {
        let absent =
            || if self.exists() { Refusal::NoProp(kind, id.to_owned()) } else { Refusal::NoScene };
        let prop = self.props.of(kind).get(id).ok_or_else(absent)?;
        if prop.custody.allows(player) {
            Ok(prop)
        } else {
            Err(Refusal::PropNotOwned(kind, id.to_owned()))
        }
    }

    pub(super) fn perform_on_props(
        &mut self,
        kind: PropKind,
        command: PropCommand,
        player: Player,
    ) -> Result<Outcome, Refusal> {
        let (is_new, props) = match command {
            PropCommand::Put(id, spec) => {
                (self.put_prop(kind, &id, *spec, player)?, vec![self.prop(kind, &id)?])
            }
            PropCommand::Change(id, change) => {
                self.change_prop(kind, &id, *change, player)?;
                (false, vec![self.prop(kind, &id)?])
            }
            PropCommand::Remove(Selector::Id(id)) => {
                self.own_prop(kind, &id.0, player)?;
                (false, Vec::from_iter(self.end_prop(kind, &id.0, self.open)))
            }
            PropCommand::Remove(_) if !self.exists() => return Err(Refusal::NoScene),
            PropCommand::Remove(selector) => (false, self.end_props(Some(kind), &selector, player)),
        };
        Ok(Outcome { props, ..Outcome::new(self.open, is_new, Vec::new()) })
    }

    /// Says whether it is new. One that keeps its form only jumps to its place.
    fn put_prop(
        &mut self,
        kind: PropKind,
        id: &str,
        spec: PropSpec,
        player: Player,
    ) -> Result<bool, Refusal> {
        let PropSpec { mut definition, mut position, mut rotation, labels, mut custody } = spec;
        let holder = self.props.of(kind).get(id).cloned();
        let is_new = holder.as_ref().is_none_or(|it| it.custody.yields(id, player));
        if !is_new {
            self.own_prop(kind, id, player)?;
        }
        Emitter::check_labels(&labels)?;
        if self.settings.stage.y_down {
            (definition, position, rotation) =
                (definition.flipped(), position.flipped(), rotation.flipped());
        }
        custody.note_maker(player);
        let limits = self.ledger.limits;
        if holder.is_none() {
            let (what, most) =
                [("solids", limits.solids), ("forces", limits.forces)][kind as usize];
            within(what, self.props.of(kind).len() as u64 + 1, most)?;
        }
        if is_new && player.is_some() {
            let needed =
                self.props.all().filter(|it| it.2.custody.allows(player)).count() as u64 + 1;
            (needed <= limits.player_props).then_some(()).ok_or(Refusal::OverQuota {
                what: "player_props",
                needed,
                limit: limits.player_props,
            })?;
        }
        let kept =
            holder.as_deref().filter(|it| it.definition == definition && it.until == Tick::NEVER);
        let prop = match kept.zip(kept.and_then(|it| self.stream.timeline.level().prop(it.serial)))
        {
            Some((kept, history)) => {
                let is_settled = history.motion().is_none_or(|it| *it.end() <= self.open);
                let update = Update {
                    position: Some(position)
                        .filter(|it| !is_settled || *it != history.position.destination()),
                    rotation: Some(rotation)
                        .filter(|it| !is_settled || *it != history.rotation.destination()),
                    ..Update::default()
                };
                self.reserve_changes(player, Some(kept.serial), &update, 0)?;
                self.steer_prop(kept.serial, &update, player);
                kept.clone()
            }
            None => self.form_prop(
                kind,
                id,
                definition,
                (Track::still(position), Track::still(rotation)),
                (player, None),
            )?,
        };
        self.imply();
        self.list_prop(kind, id, Prop { labels, custody, renewed: self.open, ..prop });
        Ok(is_new)
    }

    fn change_prop(
        &mut self,
        kind: PropKind,
        id: &str,
        change: PropChange,
        player: Player,
    ) -> Result<(), Refusal> {
        let (mut prop, PropChange { mut update, mut definition, renews, lease }) =
            (self.own_prop(kind, id, player)?.clone(), change);
        if renews {
            let refuse = |why| {
                Refusal::Invalid(FieldError::new("/lease", format!("{} {id:?} {why}", kind.noun())))
            };
            (prop.custody.lease, prop.renewed) =
                (Some(prop.custody.renewal(lease, false).map_err(refuse)?), self.open);
        }
        prop.labels = update.relabelled(&prop.labels);
        Emitter::check_labels(&prop.labels)?;
        if self.settings.stage.y_down {
            (update.position, update.rotation) =
                (update.position.map(|it| it.flipped()), update.rotation.map(|it| it.flipped()));
            definition = definition.flipped();
        }
        let definition =
            (!definition.fields.is_empty()).then(|| prop.definition.with(kind, definition));
        match definition
            .filter(|it| *it != prop.definition)
            .zip(self.stream.timeline.level().prop(prop.serial))
        {
            Some((definition, history)) => {
                let tracks =
                    (history.position.onward(self.open), history.rotation.onward(self.open));
                let Prop { serial, definition, until, bytes, .. } =
                    self.form_prop(kind, id, definition, tracks, (player, Some(&update)))?;
                prop = Prop { serial, definition, until, bytes, ..prop };
            }
            None => self.reserve_changes(player, Some(prop.serial), &update, 0)?,
        }
        self.steer_prop(prop.serial, &update, player);
        self.list_prop(kind, id, prop);
        Ok(())
    }

    /// Gives an id a new history, in place of any that it has. The caller lists it, and makes the update.
    fn form_prop(
        &mut self,
        kind: PropKind,
        id: &str,
        definition: Definition,
        (position, rotation): (Track, Track<sparkcast_protocol::Rotation>),
        (player, update): (Player, Option<&Update>),
    ) -> Result<Prop, Refusal> {
        let Formed { form, group, duration } =
            definition.compile(kind, "").map_err(Refusal::Invalid)?;
        if let Some(mould) = &definition.mould {
            let held = self
                .props
                .all()
                .filter_map(|it| it.2.definition.mould.as_ref())
                .map(|it| (&it.hash, it.bytes));
            let mut all = BTreeMap::from_iter(held.chain(self.props.past.colliders()));
            if all.insert(&mould.hash, mould.bytes).is_none() {
                within("collider_bytes", all.values().sum(), self.ledger.limits.collider_bytes)?;
            }
        }
        let (serial, from) = (PropSerial(self.props.serials_used + 1), self.open);
        let (until, bytes) =
            (duration.map(|it| from + i64::from(it)), snapshot_size::of_prop(&form));
        let history =
            PropHistory { serial, id: id.to_owned(), form, group, from, until, position, rotation };
        let gliding = history.motion().map(|it| *it.end());
        if gliding.is_some() {
            within(
                "level_ticks",
                self.props.past.ticks(self.props.past.reach(), Some(serial)),
                self.ledger.limits.level_ticks,
            )?;
        }
        self.reserve_changes(player, Some(serial), update.unwrap_or(&Update::default()), bytes)?;
        self.end_prop(kind, id, from);
        let props = Arc::make_mut(&mut self.props);
        props.serials_used = serial.0;
        if let Some(end) = gliding {
            props.past.note_mover(serial, end);
            props.past.note(end, player, [1, 0]);
        }
        self.stream.publish(Event::Placed { prop: history.into() });
        let (labels, custody, until) =
            (BTreeMap::new(), Default::default(), until.unwrap_or(Tick::NEVER));
        Ok(Prop { serial, definition, labels, custody, renewed: from, changed: from, until, bytes })
    }

    fn list_prop(&mut self, kind: PropKind, id: &str, prop: Prop) {
        self.props_due = self.props_due.min(prop.until).min(prop.lease_end(&[]));
        Arc::make_mut(&mut self.props)
            .of_mut(kind)
            .insert(id.into(), Prop { changed: self.open, ..prop }.into());
    }

    /// Its room has been reserved.
    fn steer_prop(&mut self, prop: PropSerial, update: &Update, player: Player) {
        let Some(history) = self.stream.timeline.level().prop(prop) else { return };
        let rotation = update.rotation.map(|to| to.near(history.rotation.at(self.open)));
        let moved = key(&history.position, update.position, self.open, update)
            .map(|key| (key.tick + i64::from(key.glide), Event::PropMoved { prop, key }));
        let turned = key(&history.rotation, rotation, self.open, update)
            .map(|key| (key.tick + i64::from(key.glide), Event::PropTurned { prop, key }));
        for (end, event) in moved.into_iter().chain(turned) {
            let past = &mut Arc::make_mut(&mut self.props).past;
            past.note(end, player, [1, snapshot_size::KEY]);
            past.note_mover(prop, end);
            self.stream.publish(event);
        }
    }

    /// Gives it as it was.
    pub(super) fn end_prop(&mut self, kind: PropKind, id: &str, tick: Tick) -> Option<PropView> {
        let view = PropView { tick, ..self.prop_view(kind, id, self.props.of(kind).get(id)?) };
        let props = Arc::make_mut(&mut self.props);
        let Prop { serial, definition, custody, until, bytes, .. } =
            Arc::unwrap_or_clone(props.of_mut(kind).remove(id)?);
        props.past.note(
            tick,
            custody.owner.as_deref().filter(|_| custody.is_self_made),
            [1, bytes],
        );
        definition.mould.into_iter().for_each(|mould| props.past.note_collider(mould, tick));
        if tick < until {
            self.stream.publish(Event::PropEnded { prop: serial, tick });
        }
        self.emptied = self.emptied.max(tick);
        Some(view)
    }

    /// Of one kind, or of both.
    pub(super) fn end_props(
        &mut self,
        kind: Option<PropKind>,
        selector: &Selector,
        player: Player,
    ) -> Vec<PropView> {
        let chosen = self
            .chosen_props(selector, player)
            .into_iter()
            .filter(|it| kind.is_none_or(|kind| kind == it.0));
        chosen.filter_map(|(kind, id)| self.end_prop(kind, &id, self.open)).collect()
    }

    /// Those that cannot be renewed are passed over.
    pub(super) fn renew_props(&mut self, selector: &Selector, lease: Option<u32>, player: Player) {
        for (kind, id) in self.chosen_props(selector, player) {
            let prop = &self.props.of(kind)[&id];
            if let Ok(lease) = prop.custody.renewal(lease, matches!(selector, Selector::Tied(_))) {
                let mut prop = Prop { renewed: self.open, ..Prop::clone(prop) };
                prop.custody.lease = Some(lease);
                self.list_prop(kind, &id, prop);
            }
        }
    }

    /// By their labels or their tie.
    pub(super) fn chosen_props(
        &self,
        selector: &Selector,
        player: Player,
    ) -> Vec<(PropKind, Arc<str>)> {
        if let Selector::Id(_) = selector {
            return Vec::new();
        }
        self.props
            .all()
            .filter(|it| it.2.is_chosen(selector, player))
            .map(|it| (it.0, it.1.clone()))
            .collect()
    }
}
