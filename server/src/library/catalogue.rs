//! What is kept of the library in memory: all but the textures' bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use serde::{Deserialize, Serialize};
use sparkcast_effect::{Effect, Image, Textures, gallery};
use sparkcast_json::Node;
use tokio::time::Instant;

use super::shows_and_triggers::ShowsAndTriggers;
use crate::base::{Cause, digest};
use crate::storage::{RETIRED, Row, Table, Texture};

#[derive(Clone)]
pub(crate) struct EffectEntry {
    pub effect: Arc<Effect>,
    /// Of its definition.
    pub hash: String,
    pub is_built_in: bool,
}

impl EffectEntry {
    pub fn new(effect: Effect, is_built_in: bool) -> EffectEntry {
        EffectEntry {
            hash: digest(effect.definition().to_string()),
            effect: Arc::new(effect),
            is_built_in,
        }
    }

    /// Those of the stored pictures that it can be given.
    pub fn textures<'a>(&self, images: &'a Textures) -> Cow<'a, Textures> {
        if self.is_built_in { images.for_gallery() } else { Cow::Borrowed(images) }
    }

    fn read(definition: &str, images: &Textures) -> Result<EffectEntry, Cause> {
        let effect = Effect::read_with(&Node::root(&serde_json::from_str(definition)?), images)?;
        Ok(EffectEntry::new(effect, false))
    }

    pub(super) fn mentions(&self, texture: &str) -> bool {
        let names = Textures::mentioned_in(self.effect.definition());
        !self.is_built_in && names.into_iter().any(|name| Textures::stem(name) == texture)
    }

    /// As it compiles with other textures.
    pub(super) fn with(&self, images: &Textures) -> Result<EffectEntry, String> {
        let effect = Effect::read_with(&Node::root(self.effect.definition()), images);
        effect
            .map(|effect| EffectEntry::new(effect, self.is_built_in))
            .map_err(|error| error.to_string())
    }
}

/// A texture's row.
#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    #[serde(flatten)]
    pub texture: Texture,
    /// It spares decoding every file at the start.
    pub image: Option<Arc<Image>>,
}

pub(crate) struct Catalogue {
    pub effects: BTreeMap<String, EffectEntry>,
    pub textures: BTreeMap<String, Texture>,
    /// The same textures, for the compiler.
    pub images: Arc<Textures>,
    /// Counts the changes to all of those.
    pub revision: u64,
    pub shows_and_triggers: ShowsAndTriggers,
    /// When each was, by its hash.
    pub(super) retired: BTreeMap<String, Instant>,
    /// The rows that cannot be read, each with why. They stay stored until they are replaced.
    pub set_aside: BTreeMap<(Table, String), (Row, String)>,
}

/// What some rows make of the effects and textures. Nothing stands for a deletion.
#[derive(Default)]
struct Revision {
    effects: BTreeMap<String, Option<EffectEntry>>,
    textures: BTreeMap<String, Option<Texture>>,
    images: Arc<Textures>,
}

impl Catalogue {
    /// With what is built in.
    pub fn new() -> Catalogue {
        let stored =
            |(name, it): (&str, &Effect)| (name.to_owned(), EffectEntry::new(it.clone(), true));
        Catalogue {
            effects: gallery::all().map(stored).collect(),
            textures: BTreeMap::new(),
            images: Arc::default(),
            revision: 0,
            shows_and_triggers: ShowsAndTriggers::new(),
            retired: BTreeMap::new(),
            set_aside: BTreeMap::new(),
        }
    }

    /// Refuses a row that is set aside.
    pub fn check_readable(&self, table: Table, key: &str) -> Result<(), String> {
        match self.set_aside.get(&(table, key.to_owned())) {
            Some((_, cause)) => {
                Err(format!("{} {key:?} is damaged ({cause}); store it again", table.noun()))
            }
            None => Ok(()),
        }
    }

    /// The keys of a scene's triggers, with those that are set aside.
    pub fn triggers_of(&self, scene: &str) -> Vec<String> {
        let own = self.shows_and_triggers.triggers.values().filter(|it| it.scene == scene);
        let damaged = self.set_aside.keys().filter(|(table, key)| {
            *table == Table::Triggers && key.split_once('/').is_some_and(|it| it.0 == scene)
        });
        own.map(|it| it.key()).chain(damaged.map(|it| it.1.clone())).collect()
    }

