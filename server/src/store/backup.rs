//! Copies a data folder, and finds out whether the copy can be served.

use std::fs;
use std::path::Path;

use parking_lot::RwLock;
use rusqlite::Connection;
use sparkcast_protocol::TextureHash;

use super::folder::{DATABASE, check_file, lost, migrations_from, read_only};
use super::private::private_file;
use super::{tables, witness};
use crate::error::{Cause, Error, in_file};
use crate::library::Catalogue;
use crate::recovery;

/// Copies a data folder into a new one. The copy is of one moment, even while a server is writing.
/// If some rows are damaged it is still made, and the error names them.
pub fn backup(data: &Path, to: &Path) -> Result<(), Error> {
    let (source, target) = (data.join(DATABASE), to.join(DATABASE));
    check_file(data)?;
    fs::metadata(&source).map_err(in_file(&source))?;
    check_unused(to)?;
    let (witnessed, (connection, format)) = (witness::read(data), read_only(&source)?);
    if format == 0 {
        return Err(lost(data, "its database is empty"));
    }
    witness::check(&connection, witnessed, data)?;
    // Under another name until it is whole, so that a cut-off backup is never taken for one.
    let partial = target.with_extension("partial");
    let copy = || -> Result<_, Cause> {
        fs::create_dir_all(to)?;
        let file = private_file(&partial)?;
        file.set_len(0)?;
        connection.execute("VACUUM INTO ?1", [partial.to_str().ok_or("its name is not UTF-8")?])?;
        let damage = inspect(&mut Connection::open(&partial)?, format)?;
        file.sync_all()?;
        fs::rename(&partial, &target)?;
        // So that the new name outlasts a power cut. Windows cannot open a folder.
        #[cfg(unix)]
        fs::File::open(to)?.sync_all()?;
        Ok(damage)
    };
    let failed = |cause| in_file(data)(format!("copying it to {} failed: {cause}", to.display()));
    match copy().inspect_err(|_| _ = fs::remove_file(&partial)).map_err(failed)? {
        damage if damage.is_empty() => Ok(()),
        damage => Err(Error::Damaged { copy: to.to_owned(), damage }),
    }
}

/// Refuses a folder that a copy would overwrite.
pub(crate) fn check_unused(folder: &Path) -> Result<(), Error> {
    match folder.join(DATABASE).exists() {
        true => Err(in_file(folder)("it already holds Sparkcast's data; name a new folder")),
        false => Ok(()),
    }
}

/// What a server could not read of a copy.
fn inspect(db: &mut Connection, format: usize) -> Result<Vec<String>, Cause> {
    witness::forget(db)?;
    // It is never committed, so the release that wrote the copy can still open it.
    let migrated = db.transaction()?;
    migrations_from(format).iter().try_for_each(|step| migrated.execute_batch(step))?;
    let (scenes, catalogue) = (recovery::scenes(&migrated, 0)?, RwLock::new(Catalogue::new()));
    Catalogue::apply(&catalogue, &Vec::from_iter(tables::read_all(&migrated)?.all()));
    let Catalogue { set_aside, textures, .. } = catalogue.into_inner();

    let scenes = scenes.damaged.into_iter().map(|(name, _)| ("scene", name));
    let items = set_aside.into_keys().map(|(table, name)| (table.noun(), name));
    let is_whole = |name: &str, hash: &str| {
        tables::file_named(&migrated, name).is_ok_and(|file| TextureHash::of(&file).0 == hash)
    };
    let files = textures.into_iter().filter(|(name, texture)| !is_whole(name, &texture.hash));
    let all = scenes.chain(items).chain(files.map(|(name, _)| ("texture", name)));
    Ok(all.map(|(kind, name)| format!("{kind} {name:?}")).collect())
}
