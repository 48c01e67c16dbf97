//! The stored effects, assets, shows and triggers. One with a built-in name stands in that one's place.

mod catalogue;
mod editor;
mod shows_and_triggers;
mod tickets;
mod trigger;

use std::collections::HashMap;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::RwLock;
use serde_json::Value;
use sparkcast_effect::{Assets, Effect, Overrides};
use sparkcast_json::{self as json, Object, unknown};
use sparkcast_scene::requests::emitters;
use sparkcast_scene::{EmitterSpec, FontUser};
use tokio::sync::{Mutex, OwnedMutexGuard};

pub(crate) use self::catalogue::{Catalogue, EffectEntry};
pub(crate) use self::editor::{Editor, NewAsset};
pub(crate) use self::shows_and_triggers::Show;
pub use self::shows_and_triggers::built_in_show;
pub(crate) use self::tickets::Ticket;
use self::tickets::Tickets;
pub(crate) use self::trigger::{Condition, Param, Rules, Signature, Signer, Trigger};
use crate::base::Compilations;
use crate::storage::{Storage, Table};

/// What the name of an atlas of fetched pictures begins with. Only the emitters that draw it know it.
pub(crate) const FETCHED: &str = "fetched-";
/// A request that was compiled with an asset has long reached its scene after this.
const RETIRED_GRACE: Duration = Duration::from_secs(60);

pub(crate) struct Library {
    storage: Storage,
    pub catalogue: Arc<RwLock<Catalogue>>,
    /// By the library's revision, the effect's name and the overrides. Compiling would otherwise be most
    /// of the time and the memory that a one-shot effect takes.
    compilations: Compilations<(u64, String, String)>,
    /// Whether running emitters have missed a change. A cluster keeps that in its log.
    pub owes_edits: AtomicBool,
    tickets: Tickets,
    turn: Arc<Mutex<()>>,
    /// The files that are being sent, by hash. Every viewer asks for a new one at once.
    files: Mutex<HashMap<String, Weak<Vec<u8>>>>,
}

impl Library {
    /// The storage keeps the catalogue up to date.
    pub fn new(storage: Storage, catalogue: Arc<RwLock<Catalogue>>) -> Library {
        Library {
            storage,
            catalogue,
            compilations: Compilations::default(),
            // The last run may have ended between storing an effect and editing its emitters.
            owes_edits: true.into(),
            tickets: Tickets::default(),
            turn: Default::default(),
            files: Default::default(),
        }
    }

    /// An effect, or a message that names the nearest there is.
    pub fn effect(&self, name: &str) -> Result<EffectEntry, String> {
        let catalogue = &*self.catalogue.read();
        catalogue.check_readable(Table::Effects, name)?;
        let absent = || unknown("effect", name, catalogue.effects.keys().map(String::as_str));
        catalogue.effects.get(name).cloned().ok_or_else(absent)
    }

    /// The emitter that a body's fields ask for. It may also name `fetched` atlases, by their content.
    pub fn spec(&self, fields: &Object, fetched: &Assets) -> json::Result<EmitterSpec> {
        let (revision, assets) = (self.revision(), self.assets_with(fetched));
        emitters::spec(fields, |given, overrides, kept| {
            let Some(name) = given.value().as_str() else {
                let effect = Effect::read_with(given, &assets)?;
                return effect.compile_with(overrides, &assets, given.pointer());
            };
            let stored = self.effect(name).map_err(|absent| given.error(absent))?;
            let (plain, assets) = (stored.effect.compiled(), stored.assets(&assets));
            let all = kept.parse().map_err(json::invalid)?;
            // Each stage is kept, and adds to the last: what is compiled in, then numbers, then colours.
            let mut made = (plain.clone(), Value::Null);
            for next in [false, true].map(|with_numbers| plain.shared_part(&all, with_numbers)) {
                let [before, after] = [&made.1, &next].map(Overrides::of);
                let compile = || match plain.template.origin {
                    Some(_) => made.0.retune(&before, &after, &assets, "").map(Arc::new),
                    None => stored.effect.compile_with(&after, &assets, ""),
                };
                match self
                    .compilations
                    .get_or_make((revision, name.to_owned(), next.to_string()), compile)
                {
                    Ok(compiled) if next == all => return Ok(compiled),
                    Ok(compiled) => made = (compiled, next),
                    Err(_) => {
                        return stored.effect.compile_with(overrides, &assets, given.pointer());
                    }
                }
            }
            made.0
                .retune(&Overrides::of(&made.1), overrides, &assets, given.pointer())
                .map(Arc::new)
        })
    }

