//! What is kept of the library in memory: all but the files of textures and meshes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use serde::{Deserialize, Serialize};
use sparkcast_effect::{Asset, AssetLimits, Assets, Effect, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::{AssetHash, AssetKind};
use tokio::time::Instant;

use super::shows_and_triggers::ShowsAndTriggers;
use crate::base::{Cause, digest};
use crate::storage::{NewFile, RETIRED, Row, SOURCE, StoredFile, Table};

#[derive(Clone)]
pub(crate) struct EffectEntry {
    pub effect: Arc<Effect>,
    /// Of its definition.
    pub hash: String,
    pub is_built_in: bool,
    /// Whether it may set a text in a stored font.
    pub needs_fonts: bool,
}

impl EffectEntry {
    pub fn new(effect: Effect, is_built_in: bool) -> EffectEntry {
        EffectEntry {
            hash: digest(effect.definition().to_string()),
            needs_fonts: Assets::needs_fonts(effect.definition()),
            effect: Arc::new(effect),
            is_built_in,
        }
    }

    /// Those of the stored assets that it can be given.
    pub fn assets<'a>(&self, assets: &'a Assets) -> Cow<'a, Assets> {
        if self.is_built_in { assets.for_gallery() } else { Cow::Borrowed(assets) }
    }

    fn read(definition: &str, assets: &Assets) -> Result<EffectEntry, Cause> {
        let effect = Effect::read_with(&Node::root(&serde_json::from_str(definition)?), assets)?;
        Ok(EffectEntry::new(effect, false))
    }

    pub(super) fn mentions(&self, key: &str) -> bool {
        !self.is_built_in && Assets::keys_in(self.effect.definition()).contains(key)
    }

    /// As it compiles with other assets.
    pub(super) fn with(&self, assets: &Assets) -> Result<EffectEntry, String> {
        let effect = Effect::read_with(&Node::root(self.effect.definition()), assets);
        effect
            .map(|effect| EffectEntry::new(effect, self.is_built_in))
            .map_err(|error| error.to_string())
    }
}

/// The row of an asset's file.
#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    #[serde(flatten)]
    pub file: StoredFile,
    /// It spares reading every texture and mesh at the start.
    #[serde(rename = "image")]
    pub asset: Option<Arc<Asset>>,
}

pub(crate) struct Catalogue {
    pub effects: BTreeMap<String, EffectEntry>,
    /// Those of the assets, by their rows' keys.
    pub files: BTreeMap<String, StoredFile>,
    /// For the compiler.
    pub assets: Arc<Assets>,
    /// Counts the changes to all of those.
    pub revision: u64,
    pub shows_and_triggers: ShowsAndTriggers,
    /// When each retired file was replaced or deleted, by its hash.
    pub(super) retired: BTreeMap<String, Instant>,
    /// The rows that cannot be read, each with why. They stay stored until they are replaced.
    pub set_aside: BTreeMap<(Table, String), (Row, String)>,
}

/// What some rows make of the effects and assets. `None` is a deletion.
#[derive(Default)]
struct Revision {
    effects: BTreeMap<String, Option<EffectEntry>>,
    files: BTreeMap<String, Option<StoredFile>>,
    assets: Arc<Assets>,
}