    /// Takes on changed rows, and sets aside those that it cannot read. Readers are not held up while
    /// it compiles.
    pub fn apply(shared: &RwLock<Catalogue>, rows: &[Row]) {
        let catalogue = shared.upgradable_read();
        let mut set_aside = catalogue.set_aside.clone();
        let mut note = |row: &Row, outcome: Result<(), Cause>| {
            let key = (row.table, row.key.clone());
            let Err(cause) = outcome else { return drop(set_aside.remove(&key)) };
            if set_aside.insert(key, (row.clone(), cause.to_string())).is_none() {
                let (kind, name) = (row.table.noun(), &row.key);
                tracing::error!(name, %cause, "a damaged {kind} is set aside until it is stored again or deleted");
            }
        };
        let of = |table| rows.iter().filter(move |row| row.table == table);
        let mut next = Revision { images: catalogue.images.clone(), ..Revision::default() };
        for row in of(Table::Textures).filter(|row| !row.key.starts_with(RETIRED)) {
            note(row, next.take_texture(row));
        }
        // An effect may have lacked no more than its texture.
        let unread = catalogue.set_aside.values().map(|it| &it.0);
        let unread = unread.filter(|row| row.table == Table::Effects && !next.textures.is_empty());
        let changed = |stored: &EffectEntry| next.textures.keys().any(|name| stored.mentions(name));
        let users = catalogue.effects.iter().filter(|(_, stored)| changed(stored));
        let users = users.map(|(name, it)| Row::put(Table::Effects, name, it.effect.definition()));
        let effects = unread.cloned().chain(users).chain(of(Table::Effects).cloned());
        for row in effects.map(|row| (row.key.clone(), row)).collect::<BTreeMap<_, _>>().values() {
            note(row, next.take_effect(row));
        }

        let catalogue = &mut *RwLockUpgradableReadGuard::upgrade(catalogue);
        catalogue.revision += u64::from(next.effects.len() + next.textures.len() > 0);
        catalogue.images = next.images;
        change(&mut catalogue.effects, next.effects);
        change(&mut catalogue.textures, next.textures);
        let retired = |row: &Row| {
            let hash = row.key.strip_prefix(RETIRED)?.to_owned();
            Some((hash, row.value.as_ref().map(|_| Instant::now())))
        };
        change(&mut catalogue.retired, of(Table::Textures).filter_map(retired));
        of(Table::Shows).for_each(|row| note(row, catalogue.shows_and_triggers.take_show(row)));
        of(Table::Triggers)
            .for_each(|row| note(row, catalogue.shows_and_triggers.take_trigger(row)));
        catalogue.set_aside = set_aside;
    }
}

impl Revision {
    fn take_texture(&mut self, Row { key, value, .. }: &Row) -> Result<(), Cause> {
        let row = value.as_deref().map(serde_json::from_str::<Description>).transpose()?;
        let (texture, image) = row.map(|it| (it.texture, it.image)).unzip();
        if let Some(None) = image {
            return Err("its file cannot be decoded".into());
        }
        change(&mut Arc::make_mut(&mut self.images).0, [(key.clone(), image.flatten())]);
        self.textures.insert(key.clone(), texture);
        Ok(())
    }

    fn take_effect(&mut self, Row { key, value, .. }: &Row) -> Result<(), Cause> {
        // Its emitters must not turn into the gallery's effect of that name.
        self.effects.insert(key.clone(), None);
        let own = value.as_ref().map(|it| EffectEntry::read(it, &self.images)).transpose()?;
        let built_in = || gallery::get(key).map(|effect| EffectEntry::new(effect.clone(), true));
        self.effects.insert(key.clone(), own.or_else(built_in));
        Ok(())
    }
}

fn change<T>(
    map: &mut BTreeMap<String, T>,
    changes: impl IntoIterator<Item = (String, Option<T>)>,
) {
    for (key, value) in changes {
        match value {
            Some(value) => map.insert(key, value),
            None => map.remove(&key),
        };
    }
}