    /// To be taken before a command is read, and held until it has reached its scene.
    pub fn ticket(&self) -> Ticket {
        self.tickets.issue(self.revision())
    }

    /// Waits until the commands that were read so far have reached their scenes.
    pub async fn drain(&self) -> io::Result<()> {
        self.tickets.drain().await
    }

    /// A show, or a message that names the nearest there is.
    pub fn show(&self, name: &str) -> Result<Arc<Show>, String> {
        let catalogue = &*self.catalogue.read();
        catalogue.check_readable(Table::Shows, name)?;
        let shows = &catalogue.shows_and_triggers.shows;
        let absent = || unknown("show", name, shows.keys().map(String::as_str));
        shows.get(name).cloned().ok_or_else(absent)
    }

    pub fn assets(&self) -> Arc<Assets> {
        self.catalogue.read().assets.clone()
    }

    pub fn assets_with(&self, more: &Assets) -> Arc<Assets> {
        let mut assets = self.assets();
        if !more.0.is_empty() {
            Arc::make_mut(&mut assets).0.extend(more.0.clone());
        }
        assets
    }

    /// The stored effects that a change of parameters could be for, as far as fonts matter.
    pub fn font_users(&self) -> Vec<FontUser> {
        let effects = &self.catalogue.read().effects;
        let users = effects.values().filter(|it| it.needs_fonts);
        let origins = users.filter_map(|it| it.effect.compiled().template.origin.clone());
        origins.map(|origin| FontUser { origin, params: None }).collect()
    }

    /// It grows with each change to an effect or an asset.
    pub fn revision(&self) -> u64 {
        self.catalogue.read().revision
    }

    /// The file with this hash, even if it has lately been replaced.
    pub async fn file(&self, hash: &str) -> io::Result<Option<Arc<Vec<u8>>>> {
        let mut files = self.files.lock().await;
        files.retain(|_, file| file.strong_count() > 0);
        if let Some(file) = files.get(hash).and_then(Weak::upgrade) {
            return Ok(Some(file));
        }
        let Some(bytes) = self.storage.file(hash.to_owned()).await? else { return Ok(None) };
        let file = Arc::new(bytes);
        files.insert(hash.to_owned(), Arc::downgrade(&file));
        Ok(Some(file))
    }

    /// The hashes of the retired files that no new emitter can have.
    pub fn long_retired(&self) -> Vec<String> {
        let retired = &self.catalogue.read().retired;
        retired.iter().filter(|it| it.1.elapsed() >= RETIRED_GRACE).map(|it| it.0.clone()).collect()
    }

    /// How many files are retired, and whether one with a hash will be kept for a while yet.
    pub fn retirements(&self, hash: &str) -> (usize, bool) {
        let retired = &self.catalogue.read().retired;
        (retired.len(), retired.get(hash).is_some_and(|it| it.elapsed() < RETIRED_GRACE / 2))
    }

    /// Waits for this server's other editors and importers, so that their memory is bounded.
    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }

    pub async fn edit(&self) -> io::Result<Editor<'_>> {
        Ok(Editor { library: self, lock: self.storage.lock_library(self.turn().await).await? })
    }

    pub fn forget_unused_programs(&self) {
        let revision = self.revision();
        self.compilations.sweep(|key| key.0 == revision);
    }
}