impl Catalogue {
    /// With what is built in.
    pub fn new() -> Catalogue {
        let stored =
            |(name, it): (&str, &Effect)| (name.to_owned(), EffectEntry::new(it.clone(), true));
        Catalogue {
            effects: gallery::all().map(stored).collect(),
            files: BTreeMap::new(),
            assets: Arc::default(),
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
                let (kind, name) = table.describe(key);
                Err(format!("{kind} {name:?} is damaged ({cause}); store it again"))
            }
            None => Ok(()),
        }
    }

    /// The assets of one kind, each as its own file.
    pub fn of_kind(&self, kind: AssetKind) -> impl Iterator<Item = &StoredFile> {
        self.files
            .values()
            .filter(move |it| AssetKind::of_key(&it.key).0 == kind && !it.key.ends_with(SOURCE))
    }

    /// The file that an asset was sent as.
    pub fn source(&self, key: &str) -> Option<&StoredFile> {
        self.files.get(key).map(|own| self.files.get(&format!("{key}{SOURCE}")).unwrap_or(own))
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
    pub fn apply(shared: &RwLock<Catalogue>, rows: &[Row], fonts: &[NewFile]) {
        let catalogue = shared.upgradable_read();
        let mut set_aside = catalogue.set_aside.clone();
        let mut note = |row: &Row, outcome: Result<(), Cause>| {
            let key = (row.table, row.key.clone());
            let Err(cause) = outcome else { return drop(set_aside.remove(&key)) };
            if set_aside.insert(key, (row.clone(), cause.to_string())).is_none() {
                let (kind, name) = row.table.describe(&row.key);
                tracing::error!(name, %cause, "a damaged {kind} is set aside until it is stored again or deleted");
            }
        };
        let of = |table| rows.iter().filter(move |row| row.table == table);
        let mut next = Revision { assets: catalogue.assets.clone(), ..Revision::default() };
        for row in of(Table::Assets).filter(|row| !row.key.starts_with(RETIRED)) {
            note(row, next.take_file(row, fonts));
        }
        // An effect may have lacked no more than an asset.
        let unread = catalogue.set_aside.values().map(|it| &it.0);
        let unread = unread.filter(|row| row.table == Table::Effects && !next.files.is_empty());
        let changed = |stored: &EffectEntry| next.files.keys().any(|name| stored.mentions(name));
        let users = catalogue.effects.iter().filter(|(_, stored)| changed(stored));
        let users = users.map(|(name, it)| Row::put(Table::Effects, name, it.effect.definition()));
        let effects = unread.cloned().chain(users).chain(of(Table::Effects).cloned());
        for row in effects.map(|row| (row.key.clone(), row)).collect::<BTreeMap<_, _>>().values() {
            note(row, next.take_effect(row));
        }

        let catalogue = &mut *RwLockUpgradableReadGuard::upgrade(catalogue);
        catalogue.revision += u64::from(next.effects.len() + next.files.len() > 0);
        catalogue.assets = next.assets;
        change(&mut catalogue.effects, next.effects);
        change(&mut catalogue.files, next.files);
        let retired = |row: &Row| {
            let hash = row.key.strip_prefix(RETIRED)?.to_owned();
            Some((hash, row.value.as_ref().map(|_| Instant::now())))
        };
        change(&mut catalogue.retired, of(Table::Assets).filter_map(retired));
        of(Table::Shows).for_each(|row| note(row, catalogue.shows_and_triggers.take_show(row)));
        of(Table::Triggers)
            .for_each(|row| note(row, catalogue.shows_and_triggers.take_trigger(row)));
        catalogue.set_aside = set_aside;
    }
}

impl Revision {
    fn take_file(&mut self, Row { key, value, .. }: &Row, fonts: &[NewFile]) -> Result<(), Cause> {
        let row = value.as_deref().map(serde_json::from_str::<Description>).transpose()?;
        let read = |Description { file, asset }: &Description| -> Result<_, Cause> {
            if AssetKind::of_key(key).0 != AssetKind::Font {
                return Ok(asset.clone().ok_or("its file cannot be decoded")?);
            }
            let font = fonts.iter().find(|it| it.0 == file.hash && AssetHash::of(&it.1).0 == it.0);
            let font = &font.ok_or("its file is missing or has changed")?.1;
            Ok(Asset::read(AssetKind::Font, font, AssetLimits::WIDEST)?.0.into())
        };
        let asset = row.as_ref().filter(|_| !key.ends_with(SOURCE)).map(read).transpose()?;
        change(&mut Arc::make_mut(&mut self.assets).0, [(key.clone(), asset)]);
        self.files.insert(key.clone(), row.map(|it| it.file));
        Ok(())
    }

    fn take_effect(&mut self, Row { key, value, .. }: &Row) -> Result<(), Cause> {
        // Its emitters must not turn into the gallery's effect of that name.
        self.effects.insert(key.clone(), None);
        let own = value.as_ref().map(|it| EffectEntry::read(it, &self.assets)).transpose()?;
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
